# Tracing an R function of a named list into a graph.
#
# The function runs once on traced values (`trace-values.R`), in a scope where R's functions accept them
# (`trace-scope.R`). They write each step on a tape (`trace-tape.R`), of which `rtensor/_rbridge/tracing/` makes ops.

# The result of `f` as a float64 vector, in the order of `unlist()`. `parameters` is a list of float64 vectors, which
# stand for `unlist(start)` when joined, and can be fed. With `may_loop`, a long recursion becomes a loop, which
# compiles sooner but hides the Hessian's sparsity.
trace_function <- function(f, start, parameters, call = sys.call(-1L), may_loop = FALSE) {
  check_start(start, call)
  flat <- as.double(unlist(start))
  expected <- list(plain_result(f(with_numbers(start, flat)), call))
  recording <- record_function(f, start, flat, call)

  # A parameter that escaped the trace would be a constant, and right at the start. So a point nearby is checked too.
  nearby <- flat + 1e-3 * (abs(flat) + 0.01) * (1.5 + sin(seq_along(flat)))
  expected[[2L]] <- tryCatch(
    suppressWarnings(plain_result(f(with_numbers(start, nearby)), call)),
    error = function(error) NA * expected[[1L]]
  )
  for (is_literal in c(FALSE, TRUE)) {
    result <- ask("trace", c(list(parameters), recording, is_literal = is_literal, may_loop = may_loop), call)
    traced <- ask("traced_values", list(result, parameters, list(array(flat), array(nearby))), call)
    are_right <- mapply(agrees, traced, expected)
    if (all(are_right)) {
      return(result)
    }
  }
  wrong <- which.min(are_right)
  stop_rtensor(
    "The traced function gives ", toString(signif(traced[[wrong]], 10L), 60L), c(" at", " near")[[wrong]],
    " the start, but the function itself gives ", toString(signif(expected[[wrong]], 10L), 60L), ".\n",
    if (any(is.nan(traced[[wrong]]) & is.finite(expected[[wrong]]))) nan_advice else state_advice,
    class = "TraceError", call = call
  )
}

nan_advice <- paste(
  "A NaN that depends on a parameter cannot be dropped where the length matters. Replace it with ifelse(),",
  "or write sum(), mean() or median() with `na.rm = TRUE`."
)

state_advice <- paste(
  "It must depend on its argument and on fixed data alone. Draw random numbers outside it, and keep no state",
  "between calls."
)

check_start <- function(start, call) {
  labels <- names(start)
  if (!is.list(start) || is.null(labels) || !all(nzchar(labels)) || anyDuplicated(labels)) {
    stop_rtensor("The starting values must be a list with a different name for each parameter.", call = call)
  }
  is_usable <- function(x) if (is.list(x)) all(vapply(x, is_usable, NA)) else is.numeric(x) && all(is.finite(x))
  for (label in labels[!vapply(start, is_usable, NA)]) {
    stop_rtensor("The starting value of `", label, "` must hold only finite numbers.", call = call)
  }
  if (length(unlist(start)) == 0L) {
    stop_rtensor("The starting values hold no numbers.", call = call)
  }
}

# `start`, with the elements of `flat` in place of its own.
with_numbers <- function(start, flat) {
  used <- 0L
  rapply(start, how = "replace", function(x) {
    x[] <- flat[used + seq_along(x)]
    used <<- used + length(x)
    x
  })
}

plain_result <- function(result, call) {
  numbers <- unlist(dense(result), use.names = FALSE)
  if (!is.numeric(numbers) && !is.logical(numbers)) {
    stop_rtensor("The function must return numbers, but it returned ", class(result)[[1L]], ".", call = call)
  }
  as.double(numbers)
}

# Where R has overflowed, the graph may have a number.
agrees <- function(traced, expected) {
  is_near <- abs(traced - expected) <= 1e-7 * (1 + abs(expected))
  length(traced) == length(expected) && isTRUE(all(is_near | !is.finite(expected)))
}

