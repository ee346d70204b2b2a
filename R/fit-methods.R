#' Methods for a fitted model
#'
#' Standard errors come from the inverse of the Hessian. A fixed parameter has a variance of zero. One that a bound
#' holds has `NA`, and the others' errors are those given its value.
#'
#' @param object,x The result of [fit_objective()].
#' @param parm The names or positions of parameters. By default, all that were estimated.
#' @param level The confidence level.
#' @param method `"wald"` for intervals from the standard errors, or `"profile"` for those from the likelihood ratio.
#' @param digits The number of significant digits to print.
#' @param ... Not used.
#' @return `coef()` gives a named vector without the random effects, `vcov()` its covariance, and `confint()` a matrix
#'   with a row for each parameter. `logLik()` serves [stats::AIC()], and counts the parameters that were not fixed.
#'   `coef()` of a summary is its table.
#' @examplesIf rtensor_available()
#' nll <- function(p) -sum(dbinom(mtcars$am, 1, plogis(p$intercept + p$weight * mtcars$wt), log = TRUE))
#' fit <- fit_objective(as_objective(nll, list(intercept = 0, weight = 0)))
#' summary(fit)
#' vcov(fit)
#' confint(fit, "weight", method = "profile")
#' @name fit-methods
NULL

#' @rdname fit-methods
#' @export
print.rtensor_fit <- function(x, digits = max(3L, getOption("digits") - 3L), ...) {
  writeLines(c(fit_heading(x), ""))
  print(x$par, digits = digits)
  writeLines(c("", fit_footing(x, digits)))
  invisible(x)
}

fit_heading <- function(fit) {
  layout <- attr(fit$objective, "layout")
  counts <- table(factor(layout$owners[layout$is_random], unique(layout$owners[layout$is_random])))
  c(
    "Maximum likelihood fit",
    if (length(counts) > 0L) {
      paste("Random effects, by Laplace's approximation:", toString(sprintf("%s (%d)", names(counts), counts)))
    }
  )
}

fit_footing <- function(fit, digits) {
  labelled <- function(label, is_meant) if (any(is_meant)) paste(label, toString(names(fit$par)[is_meant]))
  count <- sum(!fit$is_fixed)
  c(
    labelled("Fixed:", fit$is_fixed),
    labelled("At a bound:", fit$is_at_bound),
    sprintf(
      "Log-likelihood: %s (df = %d), AIC: %s",
      format(-fit$value, digits = digits + 2L), count, format(2 * (fit$value + count), digits = digits + 2L)
    ),
    strwrap(convergence_note(fit))
  )
}

#' @rdname fit-methods
#' @export
summary.rtensor_fit <- function(object, ...) {
  errors <- standard_errors(object)
  z <- object$par / errors
  table <- cbind(Estimate = object$par, `Std. Error` = errors, `z value` = z, `Pr(>|z|)` = 2 * stats::pnorm(-abs(z)))
  structure(list(coefficients = table, fit = object), class = "summary.rtensor_fit")
}

standard_errors <- function(fit) replace(sqrt(diag(fit$covariance)), fit$is_fixed | fit$is_at_bound, NA)

#' @export
print.summary.rtensor_fit <- function(x, digits = max(3L, getOption("digits") - 3L), ...) {
  writeLines(c(fit_heading(x$fit), ""))
  stats::printCoefmat(x$coefficients, digits = digits, ...)
  writeLines(c("", fit_footing(x$fit, digits)))
  invisible(x)
}

#' @exportS3Method stats::coef
coef.summary.rtensor_fit <- function(object, ...) {
  warn_unless_converged(object$fit)
  object$coefficients
}

#' @rdname fit-methods
#' @exportS3Method stats::coef
coef.rtensor_fit <- function(object, ...) {
  warn_unless_converged(object)
  object$par
}

#' @rdname fit-methods
#' @exportS3Method stats::vcov
vcov.rtensor_fit <- function(object, ...) {
  warn_unless_converged(object)
  covariance <- object$covariance
  covariance[object$is_at_bound, ] <- covariance[, object$is_at_bound] <- NA
  covariance
}

#' @rdname fit-methods
#' @exportS3Method stats::logLik
logLik.rtensor_fit <- function(object, ...) {
  warn_unless_converged(object)
  structure(-object$value, df = sum(!object$is_fixed), nobs = object$nobs, class = "logLik")
}

#' @exportS3Method stats::nobs
nobs.rtensor_fit <- function(object, ...) {
  object$nobs %||% stop_rtensor("The fit does not know its number of observations. Give `nobs` to fit_objective().")
}

#' @rdname fit-methods
#' @exportS3Method stats::confint
confint.rtensor_fit <- function(object, parm = NULL, level = 0.95, method = c("wald", "profile"), ...) {
  check_level(level)
  if (match.arg(method) == "profile") {
    return(stats::confint(stats::profile(object, parm, level = level), level = level))
  }
  warn_unless_converged(object)
  chosen <- chosen_parameters(object, parm, "parm")
  limits <- object$par[chosen] + standard_errors(object)[chosen] %o% stats::qnorm(tail_areas(level))
  `dimnames<-`(limits, list(names(object$par)[chosen], limit_names(level)))
}

chosen_parameters <- function(fit, selection, argument, call = sys.call(-1L)) {
  if (is.null(selection)) which(!fit$is_fixed) else elements_named(fit$objective, selection, argument, call)
}

check_level <- function(level, call = sys.call(-1L)) {
  if (!is.numeric(level) || !isTRUE(level > 0 & level < 1)) {
    stop_rtensor("`level` must be one number between 0 and 1.", call = call)
  }
}

tail_areas <- function(level) (1 + c(-1, 1) * level) / 2

limit_names <- function(level) paste(format(100 * tail_areas(level), trim = TRUE, scientific = FALSE, digits = 3L), "%")
