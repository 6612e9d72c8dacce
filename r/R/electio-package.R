#' Discrete choice models, and a search for their specification
#'
#' Start with [estimate()], or with [init()], which drafts a model for your data. `vignette("electio")` leads from
#' mlogit and Apollo to these functions.
#'
#' @section Names:
#' The functions have the names of electio's commands and Python functions. Four of those would mask R's own, so
#' `library(electio)` attaches them under longer names: [search_models()], [simulate_choices()], [rank_fits()] and
#' [load_result()]. `electio::search()`, `electio::simulate()`, `electio::rank()` and `electio::load()` are the same
#' functions.
#'
#' @section Errors:
#' Every error has the class `electio_error`, and one of these:
#' * `electio_input_error`: a mistake in the model, the data or an argument.
#' * `electio_estimation_error`: no proper maximum. Its `result` holds any estimates.
#' * `electio_file_error`: a result that cannot be saved or loaded.
#' * `electio_worker_error`: a cluster that broke.
#' * `electio_internal_error`: a fault in electio.
#'
#' @examples
#' estimate(system.file("examples", "commute.toml", package = "electio"))
#' @useDynLib electio, .registration = TRUE
#' @keywords internal
"_PACKAGE"

.onAttach <- function(libname, pkgname) {
  # These stay exported for `electio::`, but must not hide the functions of base and stats.
  rm(list = intersect(c("load", "rank", "search", "simulate"), ls("package:electio")), pos = "package:electio")
}