record_function <- function(f, start, flat, call) {
  outer_trace <- as.list(tracing)
  jit_level <- compiler::enableJIT(0L) # each function is a fresh copy, which would take longer to compile than to run
  on.exit({
    compiler::enableJIT(jit_level)
    rm(list = names(tracing), envir = tracing)
    list2env(outer_trace, tracing)
  })
  attempt <- function(is_na_plain) {
    start_tape()
    start_scopes()
    tracing$is_na_plain <- is_na_plain
    tracing$has_traced_na <- FALSE
    parameters <- from_cells(with_numbers(start, cells(record("parameters", flat, list()))))
    withCallingHandlers(
      suppressWarnings(to_cells(traceable(f)(parameters))),
      error = function(error) stop_rtensor(explain_failure(error), class = "TraceError", call = call)
    )
  }
  result <- tryCatch(attempt(FALSE), TraceError = function(error) {
    if (tracing$has_traced_na) attempt(TRUE) else stop(error)
  })
  finish_tape(unlist(result, use.names = FALSE))
}

branch_advice <- "Write ifelse(), pmin(), pmax(), `&` or `|`. Or drop the check: an undefined model gives NaN."

# The function ran on plain numbers, so whatever fails now is something that cannot be traced.
explain_failure <- function(error) {
  failed <- conditionCall(error)
  culprit <- if (is_written_by_user(failed)) failed else last_user_call() %||% failed
  advice <- if (inherits(error, "rtensor_untraceable")) {
    conditionMessage(error)
  } else if (head_name(culprit) %in% c("if", "while", "&&", "||", "stopifnot")) {
    paste("Its condition depends on a parameter.", branch_advice)
  } else if (head_name(culprit) %in% c("[", "[[", "[.rtensor_traced", "[<-", "[[<-")) {
    "An index depends on a parameter. Write ifelse(), or multiply by the comparison."
  } else if (head_name(culprit) %in% c("integrate", "uniroot", "optimize", "optimise", "optim", "nlminb")) {
    "Its steps depend on the parameters. Write a fixed quadrature rule, or a fixed number of Newton's steps."
  } else {
    paste0(
      "R says: ", conditionMessage(error), "\n",
      "Write it with the functions that ?tracing lists, or compute it from the data beforehand."
    )
  }
  paste0("Cannot trace `", toString(trimws(deparse(as_written(culprit), 500L)[[1L]]), 100L), "`.\n", advice)
}

is_users <- function(frame) isTRUE(attr(scope_above(frame), "is_users"))

# A primitive such as `if` leaves no call on the stack, so it is looked for in the user's code.
is_written_by_user <- function(call) {
  contains <- function(code) identical(code, call) || any(vapply(Filter(is.call, as.list(code)), contains, NA))
  is.call(call) && any(vapply(Filter(is.call, tracing$users_code), contains, NA))
}

# The innermost call on the stack that the user's own code made.
last_user_call <- function() {
  calls <- sys.calls()[sys.parents() %in% which(vapply(sys.frames(), is_users, NA))]
  Find(function(call) !is.function(call[[1L]]) && head_name(call) != ".handleSimpleError", calls, right = TRUE)
}

untraceable <- function(...) stop_rtensor(..., class = "rtensor_untraceable", call = NULL)

