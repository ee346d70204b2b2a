#' Fit a model by maximum likelihood
#'
#' Minimises an objective with [stats::nlminb()], refines the result by Newton's method, and checks it. The objective
#' should be the negative log-likelihood.
#'
#' A fit has converged if the Hessian is positive definite and Newton's step is below a thousandth of each standard
#' error, leaving aside fixed parameters and those that a bound holds. No estimate may be on a ridge or on its way to
#' infinity. Otherwise this function warns, and so does every method that shows the fit or takes numbers from it.
#'
#' `start`, `lower`, `upper` and `fixed` take a list or a vector with names. A name is that of a parameter, such as
#' `beta`, or of one element, such as `beta2`. `NA` leaves an element as it would be. Without names, they take one
#' number, or one for each element of `objective$par`.
#'
#' @param objective The result of [as_objective()].
#' @param start Starting values, in place of the objective's.
#' @param lower,upper Bounds.
#' @param fixed The values of parameters that are not to be estimated; or their names, to keep their starting values.
#' @param nobs The number of observations, which only [stats::BIC()] needs.
#' @param control Passed to [stats::nlminb()].
#' @return An object of class `rtensor_fit`. Use [its methods][fit-methods], [random_effects()], [delta_method()] and
#'   [profile()][profile.rtensor_fit()]. Among its fields are:
#' * `parameters`, the estimates and the random effects' modes, as a list like the starting values;
#' * `converged`, and `problem`, which says why not;
#' * `value`, `gradient` and `hessian` of the objective, and `optimiser`, the result of [stats::nlminb()].
#' @examplesIf rtensor_available()
#' nll <- function(p) -sum(dweibull(trees$Volume, p$shape, p$scale, log = TRUE))
#' objective <- as_objective(nll, list(shape = 1, scale = 20))
#' weibull <- fit_objective(objective, lower = 0.01)
#' summary(weibull)
#'
#' exponential <- fit_objective(objective, lower = 0.01, fixed = list(shape = 1))
#' AIC(weibull, exponential)
#' @export
fit_objective <- function(objective, start = NULL, lower = -Inf, upper = Inf, fixed = NULL, nobs = NULL,
                          control = list()) {
  if (!inherits(objective, "rtensor_objective")) {
    stop_rtensor("`objective` must be the result of as_objective().")
  }
  call <- sys.call()
  spread <- function(values, default, argument) per_element(values, default, objective, argument, call)
  par <- spread(start, objective$par, "start")
  bounds <- cbind(lower = spread(lower, -Inf, "lower"), upper = spread(upper, Inf, "upper"))
  is_fixed <- !is.na(spread(if (is.character(fixed)) sapply(fixed, function(name) 0) else fixed, NA, "fixed"))
  if (any(is_crossed <- bounds[, "lower"] > bounds[, "upper"])) {
    stop_rtensor("`lower` is above `upper` for ", toString(names(par)[is_crossed], width = 60L), ".")
  }
  par[!is_fixed] <- pmin(pmax(par, bounds[, "lower"]), bounds[, "upper"])[!is_fixed]
  par <- spread(if (!is.character(fixed)) fixed, par, "fixed")
  if (!all(is.finite(c(objective$fn(par), objective$gr(par)[!is_fixed])))) {
    stop_rtensor(
      "The objective or its gradient is not finite at the starting values",
      if (has_random_effects(objective)) ", or the random effects have no mode there", ". Start elsewhere."
    )
  }

  fit <- optimum(objective, par, which(!is_fixed), bounds, control)
  fit <- structure(class = "rtensor_fit", c(fit, list(
    parameters = parameters_at(objective, fit$par), converged = is.null(fit$problem), is_fixed = is_fixed,
    bounds = bounds, nobs = nobs, objective = objective, control = control, call = call
  )))
  warn_unless_converged(fit)
  fit
}

# A number for each element of `objective$par`, from `values` where they give one.
per_element <- function(values, default, objective, argument, call) {
  result <- objective$par
  result[] <- default
  refuse <- function(...) stop_rtensor("`", argument, "` ", ..., call = call)
  put <- function(places, numbers, what) {
    numbers <- unlist(numbers, use.names = FALSE)
    if (!(is.numeric(numbers) || all(is.na(numbers))) || !length(numbers) %in% c(1L, length(places))) {
      refuse("must have ", paste(unique(c(1L, length(places))), collapse = " or "), " numbers for ", what, ".")
    }
    numbers <- rep_len(numbers, length(places))
    result[places[!is.na(numbers)]] <<- numbers[!is.na(numbers)]
  }
  if (length(values) > 0L && (is.null(names(values)) || identical(names(values), names(result)))) {
    put(seq_along(result), values, "the parameters, or names")
  } else {
    for (i in seq_along(values)) {
      name <- names(values)[[i]]
      places <- elements_named(objective, name, argument, call)
      named <- places[match(paste0(name, ".", names(values[[i]])), names(result)[places])]
      put(if (anyNA(named) || anyDuplicated(named)) places else named, values[[i]], paste0("`", name, "`"))
    }
  }
  result
}

# The positions in `objective$par` that names or numbers select.
elements_named <- function(objective, selection, argument, call) {
  labels <- names(objective$par)
  layout <- attr(objective, "layout")
  owners <- layout$owners[!layout$is_random]
  unlist(lapply(selection, function(item) {
    places <- if (is.numeric(item)) which(seq_along(labels) == item) else which(owners == item)
    places <- if (length(places) > 0L) places else which(labels == item)
    if (length(places) == 0L) {
      what <- if (item %in% layout$owners) "a random effect" else "not a parameter"
      stop_rtensor(
        "`", argument, "` has `", item, "`, which is ", what, ". Choose from ", toString(labels, width = 200L), ".",
        call = call
      )
    }
    places
  }))
}

warn_unless_converged <- function(fit) {
  if (!fit$converged) {
    warning(warningCondition(convergence_note(fit), class = "rtensor_not_converged"))
  }
}

convergence_note <- function(fit) if (!fit$converged) paste0("The fit has not converged: ", fit$problem, ".")
