# The one call into Python. `rtensor/_rbridge/` is its other side.

bridge <- new.env(parent = emptyenv())

.onLoad <- function(libname, pkgname) {
  reticulate::py_require(python_needs$packages, python_version = python_needs$version)
}

# Ask the engine to do `verb` with a list of R values. `call` is the user's call, which errors will show.
ask <- function(verb, arguments, call = sys.call(-1L)) {
  wires <- write_each(arguments)
  door <- bridge$door %||% open_door()
  read_result(py_to_r(py_call(door, verb, wires, as.list(names(arguments)))), call)
}

open_door <- function() {
  module <- tryCatch(import_bridge(), error = function(error) {
    stop_rtensor(
      "rtensor cannot start its engine: ", conditionMessage(error), "\n",
      "It needs Python ", python_needs$version, " with ", toString(python_needs$packages), ". ",
      "Set RETICULATE_PYTHON to such a Python and restart R, or unset it to let reticulate install one.",
      call = NULL
    )
  })
  module$connect(locate_caller)
  bridge$door <- py_get_attr(module, "enter")
}

import_bridge <- function() {
  put_on_python_path(engine_folder())
  reticulate::import("rtensor._rbridge")
}

put_on_python_path <- function(folder) {
  reticulate::import("sys", convert = FALSE)$path$insert(0L, folder)
}

# The engine calls this when it makes an op. It gives the user's file and line, or else the call as text.
locate_caller <- function() {
  depth <- Position(function(n) identical(sys.function(n), ask), seq_len(sys.nframe()), right = TRUE)
  for (call in rev(sys.calls()[seq_len(depth)])) {
    srcref <- attr(call, "srcref")
    file <- attr(srcref, "srcfile")$filename
    if (length(file) == 1L && file.exists(file)) {
      return(list(file, srcref[[1L]]))
    }
  }
  list(call_text(sys.frame(depth)$call), NULL)
}

call_text <- function(call) {
  if (is.function(call[[1L]])) {
    call[[1L]] <- quote(FUN) # do.call() puts the function itself here
  }
  lines <- deparse(call, width.cutoff = 80L, nlines = 2L)
  paste0("`", strtrim(lines[[1L]], 120L), if (length(lines) > 1L) "...", "`")
}

# The call of an S3 method, with the name of the generic that the user wrote.
generic_call <- function(generic, call = sys.call(sys.parent())) {
  call[[1L]] <- as.name(generic)
  call
}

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
