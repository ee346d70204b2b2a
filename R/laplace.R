# Laplace's approximation. A joint loss j(theta, u) has its minimum in u at the mode, and the Hessian H there.
# The marginal loss f(theta) is j at the mode, plus half the log determinant of H / 2 pi.
#
# A point is the vector of all parameters, and `is_random` tells which of them are u.

# The result has three functions of theta: `value`, `gradient` and `conditional`.
laplace <- function(engine, start, is_random) {
  fixed <- which(!is_random)
  random <- which(is_random)
  hessian <- random_hessian(engine, start, random)
  joint <- function(point) ask_numbers(engine, "evaluate_effects", 1L + length(random), point)
  start <- unname(start)
  last <- NULL
  best <- list(value = Inf, point = start)

  # The search starts from the best mode so far: the latest may be from a line search's wild guess.
  mode_at <- function(theta) {
    theta <- as.double(theta) + 0 # a copy: samplers written in C overwrite their vector
    if (!identical(theta, last$theta)) {
      check_length(theta, length(fixed))
      search <- function(point) find_mode(replace(point, fixed, theta), random, joint, hessian$factorise)
      found <- search(best$point) %||% if (is.finite(best$value)) search(start)
      value <- if (is.null(found)) NaN else found$joint + (found$factor$log_det - length(random) * log(2 * pi)) / 2
      last <<- c(found, list(theta = theta, value = value))
      if (isTRUE(value < best$value)) {
        best <<- last[c("value", "point")]
      }
    }
    last
  }

  # The gradient of j, and its Hessian's product with a direction.
  along <- function(point, direction) {
    matrix(ask_numbers(engine, "gradient_and_curvature", 2L * length(point), point, direction), ncol = 2L)
  }

  # f depends on theta directly and through the mode, which moves by -solve(H, d2j / du dtheta).
  gradient <- function(theta) {
    mode <- mode_at(theta)
    if (is.nan(mode$value)) {
      return(rep(NaN, length(fixed)))
    }
    if (is.null(mode$gradient)) {
      of_log_det <- hessian$half_log_det_gradient(mode$point, mode$factor)
      direction <- replace(0 * start, random, -mode$factor$solve(of_log_det[random] + mode$slope))
      last$gradient <<- of_log_det[fixed] + rowSums(along(mode$point, direction)[fixed, , drop = FALSE])
    }
    last$gradient
  }

  # The normal approximation of u given theta, and how its mean moves with theta.
  conditional <- function(theta) {
    mode <- mode_at(theta)
    if (is.nan(mode$value)) {
      stop_rtensor("The random effects have no mode at these parameters.", call = NULL)
    }
    mixed <- vapply(fixed, function(i) along(mode$point, replace(0 * start, i, 1))[random, 2L], 0 * random)
    list(
      mean = mode$point[random], variance = hessian$diagonal(mode$factor$inverse()), solve = mode$factor$solve,
      sensitivity = -mode$factor$solve(matrix(mixed, length(random)))
    )
  }

  list(
    value = function(theta) mode_at(theta)$value, gradient = gradient, conditional = conditional,
    point = function(theta) mode_at(theta)$point %||% replace(start * NaN, fixed, theta)
  )
}

