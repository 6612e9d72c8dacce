#' R's methods for a fit
#'
#' Errors, tests and intervals are robust ones, clustered by person if the model names one. Correlated coefficients
#' appear as standard deviations and correlations; `fit$solution` has their Cholesky factor. A parameter on a bound has
#' no error, and intervals end at the bounds.
#'
#' `nobs()` counts tasks. `logLik()` takes weights scaled to a mean of 1, unless they count people, as the criteria and
#' tests do. `fit$log_likelihood` takes them as given.
#'
#' @param object,x A fit.
#' @param fixed Include the parameters that the model fixes.
#' @param robust `FALSE` takes the classical covariance, from the Hessian.
#' @param parm The names or numbers of parameters; by default all.
#' @param level,conf.level The confidence level.
#' @param conf.int Add the intervals.
#' @param exponentiate Give the exponentials of the estimates and intervals, as odds ratios.
#' @param ... More fits for `BIC()`. The others do not use it.
#' @return What the generic gives for other models. `tidy()` has a row for each parameter, and `glance()` one row.
#' @examples
#' fit <- estimate(system.file("examples", "commute.toml", package = "electio"))
#' coef(summary(fit))
#' confint(fit, "b_headway")
#' c(logLik(fit), AIC(fit), BIC(fit), nobs(fit))
#' tidy(fit, conf.int = TRUE)
#' glance(fit)
#' @importFrom stats BIC coef confint fitted logLik nobs predict residuals vcov
#' @name electio_fit
NULL

# An option of another package's method must not pass for having worked. `complete` changes nothing here.
warn_unused <- function(..., complete) chkDots(..., which.call = -2)

# Every parameter with its robust or classical error and test.
inference <- function(fit, robust) {
  table <- fit$parameters[c("name", "estimate", "robust_std_error", "t_ratio", "p_value")]
  names(table) <- c("term", "estimate", "std.error", "statistic", "p.value")
  if (!robust) {
    table$std.error <- fit$parameters$std_error
    table$statistic <- table$estimate / table$std.error
    table$p.value <- 2 * stats::pnorm(-abs(table$statistic))
  }
  table
}

#' @rdname electio_fit
#' @export
coef.electio_fit <- function(object, fixed = FALSE, ...) {
  parameters <- object$parameters
  stats::setNames(parameters$estimate, parameters$name)[fixed | !parameters$fixed]
}

#' @rdname electio_fit
#' @export
vcov.electio_fit <- function(object, robust = TRUE, fixed = FALSE, ...) {
  warn_unused(...)
  covariance <- ask(object, "covariance", robust = robust)$object$fields
  dimnames(covariance) <- rep(list(object$parameters$name), 2)
  is_shown <- fixed | !object$parameters$fixed
  covariance[is_shown, is_shown, drop = FALSE]
}

#' @rdname electio_fit
#' @export
confint.electio_fit <- function(object, parm = names(coef(object)), level = 0.95, robust = TRUE, ...) {
  warn_unused(...)
  if (!is.numeric(level) || !isTRUE(level > 0 & level < 1)) abort("argument `level`: give a number between 0 and 1")
  if (is.numeric(parm)) parm <- names(coef(object))[parm]
  rows <- match(parm, object$parameters$name)
  if (anyNA(rows)) abort(paste("argument `parm`: the parameters are", toString(object$parameters$name)))
  parameters <- object$parameters[rows, ]
  tails <- c(1 - level, 1 + level) / 2
  ends <- parameters$estimate + inference(object, robust)$std.error[rows] %o% stats::qnorm(tails)
  limit <- function(side, none) vapply(parameters$limits, function(own) if (is.na(own[side])) none else own[side], 0)
  ends <- pmin(pmax(ends, limit(1, -Inf)), limit(2, Inf))
  dimnames(ends) <- list(parm, paste(format(100 * tails, trim = TRUE, digits = 3), "%"))
  ends
}

#' @rdname electio_fit
#' @export
logLik.electio_fit <- function(object, ...) {
  value <- (object$log_likelihood %||% NA_real_) / object$weight_unit
  structure(value, df = object$estimated_parameters, nobs = object$tasks, class = "logLik")
}

#' @rdname electio_fit
#' @export
BIC.electio_fit <- function(object, ...) {
  # With weights that count people, the BIC's N is not the number of tasks.
  own <- function(fit) if (inherits(fit, "electio_fit")) fit$bic %||% NA_real_ else BIC(fit)
  if (...length() == 0) return(own(object))
  table <- NextMethod()
  table$BIC <- vapply(list(object, ...), own, 0)
  table
}

#' @rdname electio_fit
#' @export
nobs.electio_fit <- function(object, ...) object$tasks

#' @rdname electio_fit
#' @export
summary.electio_fit <- function(object, robust = TRUE, ...) {
  warn_unused(...)
  table <- inference(object, robust)[!object$parameters$fixed, ]
  coefficients <- as.matrix(table[-1])
  dimnames(coefficients) <- list(table$term, c("Estimate", "Std. Error", "z value", "Pr(>|z|)"))
  structure(list(coefficients = coefficients, fit = object), class = "summary.electio_fit")
}

#' @export
fitted.electio_fit <- function(object, ...) {
  abort("a fit has no fitted values or residuals\n  help: predict(fit)$probabilities has each task's probabilities")
}

#' @export
residuals.electio_fit <- fitted.electio_fit

#' @export
print.summary.electio_fit <- function(x, ...) {
  print(x$fit)
  invisible(x)
}

#' @importFrom generics tidy
#' @export
generics::tidy

#' @importFrom generics glance
#' @export
generics::glance

#' @rdname electio_fit
#' @export
tidy.electio_fit <- function(x, conf.int = FALSE, conf.level = 0.95, # nolint: object_name_linter. As in broom.
                             exponentiate = FALSE, robust = TRUE, ...) {
  table <- inference(x, robust)
  ends <- if (conf.int) c("conf.low", "conf.high")
  if (conf.int) table[ends] <- as.data.frame(unname(confint(x, table$term, conf.level, robust)))
  if (exponentiate) table[c("estimate", ends)] <- exp(table[c("estimate", ends)])
  table
}

#' @rdname electio_fit
#' @export
glance.electio_fit <- function(x, ...) {
  data.frame(
    logLik = as.numeric(logLik(x)), AIC = x$aic %||% NA_real_, BIC = BIC(x),
    adj.rho.squared = x$adjusted_rho_squared %||% NA_real_, df = x$estimated_parameters, nobs = x$tasks,
    persons = x$persons, converged = x$converged
  )
}