#' What a traced function may contain
#'
#' [as_objective()] and [delta_method()] run an R function once, on values that stand for the parameters, and make a
#' graph of what it does. The function may call your other functions, and those of packages that are written in R.
#' Nothing on the search path is masked.
#'
#' Everything means what it does in R: counting from 1, negative, logical, factor and matrix indices, recycling, names,
#' column order, `drop`, `NA` and `na.rm`. Whatever depends on the data alone is ordinary R, and is computed once.
#'
#' @section Functions that take parameters:
#' * **Arithmetic**: the operators, comparisons and the `Math` group except `signif`; `atan2`, `beta`, `lbeta`,
#'   `choose`, `lchoose`, `factorial`, `psigamma`, `besselK`, and `besselI` of order 0 or 1.
#' * **Choices**: `ifelse`, `pmin`, `pmax`, `x[x < 0] <- 0`, `is.finite`. A branch of `ifelse` may be undefined where it
#'   is not taken.
#' * **Positions**: `order`, `rank` (ties `"average"`, `"first"` or `"last"`), `which.max` and `which.min`; `x[i]` for
#'   such positions `i`, and `x[i] <- value` for one. The names of `x[i]` and of `which.max(x)` cannot be read.
#' * **Selections**: `x[test]`, where `test` is a comparison as long as `x`. It may go through elementwise functions,
#'   with single numbers or selections by the same test, and must end in `sum`, `mean`, `prod`, `min`, `max`, `any`,
#'   `all` or `x[test] <- `. So `mean(log(x[x > a] - a))` can be traced.
#' * **Distributions**: the `d` and `p` functions of `beta`, `binom`, `cauchy`, `chisq`, `exp`, `f`, `gamma`, `geom`,
#'   `lnorm`, `logis`, `nbinom`, `norm`, `pois`, `t`, `unif` and `weibull`, without `ncp`; `dmultinom`; the `q`
#'   functions of `cauchy`, `exp`, `lnorm`, `logis`, `norm`, `unif` and `weibull`; the links of a [family].
#' * **Shapes**: `[`, `[[` and assignment to them; `c`, `cbind`, `rbind`, `rep`, `matrix`, `array`, `t`, `aperm`,
#'   `diag`, `rev`, `head`, `tail`, `split`, `unlist`, `toeplitz`, `embed`, `data.frame`, `seq` with `length.out`.
#' * **Summaries**: the `Summary` group, `mean`, `weighted.mean`, `var`, `sd`, `cov`, `cor`, `median`, `quantile`,
#'   `sort`, `diff`, `scale`, `dist`, row and column sums and means, `rowsum`, `filter`, and `approx` in `y`.
#' * **Loops**: `for`, `while`, `lapply` and its family, `apply`, `tapply`, `ave`, `aggregate`, `outer`, `sweep`,
#'   `Reduce`, `Map`, `do.call`, `with`, `eval`.
#' * **Matrices**: `%*%`, `crossprod`, `tcrossprod`, `kronecker`, `solve`, `qr.solve`, `chol`, `chol2inv`, `backsolve`,
#'   `forwardsolve`, `det`, `determinant`, `norm`, `mahalanobis`, `cov2cor`, `eigen` of a symmetric matrix, `svd(x)$d`
#'   and `Matrix::expm`. Matrices of the Matrix package serve as data.
#'
#' @section What cannot be traced:
#' Each of these is an error of class `TraceError`, which names the call.
#'
#' | if it depends on a parameter | write |
#' | --- | --- |
#' | the condition of `if`, `while`, `&&` or `stopifnot` | `ifelse`, `pmin`, `pmax`, `&`; an undefined model gives NaN |
#' | any other index, or a length | `ifelse`, or a product with the comparison |
#' | `integrate`, `uniroot`, `optim` | a fixed rule, or a fixed number of steps |
#' | other compiled code, or complex numbers | the formula in R |
#'
#' The graph must give the function's own result at the start and at a point near it. So draw random numbers outside the
#' function. The handlers of `try` and `tryCatch` are left out of the graph, and the start must not need them.
#'
#' `na.rm = TRUE`, `sort` and `na.omit` drop a NaN that the parameters cause. What is left may be used as a selection
#' is, and after `sort` also reversed and indexed by positive numbers. Where such a NaN would change any other index, a
#' length or an `if`, as in `diff(sort(x))`, the graph and its gradient give NaN.
#'
#' @section Speed:
#' The independent steps of a loop become vector operations. A long recursion whose turns are alike, such as a filter,
#' becomes a compiled loop. Any other recursion, and each one in a model with random effects, is written out, which
#' takes about a second for each thousand operations.
#'
#' A sparse matrix that depends on a parameter is dense during the trace, and in `solve`, `chol` and `determinant`. So
#' write `tau * (Q %*% u)` for a large `Q`.
#'
#' @examplesIf rtensor_available()
#' huber <- function(r) ifelse(abs(r) < 2, r^2 / 2, 2 * abs(r) - 2)
#' loss <- function(p) with(stackloss, sum(huber(stack.loss - cbind(1, Air.Flow, Water.Temp) %*% p$beta)))
#' objective <- as_objective(loss, list(beta = c(0, 0, 0)))
#' nlminb(objective$par, objective$fn, objective$gr)$par
#'
#' try(as_objective(function(p) if (p$x > 0) p$x else 0, list(x = 1)))
#' @name tracing
NULL
