# The one call into Python. `rtensor/_rbridge/` is its other side.

#' @useDynLib rtensor, .registration = TRUE, .fixes = "C_"
NULL

bridge <- new.env(parent = emptyenv())

.onLoad <- function(libname, pkgname) {
  declare_needs()
  reticulate::register_class_filter(drop_in_classes)
  note_script()
  makeActiveBinding("pyobj", root_object, tf)
}

# What reticulate's functions, such as py_has_attr(), find behind `tf`. A closure of .onLoad() would be saved with `tf`,
# and with it the path of the library.
root_object <- function() .subset2(ask("module", list("rtensor"), NULL), "pyobj")

# Ask the engine to do `verb` with a list of R values. `call` is the user's call, which errors will show.
ask <- function(verb, arguments, call = sys.call(-1L)) {
  wires <- write_each(arguments)
  door <- bridge$door %||% open_door()
  answer <- py_to_r(py_call(door, verb, wires, as.vector(names(arguments), "list")))
  if (!is.null(bridge$held)) {
    signal_held()
  }
  read_result(answer, call)
}

# The `length` numbers that a method of a `NumericServer` gives for one or two vectors. See `src/numeric_calls.c`.
ask_numbers <- function(server, method, length, x, y = numeric()) {
  answer <- .Call(C_numeric_call, server, method, as.double(x), as.double(y), length)
  if (!is.null(bridge$held)) {
    signal_held()
  }
  if (!is.null(answer)) {
    return(answer)
  }
  if (!py_is_null_xptr(server)) {
    server$raise_failure()
  }
  ask("text", list(server), NULL) # it was read from a file, and any use revives it
  ask_numbers(server, method, length, x, y)
}

open_door <- function() {
  module <- start_engine()
  .Call(C_announce_forks, module$connect(locate_caller, random_bytes))
  .Call(C_connect_numeric_calls, module$numeric_calls$c_functions())
  bridge$door <- py_get_attr(module, "enter")
}

random_bytes <- function(count) as.raw(sample.int(256L, count, replace = TRUE) - 1L)

stop_rtensor <- function(..., class = NULL, call = sys.call(-1L), exception = NULL) {
  stop(errorCondition(paste0(...), exception = exception, class = c(class, "rtensor_error"), call = call))
}

`%||%` <- function(x, default) if (is.null(x)) default else x

#' Can the engine start?
#'
#' Starts Python if it has not started, and loads the engine.
#'
#' @return `TRUE`, or `FALSE` if there is no Python with the packages that the engine needs.
#' @examples
#' rtensor_available()
#' @export
rtensor_available <- function() {
  tryCatch(!is.null(bridge$door %||% open_door()), rtensor_error = function(error) FALSE)
}
