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
#' @param ... More fits for `BIC()`. The others do not use it.
#' @return What the generic gives for other models. `tidy()` has a row for each parameter, and `glance()` one row.
#' @examples
#' fit <- estimate(system.file("examples", "commute.toml", package = "electio"))
#' coef(summary(fit))
#' confint(fit, "b_headway")
#' c(logLik(fit), AIC(fit), BIC(fit), nobs(fit))
#' tidy(fit, conf.int = TRUE)
#' glance(fit)
#' @importFrom stats BIC coef confint logLik nobs predict vcov
#' @name electio_fit
NULL

#' @rdname electio_fit
#' @export
coef.electio_fit <- function(object, fixed = FALSE, ...) {
  parameters <- object$parameters
  stats::setNames(parameters$estimate, parameters$name)[fixed | !parameters$fixed]
}

#' @rdname electio_fit
#' @export
vcov.electio_fit <- function(object, robust = TRUE, fixed = FALSE, ...) {
  covariance <- ask(object, "covariance", robust = robust)$object$fields
  dimnames(covariance) <- rep(list(object$parameters$name), 2)
  is_shown <- fixed | !object$parameters$fixed
  covariance[is_shown, is_shown, drop = FALSE]
}

#' @rdname electio_fit
#' @export
confint.electio_fit <- function(object, parm = names(coef(object)), level = 0.95, ...) {
  if (!is.numeric(level) || !isTRUE(level > 0 & level < 1)) abort("argument `level`: give a number between 0 and 1")
  if (is.numeric(parm)) parm <- names(coef(object))[parm]
  rows <- match(parm, object$parameters$name)
  if (anyNA(rows)) abort(paste("argument `parm`: the parameters are", toString(object$parameters$name)))
  parameters <- object$parameters[rows, ]
  tails <- c(1 - level, 1 + level) / 2
  ends <- parameters$estimate + parameters$robust_std_error %o% stats::qnorm(tails)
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
summary.electio_fit <- function(object, ...) {
  parameters <- object$parameters[!object$parameters$fixed, ]
  coefficients <- as.matrix(parameters[c("estimate", "robust_std_error", "t_ratio", "p_value")])
  dimnames(coefficients) <- list(parameters$name, c("Estimate", "Std. Error", "z value", "Pr(>|z|)"))
  structure(list(coefficients = coefficients, fit = object), class = "summary.electio_fit")
}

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
tidy.electio_fit <- function(x, conf.int = FALSE, conf.level = 0.95, ...) { # nolint: object_name_linter. As in broom.
  table <- x$parameters[c("name", "estimate", "robust_std_error", "t_ratio", "p_value")]
  names(table) <- c("term", "estimate", "std.error", "statistic", "p.value")
  if (conf.int) table[c("conf.low", "conf.high")] <- as.data.frame(unname(confint(x, table$term, conf.level)))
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
