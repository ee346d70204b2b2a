#' The random effects of a fit, with their errors
#'
#' @param fit The result of [fit_objective()].
#' @return A data frame with a row for each element of the random effects:
#' * `parameter`, the name in the list of starting values;
#' * `estimate`, the mode given the other parameters' estimates;
#' * `std_error`, which includes the uncertainty of those estimates;
#' * `conditional_sd`, which takes them as known.
#' @examplesIf rtensor_available()
#' nll <- function(p) {
#'   -sum(dnorm(chickwts$weight, p$mean + p$feed[chickwts$feed], exp(p$log_sd), log = TRUE)) -
#'     sum(dnorm(p$feed, 0, exp(p$log_sd_feed), log = TRUE))
#' }
#' feed <- setNames(numeric(6), levels(chickwts$feed))
#' objective <- as_objective(nll, list(mean = 250, log_sd = 4, log_sd_feed = 4, feed = feed), random = "feed")
#' random_effects(fit_objective(objective))
#' @export
random_effects <- function(fit) {
  check_fit(fit)
  if (!has_random_effects(fit$objective)) {
    stop_rtensor("The model has no random effects. Name them in `random` of as_objective().")
  }
  warn_unless_converged(fit)
  layout <- attr(fit$objective, "layout")
  effects <- marginal_of(fit$objective)$conditional(fit$par)
  data.frame(
    parameter = layout$owners[layout$is_random], estimate = effects$mean,
    std_error = sqrt(effects$variance + propagated(effects$sensitivity, fit$covariance)),
    conditional_sd = sqrt(effects$variance), row.names = make.unique(names(layout$point)[layout$is_random])
  )
}

#' Estimates and errors of a function of the parameters
#'
#' Traces `f`, as [as_objective()] does, and applies the delta method with its exact derivatives. If `f` reads random
#' effects, the errors include their uncertainty. A number that varies with a parameter at a bound has the error `NA`.
#'
#' @param fit The result of [fit_objective()].
#' @param f A function of the list of parameters, which returns numbers or a list of them.
#' @param level The confidence level.
#' @return A data frame with a row for each number, named as [unlist()] names it, and the columns `estimate`,
#'   `std_error`, `lower` and `upper`.
#' @examplesIf rtensor_available()
#' nll <- function(p) -sum(dlnorm(rivers, p$mu, exp(p$log_sigma), log = TRUE))
#' fit <- fit_objective(as_objective(nll, list(mu = 6, log_sigma = 0)))
#' delta_method(fit, function(p) c(median = exp(p$mu), mean = exp(p$mu + exp(2 * p$log_sigma) / 2)))
#' @export
delta_method <- function(fit, f, level = 0.95) {
  check_fit(fit)
  check_level(level)
  if (!is.function(f)) {
    stop_rtensor("`f` must be a function of the list of parameters.")
  }
  warn_unless_converged(fit)
  is_random <- attr(fit$objective, "layout")$is_random
  point <- array(unlist(fit$parameters, use.names = FALSE))
  traced <- trace_in_pieces(f, fit$parameters, is_random, sys.call())
  answer <- ask("jacobian", list(traced$result, traced$pieces, point))
  estimate <- c(answer[[1L]])
  entries <- data.frame(row = c(answer[[2L]]) + 1, column = c(answer[[3L]]) + 1, value = c(answer[[4L]]))
  of_effects <- is_random[entries$column]
  entries$column <- ifelse(is_random, cumsum(is_random), cumsum(!is_random))[entries$column]

  slopes <- matrix(0, length(estimate), length(fit$par))
  slopes[as.matrix(entries[!of_effects, 1:2])] <- entries$value[!of_effects]
  reads_bound <- rowSums(slopes[, fit$is_at_bound, drop = FALSE] != 0) > 0
  variance <- numeric(length(estimate))
  if (any(of_effects)) {
    effects <- marginal_of(fit$objective)$conditional(fit$par)
    entries <- entries[of_effects, ]
    rows <- sort(unique(entries$row))
    through_modes <- entries$value * effects$sensitivity[entries$column, , drop = FALSE]
    slopes[rows, ] <- slopes[rows, ] + rowsum(through_modes, entries$row)
    variance[rows] <- conditional_variances(entries, effects)
  }
  errors <- replace(sqrt(variance + propagated(slopes, fit$covariance)), reads_bound, NA)
  margin <- errors * stats::qnorm(tail_areas(level)[[2L]])
  labels <- names(unlist(f(fit$parameters)))
  if (!is.null(labels)) {
    labels <- make.unique(ifelse(nzchar(labels), labels, seq_along(labels)))
  }
  data.frame(estimate, std_error = errors, lower = estimate - margin, upper = estimate + margin, row.names = labels)
}

check_fit <- function(fit, call = sys.call(-1L)) {
  if (!inherits(fit, "rtensor_fit")) {
    stop_rtensor("`fit` must be the result of fit_objective().", call = call)
  }
}

propagated <- function(slopes, covariance) unname(rowSums((slopes %*% covariance) * slopes))

# The variance of each row's combination of random effects, in order. Only a row with several needs a solve.
conditional_variances <- function(entries, effects) {
  entries$row <- match(entries$row, sort(unique(entries$row)))
  variances <- numeric(max(entries$row))
  variances[entries$row] <- entries$value^2 * effects$variance[entries$column]
  mixed <- entries[entries$row %in% entries$row[duplicated(entries$row)], ]
  rows_at_once <- max(1, 1e6 %/% length(effects$mean))
  for (block in split(mixed, mixed$row %/% rows_at_once)) {
    rows <- unique(block$row)
    weights <- matrix(0, length(effects$mean), length(rows))
    weights[cbind(block$column, match(block$row, rows))] <- block$value
    variances[rows] <- colSums(weights * effects$solve(weights))
  }
  variances
}
