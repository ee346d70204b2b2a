#' Run code in a context
#'
#' `with(context %as% name, code)` is Python's `with context as name:`. The code runs in the caller's frame, and the
#' context is left however the code ends.
#'
#' @param data A context, such as `tf$Session()` or `tf$name_scope("layer")`, with or without `%as% name`.
#' @param expr The code.
#' @param as Another way to give the name.
#' @param ... Not used.
#' @return The value of `expr`.
#' @examplesIf rtensor_available()
#' with(tf$Session() %as% sess, sess$run(tf$constant(2) + 3))
#' @export
with.rtensor_handle <- function(data, expr, as = NULL, ...) {
  chkDots(...)
  call <- generic_call("with")
  name <- if (missing(as)) attr(data, "as") else as.character(substitute(as))
  frame <- attr(data, "as_envir") %||% parent.frame()
  attr(data, "as") <- attr(data, "as_envir") <- NULL # `%as%` marked the handle itself, which may be entered again

  entered <- fetch_member(data, "__enter__", call)()
  is_open <- TRUE
  failure <- NULL
  leave <- function(failure) {
    is_open <<- FALSE
    ask("exit", list(data, failure), call)
  }
  on.exit(if (is_open) leave(failure))
  if (!is.null(name)) {
    assign(name, entered, envir = frame)
  }
  # Only the engine's errors are caught, because a context may swallow one. R's own keep their traceback.
  tryCatch(
    withCallingHandlers(expr, error = function(error) failure <<- conditionMessage(error)),
    rtensor_error = function(error) if (leave(error$exception %||% failure)) invisible() else stop(error)
  )
}
