# Finding an objective's minimum, and judging whether it is one. `free` is the positions of the parameters to vary.

# nlminb(), which takes Inf for a step too far, and warns of NaN.
minimise <- function(objective, par, free, bounds, control, with_hessian = FALSE) {
  if (length(free) == 0L) {
    return(list(par = par, objective = objective$fn(par), convergence = 0L, message = "nothing to estimate"))
  }
  whole <- function(x) replace(par, free, x)
  value <- function(x) {
    found <- objective$fn(whole(x))
    if (is.finite(found)) found else Inf
  }
  finite_or_zero <- function(x) replace(x, !is.finite(x), 0)
  # A log-likelihood's curvature grows with the data, as its size does. This guess at it halves the iterations.
  scale <- if (with_hessian) 1 else min(0.3 * sqrt(10 + abs(value(par[free]))), 1000)
  result <- stats::nlminb(
    par[free], value, function(x) finite_or_zero(objective$gr(whole(x))[free]),
    if (with_hessian) function(x) finite_or_zero(free_hessian(objective, whole(x), free)),
    scale = scale, lower = bounds[free, "lower"], upper = bounds[free, "upper"],
    control = utils::modifyList(list(iter.max = if (with_hessian) 99L else 1000L, eval.max = 2000L), as.list(control))
  )
  result$par <- whole(result$par)
  result
}

free_hessian <- function(objective, par, free) {
  if (has_random_effects(objective)) {
    differenced_hessian(objective$gr, par, free)
  } else {
    unname(objective$he(par)[free, free, drop = FALSE])
  }
}

# Badly scaled parameters stall a quasi-Newton method, so it gets a second try with the Hessian.
optimum <- function(objective, par, free, bounds, control) {
  for (with_hessian in c(FALSE, TRUE)) {
    optimiser <- minimise(objective, par, free, bounds, control, with_hessian)
    was_cut_short <- grepl("limit reached", optimiser$message) && any(c("iter.max", "eval.max") %in% names(control))
    state <- refine(objective, optimiser$par, free, bounds, steps = if (was_cut_short) 0L else 5L)
    problem <- find_problem(objective, state)
    par <- state$par
    if (is.null(problem) || was_cut_short) {
      break
    }
  }
  if (!is.null(problem) && optimiser$convergence != 0L) {
    problem <- paste0(problem, "; nlminb() says \"", optimiser$message, "\"")
  }
  labels <- names(par)
  covariance <- matrix(0, length(par), length(par), dimnames = list(labels, labels))
  covariance[state$inside, state$inside] <- state$covariance %||% NaN
  list(
    par = par, value = state$value, gradient = state$gradient, covariance = covariance, problem = problem,
    hessian = `dimnames<-`(state$hessian, list(labels[state$inside], labels[state$inside])),
    is_at_bound = seq_along(par) %in% setdiff(free, state$inside), optimiser = optimiser
  )
}

# nlminb() stops once the value barely changes, which with much data is a hundredth of a standard error away.
refine <- function(objective, par, free, bounds, steps) {
  state <- newton_state(objective, par, free, bounds)
  for (i in seq_len(steps)) {
    if (!isTRUE(state$distance > 1e-6)) {
      break
    }
    par <- state$par
    par[state$inside] <- par[state$inside] + state$step
    par[free] <- pmin(pmax(par, bounds[, "lower"]), bounds[, "upper"])[free]
    if (!isTRUE(objective$fn(par) <= state$value + 1e-12 * abs(state$value))) {
      break
    }
    keeps_hessian <- has_random_effects(objective) && state$distance < 0.05 && max(abs(state$step)) < 1e-4
    state <- newton_state(objective, par, free, bounds, if (keeps_hessian) state)
  }
  state
}

