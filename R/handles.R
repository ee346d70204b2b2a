# A handle is reticulate's reference to a Python object under a class of ours. So reticulate's functions accept it,
# R's collector frees the object, and a forked child has its own copy. It is an environment, or a function if the
# object can be called. Every handle passes through `live_handle()` on its way to Python.

new_handle <- function(reference, classes, is_callable) {
  reference <- reference_of(reference)
  record_when_saved(reference)
  class(reference) <- classes
  if (is_callable) callable_handle(reference) else reference
}

# The environment, which functions and reticulate's exceptions wrap.
reference_of <- function(x) attr(x, "py_object") %||% x

callable_handle <- function(reference) {
  force(reference)
  handle <- function(...) {
    result <- ask("call", list(reference, ...), sys.call())
    if (is.null(result)) invisible() else result
  }
  structure(handle, py_object = reference, class = oldClass(reference))
}

live_handle <- function(x) {
  obstacle <- if (py_is_null_xptr(x)) revive(x)
  if (is.null(obstacle)) x else refusal("it is a handle that was saved and read back, but ", obstacle, ".")
}

is_dead <- function(x) !inherits(x, "rtensor_root") && py_is_null_xptr(x) && !is.null(revive(x))

#' The TensorFlow 1.x namespace
#'
#' `tf$name` is what Python calls `tf.name`. The first use starts Python.
#'
#' Numbers, strings, arrays, lists and functions are converted on the way in and out; see
#' `vignette("basic-operations", "rtensor")`. Any other Python object comes back as a handle, whose attributes and
#' methods `$` reaches. Axes and indices given to these functions count from 0.
#'
#' Sessions, graphs and tensors can be saved with [saveRDS()], and work in a forked child. A save that would lose values
#' fails, with an error of class `SaveError`.
#'
#' A failure is an R error whose classes are the names of the Python exception's classes, such as
#' `InvalidArgumentError` and `OpError`, followed by `rtensor_error`. [reticulate::py_last_error()] has it too.
#'
#' @format A handle to the engine's top-level module.
#' @examplesIf rtensor_available()
#' x <- tf$placeholder(tf$float32, name = "x")
#' sess <- tf$Session()
#' sess$run(2 * x, dict(x = 21))
#' tryCatch(sess$run(2 * x), InvalidArgumentError = conditionMessage)
#' sess$close()
#' @export
tf <- structure(new.env(parent = emptyenv()), class = c("rtensor_root", "rtensor_handle", "python.builtin.object"))

#' @export
`$.rtensor_handle` <- function(x, name) {
  kept_member(x, name) %||% fetch_member(x, name, generic_call("$"))
}

# Methods and the contents of modules are kept, so that `sess$run(...)` in a loop is one call to Python, not two.
kept_member <- function(x, name) .Call(C_unsaved_value, attr(x, "members"))[[name]]

fetch_member <- function(x, name, call) {
  answer <- ask("member", list(x, name), call)
  if (answer[[2L]] && is.environment(x)) {
    members <- .Call(C_unsaved_value, attr(x, "members"))
    members[[name]] <- answer[[1L]]
    attr(x, "members") <- .Call(C_unsaved, x, members)
    assign("record", new_record("member", x, name), reference_of(answer[[1L]]))
  }
  answer[[1L]]
}

#' @export
`$<-.rtensor_handle` <- function(x, name, value) { # nolint: object_name_linter.
  ask("set_member", list(x, name, value), NULL)
  attr(x, "members") <- NULL
  x
}

#' @export
`[[.rtensor_handle` <- function(x, i) {
  call <- generic_call("[[")
  if (is.character(i)) kept_member(x, i) %||% fetch_member(x, i, call) else ask("item", list(x, i), call)
}

#' @export
`[[<-.rtensor_handle` <- function(x, i, value) {
  ask("set_item", list(x, i, value), NULL)
  attr(x, "members") <- NULL
  x
}

#' @export
`[.rtensor_handle` <- function(x, i) ask("item", list(x, i), generic_call("["))

#' @export
`[<-.rtensor_handle` <- `[[<-.rtensor_handle`

#' @export
names.rtensor_handle <- function(x) {
  if (is_dead(x)) character() else ask("names", list(x))
}

#' @exportS3Method utils::.DollarNames
.DollarNames.rtensor_handle <- function(x, pattern = "") {
  public <- grep("^[^_]", names(x), value = TRUE)
  grep(pattern, public, value = TRUE)
}

#' @export
length.rtensor_handle <- function(x) {
  count <- if (is_dead(x)) 1L else ask("length", list(x))
  # To decide whether to simplify its results, sapply() takes their lengths, and cannot bear an NA.
  count %||% if (identical(sys.function(sys.parent(2L)), simplify2array)) 1L else NA_integer_
}

#' @export
format.rtensor_handle <- function(x, ...) {
  if (is_dead(x)) "<rtensor handle with no Python object>" else ask("text", list(x))
}

#' @export
as.character.rtensor_handle <- format.rtensor_handle

#' @export
print.rtensor_handle <- function(x, ...) {
  writeLines(format(x))
  invisible(x)
}

#' @exportS3Method utils::str
str.rtensor_handle <- function(object, ...) writeLines(paste0(" ", format(object)))

#' @export
as.list.rtensor_handle <- function(x, ...) ask("items", list(x), generic_call("as.list"))

#' @export
as.array.rtensor_handle <- function(x, ...) as.array(ask("value", list(x), generic_call("as.array")))

#' @export
as.matrix.rtensor_handle <- function(x, ...) as.matrix(as.array(x))

#' @export
as.double.rtensor_handle <- function(x, ...) as.double(as.array(x))

#' @export
as.integer.rtensor_handle <- function(x, ...) as.integer(as.array(x))

#' @export
as.logical.rtensor_handle <- function(x, ...) as.logical(as.array(x))
