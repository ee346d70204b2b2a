# Tracing an R function of a named list into a graph.
#
# The function runs once on traced values (`trace-values.R`), in a scope where R's functions accept them
# (`trace-scope.R`). They write each step on a tape (`trace-tape.R`), of which `rtensor/_rbridge/tracing/` makes ops.

# The result of `f` as a float64 vector, in the order of `unlist()`. `parameters` is a list of float64 vectors, which
# stand for `unlist(start)` when joined, and can be fed.
trace_function <- function(f, start, parameters, call = sys.call(-1L)) {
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
    result <- ask("trace", c(list(parameters), recording, is_literal = is_literal), call)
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
    "It must depend on its argument and on fixed data alone: draw random numbers outside it, keep no state between ",
    "calls, and catch no errors of the trace with try().",
    class = "TraceError", call = call
  )
}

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
  start_tape()
  start_scopes()
  parameters <- from_cells(with_numbers(start, cells(record("parameters", flat, list()))))
  result <- withCallingHandlers(
    suppressWarnings(traceable(f)(parameters)),
    error = function(error) stop_rtensor(explain_failure(error), class = "TraceError", call = call)
  )
  finish_tape(unlist(to_cells(result), use.names = FALSE))
}

# The function ran on plain numbers, so whatever fails now is something that cannot be traced.
explain_failure <- function(error) {
  failed <- conditionCall(error)
  is_branch <- is.call(failed) && is.name(failed[[1L]]) && as.character(failed[[1L]]) %in% c("if", "while", "&&", "||")
  culprit <- last_user_call(if (is_branch) failed)
  advice <- if (is_branch) {
    "Its condition depends on a parameter. Write ifelse(), pmin() or pmax(), and `&` or `|`, or drop the check."
  } else if (inherits(error, "rtensor_untraceable")) {
    conditionMessage(error)
  } else {
    paste0(
      "It needs plain numbers, and got a value that depends on a parameter (R says: ", conditionMessage(error), "). ",
      "Write it with the functions that ?tracing lists, or compute it from the data beforehand."
    )
  }
  paste0("Cannot trace `", toString(deparse(culprit %||% failed, 500L)[[1L]], 100L), "`.\n", advice)
}

# The innermost call on the stack that the user's own code made. `branch` is an `if` or the like that has failed.
last_user_call <- function(branch) {
  frames <- sys.frames()
  are_users <- vapply(frames, function(frame) isTRUE(attr(scope_above(frame), "is_users")), NA)
  calls <- sys.calls()[sys.parents() %in% which(are_users)]
  is_handler <- function(call) is.function(call[[1L]]) || identical(call[[1L]], quote(.handleSimpleError))
  branch %||% Find(Negate(is_handler), calls, right = TRUE)
}

untraceable <- function(...) stop_rtensor(..., class = "rtensor_untraceable", call = NULL)
