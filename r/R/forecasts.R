#' Forecast market shares, and each task's probabilities and logsum
#'
#' @inheritParams estimate
#' @param object A fit.
#' @param newdata,data A data frame, a path or a list of tables; by default the data of the estimation.
#' @param keep An expression for the rows to use, in place of the model's own.
#' @param set Changes to columns, variables or parameters, each `"NAME = EXPRESSION [where CONDITION]"`; or
#'   expressions and numbers with names.
#' @param withdraw Alternatives to make unavailable.
#' @param replace Frames or paths in the scenario, by the name of a joined table, or `data` for the main one.
#' @param surplus The coefficient of the price in whose units to give consumer surplus.
#' @param conditional Predict each task given the person's earlier choices.
#' @param draws The draws for each person in a mixed model.
#' @param shares_only Leave out the intervals and the measures of fit, which is faster.
#' @param ids Columns of the data for `probabilities` to start with, such as an origin and a destination.
#' @param logsums Fail if the model has no logsums. Otherwise `probabilities` has them if they exist.
#' @param draw_choices Add a choice for each task to `probabilities`, drawn from `seed`.
#' @param products A frame or a path, with a row for each product and a column for each attribute. The shares are then
#'   theirs, and `conditional` takes all of a person's choices.
#' @param first_choice Let each person take the product that they like best.
#' @param by With `products`, a column or expression that divides the people into groups.
#' @param sweep An attribute to vary: `"price"`, `"price=1..3"` or `list(price = c(1, 2, 4))`.
#' @param of The product in which to vary it; by default the first.
#' @param ... Nothing. A misspelt argument is an error.
#' @return A [result][electio_result] with the `shares`, and each task's `probabilities` as a data frame. It has
#'   the tasks that `keep` leaves, in the order of the data. In wide data `task` is the number of the row.
#' @examples
#' fit <- estimate(system.file("examples", "commute.toml", package = "electio"))
#' head(predict(fit)$probabilities)
#' predict(fit, set = "cost_car = cost_car * 1.2")
#' @export
predict.electio_fit <- function(object, newdata = NULL, ..., data = newdata, keep = NULL, set = NULL, withdraw = NULL,
                                replace = NULL, surplus = NULL, conditional = FALSE, draws = NULL, shares_only = FALSE,
                                ids = NULL, logsums = FALSE, draw_choices = FALSE, seed = NULL, products = NULL,
                                first_choice = FALSE, by = NULL, sweep = NULL, of = NULL, out = NULL, threads = NULL,
                                progress = TRUE) {
  if (...length() > 0) {
    name <- c(...names(), "")[1]
    problem <- if (nzchar(name)) paste0("has no argument `", name, "`") else "needs names for all but `newdata`"
    abort(paste0("predict() ", problem, "\n  help: see ?predict.electio_fit"))
  }
  if (!is.null(newdata) && !missing(data)) abort("`newdata` and `data` are the same argument")
  if (length(replace) > 0 && !is.null(products)) abort("`replace` cannot be used with `products`")
  tables <- if (length(replace) > 0) list(joined = lapply(as_tables(replace, "replace"), native_table))
  options <- list(
    keep = keep, set = listed(assignments(set)), withdraw = listed(withdraw), surplus = surplus,
    conditional = conditional, draws = draws, shares_only = shares_only, ids = listed(ids), logsums = logsums,
    draw_choices = draw_choices, seed = seed, first_choice = first_choice, by = by, sweep = assignments(sweep), of = of,
    out = out, threads = threads
  )
  products <- tables %||% native_data(as_tables(products, "products"))
  prediction <- analyse("predict", object, data, options, products = products, progress = progress)
  given <- (if (is.null(data)) attr(object, "source")$tables else as_tables(data))[["data"]]
  ids <- intersect(unlist(ids), names(given))
  prediction$probabilities <- with_given_types(prediction$probabilities, given, ids)
  prediction
}

# Values with names as "name=value".
assignments <- function(values) {
  if (is.null(names(values))) return(values)
  paste0(names(values), ifelse(nzchar(names(values)), "=", ""), vapply(values, paste, "", collapse = ","))
}

#' Move a fit's constants to target shares
#'
#' @inheritParams validate
#' @param shares Fractions or percentages, as in `c(car = 0.6, bus = 0.4)` or `"car=60%,bus=40%"`. With `by`, a list of
#'   such vectors by segment, or a frame or a path with a row for each segment.
#' @param by A column or expression that divides the tasks into segments.
#' @return A fit whose constants give these shares. Its data are those that it is calibrated on.
#' @examples
#' fit <- estimate(system.file("examples", "commute.toml", package = "electio"))
#' calibrated <- calibrate(fit, c(train = 0.3, bus = 0.2, car = 0.5))
#' unlist(predict(calibrated)$shares)
#' @export
calibrate <- function(fit, shares, data = NULL, by = NULL, keep = NULL, out = NULL, threads = NULL, progress = TRUE) {
  is_table <- is.data.frame(shares) || (is_path(shares) && (file.exists(shares) || !grepl("=", shares)))
  options <- list(shares = if (!is_table) shares, by = by, keep = keep, out = out, threads = threads)
  table <- if (is_table) native_table(shares)
  calibrated <- analyse("calibrate", fit, data, options, products = table, progress = progress)
  structure(calibrated, source = if (is.null(data)) attr(fit, "source") else keep_tables(as_tables(data)))
}