random_hessian <- function(engine, start, random) {
  pattern <- engine$hessian_pattern()
  rows <- as.integer(pattern[[1L]]) + 1L
  columns <- as.integer(pattern[[2L]]) + 1L
  on_diagonal <- which(rows == columns)
  if (length(on_diagonal) < length(random)) {
    flat <- names(start)[random][setdiff(seq_along(random), rows[on_diagonal])]
    stop_rtensor(
      "The loss has no curvature in the random effects ", toString(flat, width = 60L), ", so it cannot be integrated ",
      "over them. Each needs a density, such as dnorm().",
      call = NULL
    )
  }
  on_diagonal <- on_diagonal[order(rows[on_diagonal])]
  weights <- replace(rep(1, length(rows)), on_diagonal, 0.5)
  cholesky <- factoriser(rows, columns)

  # Away from the mode H may be indefinite. Adding to its diagonal gives a factor that still leads downhill.
  factorise <- function(point) {
    values <- ask_numbers(engine, "hessian_entries", length(rows), point)
    if (!all(is.finite(values))) {
      return(NULL)
    }
    factor <- cholesky(values)
    shift <- 0
    while (is.null(factor) && is.finite(shift)) {
      shift <- max(10 * shift, -2 * min(values[on_diagonal]), 1e-6 * max(abs(values)), 1e-8)
      factor <- cholesky(replace(values, on_diagonal, values[on_diagonal] + shift))
    }
    if (is.finite(shift)) c(factor, is_shifted = shift > 0)
  }

  list(
    factorise = factorise,
    diagonal = function(values) values[on_diagonal],
    half_log_det_gradient = function(point, factor) {
      ask_numbers(engine, "hessian_pullback", length(point), point, weights * factor$inverse())
    }
  )
}

# Newton's method. The result has the `point`, the `joint` loss, its `slope` and the `factor` of H there; or is NULL.
find_mode <- function(point, random, joint, factorise) {
  at <- joint(point)
  factor <- NULL
  # The decrement is the squared distance to the mode, in standard deviations.
  previous <- Inf
  for (iteration in seq_len(200L)) {
    if (!all(is.finite(at))) {
      return(NULL)
    }
    slope <- at[-1L]
    step <- if (!is.null(factor)) factor$solve(slope)
    decrement <- sum(step * slope)
    # The last factor serves for as long as it converges fast, but the result needs that of the mode itself.
    if (is.null(factor) || !isTRUE(decrement < previous / 1000) || has_settled(decrement, previous, length(random))) {
      factor <- factorise(point)
      if (is.null(factor)) {
        return(NULL)
      }
      step <- factor$solve(slope)
      decrement <- sum(step * slope)
      if (has_settled(decrement, previous, length(random))) {
        return(if (!factor$is_shifted) list(point = point, joint = at[[1L]], slope = slope, factor = factor))
      }
    }
    moved <- backtrack(point, random, step, at[[1L]], decrement, joint)
    point <- moved$point
    at <- moved$at %||% NaN
    previous <- decrement
  }
  NULL
}

# Rounding may keep the decrement from getting tiny. Then it is small, and has stopped falling.
has_settled <- function(decrement, previous, count) {
  isTRUE(decrement < 1e-21 * count || (decrement < 1e-11 * count && decrement > previous / 2))
}

backtrack <- function(point, random, step, value, decrement, joint) {
  rounding <- 1e-11 * (1 + abs(value))
  for (fraction in 2^-(0:60)) {
    trial <- replace(point, random, point[random] - fraction * step)
    at <- joint(trial)
    if (all(is.finite(at)) && isTRUE(at[[1L]] <= value - 1e-4 * fraction * decrement + rounding)) {
      return(list(point = trial, at = at))
    }
  }
  NULL
}

# Central differences of an exact gradient. A step that is not small beside its parameter's error is taken again.
differenced_hessian <- function(gradient, theta, which = seq_along(theta)) {
  column <- function(i, step) {
    ahead <- gradient(replace(theta, i, theta[[i]] + step))
    behind <- gradient(replace(theta, i, theta[[i]] - step))
    (ahead - behind)[which] / (2 * step)
  }
  hessian <- vapply(seq_along(which), function(k) {
    step <- 1e-4 * max(abs(theta[[which[[k]]]]), 1)
    for (attempt in 1:4) {
      found <- column(which[[k]], step)
      in_errors <- step * sqrt(abs(found[[k]]))
      if (isTRUE(in_errors < 0.1 && step < 1e-3 * abs(theta[[which[[k]]]])) || isTRUE(in_errors < 3e-3)) {
        break
      }
      step <- step * if (is.finite(in_errors)) max(1e-3 / in_errors, 1e-4) else 1e-2
    }
    unname(found)
  }, numeric(length(which)))
  hessian <- matrix(hessian, length(which))
  (hessian + t(hessian)) / 2
}
