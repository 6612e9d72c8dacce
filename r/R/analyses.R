# The functions that start from a fit, but for forecasts.

fit_json <- function(fit) {
  if (!inherits(fit, "electio_fit")) {
    abort("this is not a fit\n  help: pass what estimate() gives, a comparison's `best` or a search's `fit`")
  }
  to_json(fit)
}

analyse <- function(command, fit, data, options, products = NULL, progress = TRUE, executor = NULL) {
  options$results <- I(fit_json(fit))
  as_result(run(command, options, list(data_of(fit, data)), products, progress, executor))
}

#' Measure how well a model predicts people whom it did not see
#'
#' If `keep` or `data` select other people, the estimates are applied as they are. On the fit's own people the model is
#' fitted again without each fold, or without a share of them.
#'
#' @inheritParams estimate
#' @param fit A fit.
#' @param data A data frame, a path or a list of tables; by default the data of the estimation.
#' @param keep An expression for the rows to use, in place of the model's own.
#' @param folds The number of folds.
#' @param holdout The share of the people to hold out instead.
#' @return A [result][electio_result].
#' @examples
#' fit <- estimate(system.file("examples", "commute.toml", package = "electio"))
#' validate(fit, folds = 3)
#' @export
validate <- function(fit, data = NULL, keep = NULL, folds = NULL, holdout = NULL, seed = 1, out = NULL, threads = NULL,
                     progress = TRUE) {
  options <- list(keep = keep, folds = folds, holdout = holdout, seed = seed, out = out, threads = threads)
  analyse("validate", fit, data, options, progress = progress)
}

#' Willingness to pay, and other functions of the parameters
#'
#' @inheritParams validate
#' @param a,b The coefficients of an attribute and of the price.
#' @param scale The units of the attribute to pay for, such as 60 minutes.
#' @param expressions Functions of the parameters, as text.
#' @return A [result][electio_result]. That of `wtp()` has `willingness_to_pay`, which is below 0 for what people avoid,
#'   and `scale` * `a` / `b` as `estimate`. Both are medians over people if a coefficient is random. That of `derive()`
#'   has the `values`, with errors and intervals.
#' @examples
#' fit <- estimate(system.file("examples", "commute.toml", package = "electio"))
#' wtp(fit, "b_time", "b_cost", scale = 60)
#' derive(fit, "b_headway / b_time.mean")
#' @export
wtp <- function(fit, a, b, scale = 1, data = NULL, keep = NULL, seed = 1, out = NULL, threads = NULL) {
  analyse("wtp", fit, data, list(a = a, b = b, scale = scale, keep = keep, seed = seed, out = out, threads = threads))
}

#' @rdname wtp
#' @export
derive <- function(fit, expressions, seed = 1, out = NULL) {
  as_result(run("derive", list(results = I(fit_json(fit)), expressions = listed(expressions), seed = seed, out = out)))
}

#' Part-worths and the importance of attributes
#'
#' @inheritParams validate
#' @param against An attribute other than the price in which to give rates, such as the most risk that people accept.
#' @return A [result][electio_result] with each level's part-worth and willingness to pay, and each attribute's
#'   importance and joint test. [plot()][report] draws its figures.
#' @examples
#' answers <- simulate_choices(system.file("examples", "migraine-truth.toml", package = "electio"))$data
#' fit <- estimate(system.file("examples", "migraine.toml", package = "electio"), answers)
#' partworths(fit)
#' @export
partworths <- function(fit, data = NULL, against = NULL, keep = NULL, seed = 1, out = NULL, threads = NULL) {
  analyse("partworths", fit, data, list(against = against, keep = keep, seed = seed, out = out, threads = threads))
}

#' Describe the people in each latent class
#'
#' @inheritParams validate
#' @param columns By default every column that describes people.
#' @return A [result][electio_result].
#' @examples
#' answers <- simulate_choices(system.file("examples", "migraine-truth.toml", package = "electio"))$data
#' fit <- estimate(system.file("examples", "migraine-classes.toml", package = "electio"), answers)
#' profiles(fit)
#' @export
profiles <- function(fit, columns = NULL, data = NULL, keep = NULL, out = NULL, threads = NULL) {
  analyse("profiles", fit, data, list(columns = listed(columns), keep = keep, out = out, threads = threads))
}

