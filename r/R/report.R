#' Reports and figures
#'
#' `report()` gives the report of a fit, comparison or search. It opens in the viewer or the browser when it is
#' printed, and stands in the page when knitr makes HTML.
#'
#' `plot()` of a fit draws its estimates with their intervals. With `figure`, and for other results, it draws a figure
#' of the report, of part-worths or of a market, which needs the package rsvg.
#'
#' @param x A result.
#' @param figure The name or number of a figure.
#' @param level The confidence level of the intervals.
#' @param ... For the estimates of a fit, arguments of [graphics::dotchart()].
#' @return `report()` gives a list of `html`, for use inside a page, the whole `page`, and the `figures` as SVG.
#'   `plot()` returns `x` invisibly.
#' @examples
#' fit <- estimate(system.file("examples", "commute.toml", package = "electio"))
#' plot(fit)
#' names(report(fit)$figures)
#' if (requireNamespace("rsvg", quietly = TRUE)) plot(fit, "density-1")
#' if (interactive()) report(fit)
#' @export
report <- function(x) {
  part <- report_of(x)
  report <- list(html = part$text, page = report_of(x, page = TRUE)$text, figures = by_stem(part$figures))
  structure(report, text = attr(x, "answer")$text, class = "electio_report")
}

has_report <- function(x) inherits(x, c("electio_fit", "electio_comparison", "electio_search"))

report_of <- function(x, page = FALSE) {
  if (!has_report(x)) abort("only a fit, a comparison or a search has a report")
  ask(x, "report", list(data_of(x)), page = page)$object
}

by_stem <- function(figures) stats::setNames(as.character(figures), gsub("^.*/|[.]svg$", "", names(figures)))

#' @export
print.electio_report <- function(x, ...) {
  if (interactive()) {
    file <- tempfile("report", fileext = ".html")
    writeLines(x$page, file, useBytes = TRUE)
    getOption("viewer", utils::browseURL)(file)
  } else {
    writeLines("A report in HTML. Print it in an interactive session or in knitr, or write it with save_result().")
  }
  invisible(x)
}

#' @exportS3Method knitr::knit_print
knit_print.electio_report <- function(x, ...) { # nolint: object_name_linter. The generic is knitr's.
  if (knitr::is_latex_output() || knitr::pandoc_to(c("docx", "odt", "pptx"))) return(writeLines(attr(x, "text")))
  # The fence must be longer than any run of backticks in the user's text.
  fence <- strrep("`", max(2, attr(gregexpr("`+", x$html)[[1]], "match.length")) + 1)
  knitr::asis_output(paste0("\n", fence, "{=html}\n", x$html, "\n", fence, "\n"))
}

#' @rdname report
#' @export
plot.electio_fit <- function(x, figure = NULL, level = 0.95, ...) {
  if (!is.null(figure)) return(plot.electio_result(x, figure))
  estimates <- rev(stats::coef(x))
  ends <- stats::confint(x, names(estimates), level)
  label <- sprintf("estimate, with its robust %g%% interval", 100 * level)
  settings <- list(x = estimates, xlim = range(0, estimates, ends, na.rm = TRUE), pch = 19, xlab = label)
  do.call(graphics::dotchart, utils::modifyList(settings, list(...)))
  graphics::abline(v = 0, col = "grey50")
  graphics::segments(ends[, 1], seq_along(estimates), ends[, 2], lwd = 2)
  invisible(x)
}

#' @rdname report
#' @export
plot.electio_result <- function(x, figure = 1, ...) {
  figures <- by_stem(if (has_report(x)) report_of(x)$figures else x$figures)
  if (length(figures) == 0) abort("this result has no figures\n  help: draw its `table`")
  svg <- figures[figure]
  if (length(svg) != 1 || is.na(svg)) abort(paste("argument `figure`: choose one of", toString(names(figures))))
  if (!requireNamespace("rsvg", quietly = TRUE)) {
    abort("this figure needs the package rsvg\n  help: install it, or write the figures with save_result()")
  }
  grid::grid.newpage()
  grid::grid.raster(rsvg::rsvg_nativeraster(charToRaw(svg), width = 1800))
  invisible(x)
}
