#' Profile likelihood
#'
#' Holds one parameter at a time at values on both sides of its estimate, and fits the others again.
#'
#' @param fitted The result of [fit_objective()].
#' @param which,parm The names or positions of parameters. By default, all that were estimated.
#' @param level The confidence level that the profile must reach, that `confint()` gives, or that `plot()` marks.
#' @param object,x A profile.
#' @param ... For `plot()`, graphical parameters.
#' @return A data frame with the `parameter`, its `value`, and the `deviance`: twice the fall in the log-likelihood.
#'   `confint()` gives a matrix. A limit is the parameter's bound if the profile meets that first, and `NA` if the
#'   profile never reaches the level.
#' @examplesIf rtensor_available()
#' nll <- function(p) -sum(dgamma(precip, p$shape, p$rate, log = TRUE))
#' fit <- fit_objective(as_objective(nll, list(shape = 1, rate = 1)), lower = 1e-3)
#' profiles <- profile(fit)
#' confint(profiles)
#' plot(profiles)
#' @exportS3Method stats::profile
profile.rtensor_fit <- function(fitted, which = NULL, level = 0.99, ...) {
  check_level(level)
  warn_unless_converged(fitted)
  chosen <- chosen_parameters(fitted, which, "which")
  if (length(chosen) == 0L || any(fitted$is_fixed[chosen])) {
    stop_rtensor("Only a parameter that was estimated has a profile.")
  }
  reach <- stats::qnorm(tail_areas(level)[[2L]]) + 0.3
  labels <- make.unique(names(fitted$par))
  profiles <- do.call(rbind, lapply(chosen, function(i) {
    points <- rbind(profile_side(fitted, i, -1, reach), c(fitted$par[[i]], 0), profile_side(fitted, i, 1, reach))
    points <- points[order(points[, 1L]), , drop = FALSE]
    data.frame(parameter = labels[[i]], value = points[, 1L], deviance = points[, 2L])
  }))
  note <- convergence_note(fitted)
  if (is.null(note) && min(profiles$deviance) < -1e-3) {
    note <- "The fit has not converged to the highest maximum: its profile has found a higher likelihood."
    warning(warningCondition(note, class = "rtensor_not_converged"))
  }
  structure(
    profiles, class = c("rtensor_profile", "data.frame"), note = note,
    estimates = stats::setNames(fitted$par, labels), bounds = `rownames<-`(fitted$bounds, labels)
  )
}

# Values and deviances on one side, until the deviance's root passes `reach`. Each step aims to add 0.3 to that root.
profile_side <- function(fit, i, side, reach) {
  error <- sqrt(fit$covariance[i, i])
  has_error <- isTRUE(error > 0)
  step <- if (has_error) min(0.3 * error, 1 + abs(fit$par[[i]])) else 0.01 * (0.1 + abs(fit$par[[i]]))
  trend <- if (has_error) fit$covariance[, i] / error^2 else as.double(seq_along(fit$par) == i)
  free <- setdiff(which(!fit$is_fixed), i)
  within_bounds <- function(par) ifelse(fit$is_fixed, fit$par, pmin(pmax(par, fit$bounds[, 1L]), fit$bounds[, 2L]))
  last <- list(par = fit$par, root = 0)
  points <- NULL
  for (attempt in seq_len(60L)) {
    guess <- within_bounds(last$par + side * step * trend)
    if (last$root >= reach || guess[[i]] == last$par[[i]]) {
      break
    }
    if (!is.finite(fit$objective$fn(guess))) {
      guess <- replace(last$par, i, guess[[i]])
    }
    found <- minimise(fit$objective, guess, free, fit$bounds, fit$control)
    deviance <- 2 * (found$objective - fit$value)
    rise <- sqrt(max(deviance, 0)) - last$root
    if (!isTRUE(rise < 0.7)) {
      step <- step / 3
      next
    }
    points <- rbind(points, c(guess[[i]], deviance))
    trend <- (found$par - last$par) / (guess[[i]] - last$par[[i]])
    last <- list(par = found$par, root = last$root + rise)
    step <- step * 0.3 / max(rise, 0.15)
  }
  points
}

#' @rdname profile.rtensor_fit
#' @exportS3Method stats::confint
confint.rtensor_profile <- function(object, parm = NULL, level = 0.95, ...) {
  check_level(level)
  if (!is.null(attr(object, "note"))) {
    warning(warningCondition(attr(object, "note"), class = "rtensor_not_converged"))
  }
  labels <- stats::setNames(nm = unique(object$parameter))[parm %||% TRUE]
  if (anyNA(labels)) {
    stop_rtensor("`parm` must be among the profile's parameters: ", toString(unique(object$parameter)), ".")
  }
  limits <- vapply(labels, function(label) {
    points <- object[object$parameter == label, ]
    roots <- sign(points$value - attr(object, "estimates")[[label]]) * sqrt(pmax(points$deviance, 0))
    targets <- stats::qnorm(tail_areas(level))
    bounds <- attr(object, "bounds")[label, ]
    c(
      -crossing(-rev(points$value), -rev(roots), -targets[[1L]], -bounds[[1L]]),
      crossing(points$value, roots, targets[[2L]], bounds[[2L]])
    )
  }, numeric(2L))
  `colnames<-`(t(limits), limit_names(level))
}

# The value at which the signed roots of the deviance first rise to `target`.
crossing <- function(values, roots, target, bound) {
  beyond <- match(TRUE, roots >= target)
  if (is.na(beyond)) {
    return(if (max(values) == bound) bound else NA)
  }
  near <- intersect(beyond + -3:2, seq_along(values))
  curve <- stats::splinefun(values[near], roots[near] - target)
  stats::uniroot(curve, values[beyond - 1:0], tol = 1e-9 * diff(values[beyond - 1:0]))$root
}

#' @export
print.rtensor_profile <- function(x, ...) {
  NextMethod()
  writeLines(strwrap(attr(x, "note")))
  invisible(x)
}

#' @rdname profile.rtensor_fit
#' @export
plot.rtensor_profile <- function(x, level = 0.95, ...) {
  check_level(level)
  labels <- unique(x$parameter)
  if (length(labels) > 1L) {
    settings <- graphics::par(mfrow = rev(grDevices::n2mfrow(min(length(labels), 9L))))
    on.exit(graphics::par(settings))
  }
  limits <- stats::confint(x, level = level)
  for (label in labels) {
    points <- x[x$parameter == label, ]
    defaults <- list(type = "l", xlab = label, ylab = "Deviance", sub = if (!is.null(attr(x, "note"))) "Not converged")
    do.call(plot, c(list(points$value, points$deviance), utils::modifyList(defaults, list(...))))
    graphics::abline(h = stats::qchisq(level, 1), v = limits[label, ], lty = "dotted")
  }
  invisible(x)
}
