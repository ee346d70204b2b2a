#' Stand in for the tensorflow package
#'
#' After this call, `library(tensorflow)`, `tensorflow::tf`, `installed.packages()` and
#' `reticulate::import("tensorflow")` all find rtensor, in this R process and in those that it starts. The stand-in
#' lives in the session's temporary folder. An installed TensorFlow is hidden, and not changed.
#' Expressions with [two-meanings] mean what they did in the tensorflow package.
#'
#' From a shell, `rtensor run script.R` does the same for one script.
#'
#' @return The library that holds the stand-in, invisibly.
#' @examplesIf rtensor_available()
#' use_as_tensorflow()
#' tensorflow_tf <- getExportedValue("tensorflow", "tf")
#' tensorflow_tf$constant(2)
#' @export
use_as_tensorflow <- function() {
  library <- file.path(tempdir(), "rtensor-drop-in")
  if (isNamespaceLoaded("tensorflow") && !"rtensor" %in% names(getNamespaceImports("tensorflow"))) {
    stop_rtensor("The real tensorflow package is loaded. Restart R, and call use_as_tensorflow() before it loads.")
  }
  if (!dir.exists(file.path(library, "tensorflow"))) {
    install_stand_in(library)
    do.call(Sys.setenv, as.list(drop_in_variables(library)))
  }
  Sys.setenv(RTENSOR_DROP_IN = "1") # a variable, so that child processes inherit it
  .libPaths(c(library, .libPaths()))
  if (reticulate::py_available(initialize = FALSE)) {
    tf$use_as_tensorflow()
  }
  invisible(library)
}

is_drop_in <- function() nzchar(Sys.getenv("RTENSOR_DROP_IN"))

# The classes of an object that reticulate hands to R. The tensorflow package had methods for its tensors too.
drop_in_classes <- function(classes) {
  if (classes[[1L]] == "rtensor._dropin.finder._View") {
    c("rtensor_module", classes)
  } else if (any(classes == "rtensor._engine.core.tensor.TensorLike") && is_drop_in()) {
    c("tensorflow.tensor", "rtensor_handle", classes)
  } else {
    classes
  }
}

# What reticulate::import("tensorflow") gives passes everything on to `tf`, and its submodules to their handles.
module_handle <- function(x) {
  .subset2(x, "handle") %||% assign("handle", import(py_to_r(py_get_attr(x, "__name__"))), x)
}

#' @export
`$.rtensor_module` <- function(x, name) {
  if (isFALSE(.subset2(x, "convert"))) NextMethod() else module_handle(x)[[name]]
}

#' @export
`[[.rtensor_module` <- `$.rtensor_module`

#' @export
`$<-.rtensor_module` <- function(x, name, value) { # nolint: object_name_linter.
  `$<-.rtensor_handle`(module_handle(x), name, value)
  x
}

#' @export
`[[<-.rtensor_module` <- `$<-.rtensor_module`

# A package named tensorflow that has no code, and exports what this one does.
install_stand_in <- function(library) {
  source <- file.path(tempfile("rtensor-"), "tensorflow")
  on.exit(unlink(dirname(source), recursive = TRUE))
  for (folder in c(source, library)) dir.create(folder, recursive = TRUE, showWarnings = FALSE)
  description <- list(
    Package = "tensorflow", Version = "1.14.0", Title = "Stand-in That Leads to 'rtensor'",
    Description = "Exports the contents of 'rtensor'.", License = "Apache License (== 2.0)",
    Author = "The rtensor authors", Maintainer = utils::maintainer("rtensor")
  )
  write.dcf(description, file.path(source, "DESCRIPTION"))
  exports <- sprintf('export("%s")', getNamespaceExports("rtensor"))
  writeLines(c("import(rtensor)", exports), file.path(source, "NAMESPACE"))
  arguments <- c("CMD", "INSTALL", "--no-test-load", "--no-docs", "-l", shQuote(library), shQuote(source))
  log <- suppressWarnings(system2(file.path(R.home("bin"), "R"), arguments, stdout = TRUE, stderr = TRUE))
  if (!is.null(attr(log, "status"))) {
    stop_rtensor("Cannot install the stand-in for tensorflow:\n", paste(log, collapse = "\n"), call = NULL)
  }
}

# The environment variables through which other processes, and a Python that has yet to start, find the stand-in.
drop_in_variables <- function(library) {
  joined <- function(...) paste(setdiff(c(...), ""), collapse = .Platform$path.sep)
  c(
    R_LIBS = joined(library, .libPaths(), dirname(getNamespaceInfo("rtensor", "path"))),
    PYTHONPATH = joined(file.path(engine_folder(), "rtensor", "_dropin", "stand_in"), Sys.getenv("PYTHONPATH")),
    RETICULATE_PYTHON = if (reticulate::py_available(initialize = FALSE)) reticulate::py_exe()
  )
}
