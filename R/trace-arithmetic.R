# Elementwise functions of traced values.

utils::globalVariables(".Generic")

#' @export
Ops.rtensor_traced <- function(e1, e2) {
  if (!missing(e2)) {
    return(traced_operator(.Generic, e1, e2))
  }
  switch(.Generic,
    `+` = e1,
    `-` = record_elementwise("negative", `-`, list(e1)),
    `!` = record_elementwise("!", `!`, list(e1))
  )
}

traced_operator <- function(name, e1, e2) {
  result <- traced_call(name, e1, e2)
  if (name %in% c("*", "/") && is_sparse(e1) || name == "*" && is_sparse(e2)) {
    result[cells(if (is_sparse(e1)) e1 else e2) == 0] <- 0
  }
  result
}

#' @export
chooseOpsMethod.rtensor_traced <- function(x, y, mx, my, cl, reverse) TRUE

#' @export
Math.rtensor_traced <- function(x, ...) {
  switch(.Generic,
    log = if (...length() == 0L) traced_call("log", x) else log(x) / log(..1),
    round = traced_call("round", x, c(..., 0)[[1L]]),
    # A distance of 0 has the derivative 0, not 0 * Inf.
    sqrt = if (is_selection(x) || length(x) > 1L && 0 %in% value_of(x)) x^0.5 else traced_call("sqrt", x),
    cumsum = record("cumsum", cumsum(value_of(x)), list(cells(x))),
    cumprod = running(`*`, x),
    cummax = running(traced_pmax, x),
    cummin = running(traced_pmin, x),
    signif = untraceable("It has no useful derivative. Round the results of the fit instead."),
    traced_call(.Generic, x)
  )
}

traced_call <- function(name, ...) record_elementwise(name, baseenv()[[name]], list(...))

#' @export
is.nan.rtensor_traced <- function(x) traced_call("is.nan", x)

#' @export
is.finite.rtensor_traced <- function(x) traced_call("is.finite", x)

#' @export
is.infinite.rtensor_traced <- function(x) traced_call("is.infinite", x)

#' @export
as.integer.rtensor_traced <- function(x, ...) trunc(as.double(x))

#' @export
as.logical.rtensor_traced <- function(x, ...) as.double(x) != 0

# The running results of an associative function, in log2(n) vector steps and with no division.
running <- function(combine, x) {
  x <- c(x)
  reach <- 1L
  while (reach < length(x)) {
    later <- seq(reach + 1L, length(x))
    x[later] <- combine(x[later], x[later - reach])
    reach <- 2L * reach
  }
  x
}

parallel_extreme <- function(name) {
  original <- baseenv()[[name]]
  function(..., na.rm = FALSE) { # nolint: object_name_linter.
    of_two <- function(x, y) original(x, y, na.rm = na.rm)
    Reduce(function(x, y) record_elementwise(name, of_two, list(x, y), na.rm), list(...))
  }
}

traced_pmax <- parallel_extreme("pmax")
traced_pmin <- parallel_extreme("pmin")

traced_ifelse <- function(test, yes, no) {
  if (!is_traced(test)) {
    return(from_cells(ifelse(test, to_cells(yes), to_cells(no))))
  }
  first_own <- length(tracing$steps) + 1L
  choose_by(test, yes, no, first_own)
}

choose_by <- function(test, yes, no, first_own) {
  branch <- function(x, is_yes) {
    x <- rep_len(cells(x), length(test))
    from_cells(masked(x, as.vector(cells(test)), is_yes, first_own))
  }
  record_elementwise("ifelse", ifelse, list(test, branch(yes, TRUE), branch(no, FALSE)))
}

# A branch of ifelse() may be undefined where it is not taken, and its gradient would then be 0 * NaN. So its
# elementwise steps are recorded again, on inputs that pass no gradient there. Those are the steps from `first_own` on,
# which were written in the call, and a few before them.
masked <- function(x, test, is_yes, first_own) {
  copies <- utils::hashtab()
  copy <- function(x, reach) {
    if (!is.complex(x) || !any(Im(x) > 0, na.rm = TRUE)) {
      return(x)
    }
    utils::gethash(copies, x) %||% utils::sethash(copies, x, cells(new_copy(x, reach)))
  }
  new_copy <- function(x, reach) {
    maker <- elementwise_maker(x)
    if (is.null(maker) || maker < first_own && reach == 0L) {
      return(record("mask", Re(x), list(x, test), is_yes, is_elementwise = TRUE))
    }
    step <- tracing$steps[[maker]]
    positions <- Im(x) - tracing$first_ids[[maker]] + 1
    operands <- lapply(step$operands, function(operand) {
      copy(as.vector(operand)[pmin(positions, length(operand))], reach - (maker < first_own))
    })
    record(step$name, Re(x), operands, step$settings, is_elementwise = TRUE)
  }
  if (is.null(elementwise_maker(x))) x else copy(x, 4L)
}