# `inside` is the free parameters that no bound holds, and `distance` the largest of their steps, in standard errors.
newton_state <- function(objective, par, free, bounds, nearby = NULL) {
  state <- list(par = par, value = objective$fn(par), gradient = objective$gr(par))
  is_held <- (par <= bounds[, "lower"] & state$gradient >= 0) | (par >= bounds[, "upper"] & state$gradient <= 0)
  state$inside <- setdiff(free, which(is_held))
  known <- if (identical(nearby$inside, state$inside)) nearby$hessian
  state$hessian <- known %||% free_hessian(objective, par, state$inside)
  state$covariance <- definite_inverse(state$hessian, if (has_random_effects(objective)) 1e-8 else 1e-13)
  if (!is.null(state$covariance)) {
    state$step <- -drop(state$covariance %*% state$gradient[state$inside])
    state$distance <- max(0, abs(state$step) / sqrt(diag(state$covariance)))
  }
  state
}

# NULL unless the matrix, scaled to a unit diagonal, has all its eigenvalues above `noise`.
definite_inverse <- function(hessian, noise) {
  if (length(hessian) == 0L) {
    return(hessian)
  }
  if (all(is.finite(hessian)) && all(diag(hessian) > 0)) {
    scale <- tcrossprod(sqrt(diag(hessian)))
    if (min(eigen(hessian / scale, symmetric = TRUE, only.values = TRUE)$values) > noise) {
      chol2inv(chol(hessian / scale)) / scale
    }
  }
}

# Why this is no minimum, or NULL if it is one.
find_problem <- function(objective, state) {
  labels <- names(state$par)[state$inside]
  listed <- function(is_meant) toString(labels[is_meant], width = 60L)
  if (!all(is.finite(c(state$value, state$gradient[state$inside], state$hessian)))) {
    return("the objective or its derivatives are not finite at the end")
  }
  if (is.null(state$covariance)) {
    flattest <- flattest_direction(state$hessian)
    return(paste0("the Hessian is not positive definite, so the data may not determine ", listed(flattest$is_involved)))
  }
  # Towards an asymptote the gradient vanishes too, but the steps stay long, and the slope is still down beyond them.
  is_moving <- abs(state$step) > 1e-3 * (1 + abs(state$par[state$inside]))
  if (any(is_moving) && state$distance < 0.1) {
    beyond <- replace(state$par, state$inside, state$par[state$inside] + 3 * state$step)
    if (isTRUE(sum(objective$gr(beyond)[state$inside] * state$step) <= 0)) {
      return(paste0("the likelihood keeps rising as ", listed(is_moving), " goes to infinity"))
    }
  }
  if (state$distance > 1e-3) {
    paste0("the gradient is not zero for ", listed(abs(state$step) > 1e-3 * sqrt(diag(state$covariance))))
  } else if (length(labels) > 1L && is_ridge(objective, state, flattest <- flattest_direction(state$hessian))) {
    paste0("the likelihood has a ridge, so the data may not determine ", listed(flattest$is_involved))
  }
}

# The last eigenvalue and eigenvector of the Hessian, scaled to a unit diagonal. `direction` is scaled back.
flattest_direction <- function(hessian) {
  scale <- sqrt(pmax(abs(diag(hessian)), .Machine$double.xmin))
  spectrum <- eigen(hessian / tcrossprod(scale), symmetric = TRUE)
  vector <- spectrum$vectors[, length(scale)]
  list(curvature = min(spectrum$values), direction = vector / scale, is_involved = abs(vector) > max(abs(vector)) / 3)
}

# Just off a curved ridge the Hessian is barely definite. Unlike that of correlated estimates, it then fails to predict
# the slope a thousandth of a standard error away.
is_ridge <- function(objective, state, flattest) {
  if (flattest$curvature > 1e-4) {
    return(FALSE)
  }
  step <- replace(0 * state$par, state$inside, 1e-3 * flattest$direction / sqrt(flattest$curvature))
  rise <- sum(((objective$gr(state$par + step) - objective$gr(state$par - step)) * step)[state$inside]) / 2
  isTRUE(rise < 1e-7 || rise > 1e-5)
}
