#' Results
#'
#' Every result is a list with the keys of its command's `--json`. Lists of records are data frames, and `null` is
#' `NULL`, or `NA` in a column. `tables` has its tables by name, with numbers in full, and `table` the main one.
#' Printing it gives the command line's text.
#'
#' A fit keeps the data frame that it was estimated on, as that of [lm()] does, and [saveRDS()] stores it too. A
#' folder never holds the frame, so pass `data` to the functions on a fit that was loaded from one.
#'
#' @param x A result.
#' @param format `"latex"`, `"markdown"` or `"csv"`.
#' @param out A folder. It gets what the command line's `--out` writes.
#' @param path A folder or JSON file from R, Python or the command line.
#' @param ... Not used.
#' @return `format_table()` gives the main table as text for a paper, `to_json()` the result as JSON, and
#'   `load_result()` a result. `save_result()` returns `x` invisibly.
#' @examples
#' fit <- estimate(system.file("examples", "commute.toml", package = "electio"))
#' fit$bic
#' fit$tables$distributions
#' cat(format_table(fit, "markdown"))
#'
#' folder <- tempfile()
#' save_result(fit, folder)
#' coef(load_result(folder))
#' @name electio_result
NULL

classes <- c(
  estimate = "fit", compare = "comparison", predict = "prediction", validate = "validation", derive = "derived",
  simulate = "simulated", check = "audit", init = "draft"
)

# The data of a result. In an environment, the fits of a comparison share them when saved too.
keep_tables <- function(tables) list2env(list(tables = tables), parent = emptyenv())

as_result <- function(answer, source = NULL) {
  object <- answer$object
  kind <- object$kind
  result <- object$fields
  result$tables <- answer$tables
  result$table <- answer$tables[["main"]]
  if (length(object$figures) > 0) result$figures <- unlist(object$figures)
  result[[if (kind == "simulate") "data" else "probabilities"]] <- answer$frame
  fits <- lapply(object$inner, inner_fit, source)
  if (kind == "search") result$fit <- fits[[1]]
  if (kind == "compare") {
    result$models <- stats::setNames(fits, vapply(fits, `[[`, "", "name"))
    result$best <- Find(function(fit) identical(fit$bic_difference, 0), fits)
  }
  class <- paste0("electio_", c(if (kind %in% names(classes)) classes[[kind]] else kind, "result"))
  structure(result, answer = object[c("kind", "json", "text", "failure")], source = source, class = class)
}

# A fit within a comparison or a search. Its JSON also has its place in that.
inner_fit <- function(json, source) {
  answer <- run("restore", list(kind = "estimate", results = I(json), threads = 1))
  answer$object$fields <- native("parse", json = json)
  as_result(answer, source)
}

# The data that are given, or else those of the estimation.
data_of <- function(x, data = NULL) {
  if (is.null(data)) native_data(attr(x, "source")$tables, is_own = TRUE) else native_data(as_tables(data))
}

# Runs a command on a finished result of any kind.
ask <- function(x, command, data = list(), ...) {
  json <- to_json(x)
  run(command, list(kind = attr(x, "answer")$kind, results = I(json), ...), data)
}

#' @export
`$.electio_result` <- function(x, name) .subset2(x, name)

#' @rdname electio_result
#' @export
print.electio_result <- function(x, ...) {
  writeLines(sub("\n+$", "", attr(x, "answer")$text))
  invisible(x)
}

#' @export
as.data.frame.electio_result <- function(x, ...) x$table %||% x$data %||% abort("this result has no table")

#' @rdname electio_result
#' @export
to_json <- function(x) {
  if (!inherits(x, "electio_result")) abort("`x` is not a result of electio")
  attr(x, "answer")$json
}

#' @rdname electio_result
#' @export
format_table <- function(x, format) {
  if (inherits(x, c("electio_simulated", "electio_audit", "electio_draft"))) {
    abort("this result has no table for papers")
  }
  ask(x, "format", format = format)$object$text
}

#' @rdname electio_result
#' @export
save_result <- function(x, out) {
  if (!is_path(out)) abort("argument `out`: name a folder")
  switch(class(x)[1],
    electio_simulated = ask(x, "write", list(native_table(x$data)), out = out),
    electio_audit = ask(x, "write", audit = to_json(x), out = out),
    electio_draft = ask(x, "write", drafts = c(x$model, x$search), out = out),
    electio_prediction = ask(x, "restore", list(native_table(x$probabilities)), out = out),
    ask(x, "restore", list(data_of(x)), out = out)
  )
  invisible(x)
}

#' @rdname electio_result
#' @export
load_result <- function(path) as_result(run("load", list(path = expanded(path))))

#' @rdname electio_result
#' @usage NULL
#' @export
load <- load_result