#' Elasticities of the market shares
#'
#' @inheritParams validate
#' @param columns By default every column in which the model has a slope.
#' @param of In long data, the alternatives whose rows change.
#' @param draws The draws for each person in a mixed model.
#' @return A [result][electio_result].
#' @examples
#' fit <- estimate(system.file("examples", "commute.toml", package = "electio"))
#' elasticities(fit, "cost_car")
#' @export
elasticities <- function(fit, columns = NULL, of = NULL, data = NULL, keep = NULL, draws = NULL, out = NULL,
                         threads = NULL, progress = TRUE) {
  options <- list(columns = listed(columns), of = listed(of), keep = keep, draws = draws, out = out, threads = threads)
  analyse("elasticities", fit, data, options, progress = progress)
}

#' Each person's coefficients, class probabilities and fit
#'
#' @inheritParams validate
#' @param worst How many of the people whom the model fits worst are printed.
#' @return A [result][electio_result] whose `table` has a row for each person.
#' @examples
#' fit <- estimate(system.file("examples", "commute.toml", package = "electio"))
#' head(individuals(fit)$table)
#' @export
individuals <- function(fit, data = NULL, keep = NULL, worst = 10, out = NULL, threads = NULL) {
  analyse("individuals", fit, data, list(keep = keep, worst = worst, out = out, threads = threads))
}

#' The profundity of regret in each attribute
#'
#' @inheritParams validate
#' @return A [result][electio_result]. Profundity runs from 0, as under utility, to 1.
#' @examples
#' profundity(estimate(system.file("examples", "commute.toml", package = "electio")))
#' @export
profundity <- function(fit, data = NULL, keep = NULL, out = NULL, threads = NULL) {
  analyse("profundity", fit, data, list(keep = keep, out = out, threads = threads))
}

#' Test one fit against another on the same choices
#'
#' Nested models get the likelihood-ratio test, and others those of Ben-Akiva and Swait and of Vuong. Unlike
#' `lmtest::lrtest()`, this checks that the choices are the same, and which test applies.
#'
#' @inheritParams validate
#' @param other The other fit.
#' @param nested Take the smaller model for a special case of the larger.
#' @param names What to call the two.
#' @return A [result][electio_result].
#' @examples
#' fits <- compare(system.file("examples", "commute.toml", package = "electio"), rules = "rum")$models
#' test(fits[[1]], fits[[2]], names = names(fits))
#' @export
test <- function(fit, other, nested = FALSE, names = c("first", "second"), data = NULL, out = NULL, threads = NULL) {
  results <- c(fit_json(fit), fit_json(other))
  options <- list(results = results, nested = nested, names = listed(names), out = out, threads = threads)
  as_result(run("test", options, list(data_of(fit, data), data_of(other, data)), progress = TRUE))
}

#' Errors and intervals from fits to resamples of the people
#'
#' @inheritParams validate
#' @inheritParams search_models
#' @param replicates The number of resamples.
#' @param derive Functions of the parameters to include, as text.
#' @return A [result][electio_result].
#' @examples
#' fit <- estimate(system.file("examples", "commute.toml", package = "electio"))
#' bootstrap(fit, 20, derive = "b_time.mean / b_cost.mean")
#' @export
bootstrap <- function(fit, replicates = 200, derive = NULL, seed = 1, executor = NULL, data = NULL, out = NULL,
                      threads = NULL, progress = TRUE) {
  options <- list(replicates = replicates, derive = listed(derive), seed = seed, out = out, threads = threads)
  analyse("bootstrap", fit, data, options, progress = progress, executor = executor)
}

#' Write a fit as a script for Apollo or Biogeme
#'
#' @inheritParams validate
#' @param to `"apollo"` or `"biogeme"`.
#' @param data The file that the script reads; by default the fit's. A fit from a data frame needs a name
#'   for a new CSV file, to which the frame is written with all of its digits.
#' @param draws The draws for each person in a mixed model.
#' @return The text of a script that starts at the estimates.
#' @examples
#' fit <- estimate(system.file("examples", "commute.toml", package = "electio"))
#' cat(export(fit, "apollo"))
#' @export
export <- function(fit, to, data = NULL, draws = NULL, out = NULL) {
  if (!is.null(data) && !is_path(data)) abort("argument `data`: name the CSV file that the script is to read")
  frame <- attr(fit, "source")$tables[["data"]]
  if (!is.null(data) && is.data.frame(frame) && !file.exists(data)) write_exactly(frame, data)
  run("export", list(results = I(fit_json(fit)), to = to, file = expanded(data), draws = draws, out = out))$object$text
}