# The position of the elementwise step that made all these cells, if there is one.
elementwise_maker <- function(x) {
  if (anyNA(Im(x))) {
    return(NULL)
  }
  makers <- findInterval(range(Im(x)), tracing$first_ids)
  if (makers[[1L]] > 0L && makers[[1L]] == makers[[2L]] && tracing$steps[[makers[[1L]]]]$is_elementwise) makers[[1L]]
}

traced_lchoose <- function(n, k) {
  if (is_traced(k)) {
    untraceable("R rounds `k`, so it has no derivative. Write lgamma(n + 1) - lgamma(k + 1) - lgamma(n - k + 1).")
  }
  traced_call("lchoose", n, round(k))
}

# A polynomial in `n`, which may be negative.
traced_choose <- function(n, k) {
  if (is_traced(k) || max(k) > 30) {
    return(exp(traced_lchoose(n, k)))
  }
  k <- round(k)
  factors <- lapply(seq_len(max(k, 0)), function(j) 1 + (k >= j) * ((n - j + 1) / j - 1))
  Reduce(`*`, factors, (k >= 0) + 0 * n)
}

traced_bessel_i <- function(x, nu, expon.scaled = FALSE) { # nolint: object_name_linter.
  if (is_traced(nu) || length(nu) != 1L || !nu %in% 0:1) {
    untraceable("Only the orders 0 and 1 can be traced. Write the others by their recurrence or series.")
  }
  scaled <- record_elementwise("besselI", function(x) besselI(x, nu, TRUE), list(x), nu)
  if (expon.scaled) scaled else scaled * exp(x)
}

# The trapezoid rule on the integral of exp(-x * (cosh(t) - 1)) * cosh(nu * t), up to where that has vanished.
traced_bessel_k <- function(x, nu, expon.scaled = FALSE) { # nolint: object_name_linter.
  reach <- 1
  for (i in 1:3) {
    reach <- 2 * asinh(sqrt((40 + sqrt(nu^2 + 1) * reach) / (2 * x)))
  }
  at <- as.double(reach) * rep((1:100 - 0.5) / 100, each = length(reach))
  decay <- 2 * as.double(x + 0 * nu) * sinh(at / 2)^2
  growth <- as.double(nu + 0 * x) * at
  scaled <- reach / 200 * traceable(rowSums)(on_cells(matrix)(exp(growth - decay) + exp(-growth - decay), ncol = 100L))
  if (expon.scaled) scaled else scaled * exp(-x)
}

decides <- function(...) untraceable("Its answer depends on a parameter. ", branch_advice)

traced_is_true <- function(x) length(x) == 1L && value_of(x) %in% 0:1 && decides()

traced_identical <- function(x, y, ...) length(x) == length(y) && !is.character(y) && decides()

arithmetic_overloads <- function() {
  # Matrix's S4 methods would be chosen before ours.
  operators <- if (isNamespaceLoaded("Matrix")) c("+", "-", "*", "/")
  c(
    sapply(operators, simplify = FALSE, function(name) {
      function(e1, e2) if (missing(e2)) baseenv()[[name]](e1) else traced_operator(name, e1, e2)
    }),
    list(
      pmax = traced_pmax, pmax.int = traced_pmax, pmin = traced_pmin, pmin.int = traced_pmin,
      log = function(x, base) if (missing(base)) log(x) else log(x) / log(base),
      logb = function(x, base = exp(1)) log(x) / log(base),
      atan2 = function(y, x) traced_call("atan2", y, x),
      lbeta = function(a, b) traced_call("lbeta", a, b),
      beta = function(a, b) exp(traced_call("lbeta", a, b)),
      psigamma = function(x, deriv = 0L) traced_call("psigamma", x, deriv),
      isTRUE = traced_is_true, isFALSE = traced_is_true, identical = traced_identical, all.equal = decides,
      lchoose = traced_lchoose, choose = traced_choose, besselI = traced_bessel_i, besselK = traced_bessel_k
    )
  )
}
