#' Stand in for the tensorflow package
#'
#' After this call, `library(tensorflow)`, `tensorflow::tf`, `installed.packages()` and
#' `reticulate::import("tensorflow")` all find rtensor, in this R process and in those that it starts. The stand-in
#' lives in the session's temporary folder, unless [install_as_tensorflow()] has installed one. An installed TensorFlow
#' is hidden, and not changed.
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
  if (isNamespaceLoaded("tensorflow") && !"rtensor" %in% names(getNamespaceImports("tensorflow"))) {
    stop_rtensor("The real tensorflow package is loaded. Restart R, and call use_as_tensorflow() before it loads.")
  }
  found <- find.package("tensorflow", quiet = TRUE)
  if (length(found) == 1L && is_stand_in(found)) {
    library <- dirname(found)
    libraries <- union(.libPaths(), library)
  } else {
    library <- file.path(tempdir(), "rtensor-drop-in")
    libraries <- c(library, .libPaths())
    install_stand_in(library)
  }
  .libPaths(libraries)
  do.call(Sys.setenv, as.list(drop_in_variables()))
  if (reticulate::py_available(initialize = FALSE)) {
    tf$use_as_tensorflow()
  }
  invisible(library)
}

#' Install rtensor as the tensorflow package
#'
#' Installs a small package named tensorflow that leads to rtensor. Packages that depend on tensorflow can then be
#' installed and loaded as usual, in any later session. Loading it calls [use_as_tensorflow()].
#'
#' It refuses to replace the real tensorflow package. Call it again after upgrading rtensor, and undo it with
#' `remove.packages("tensorflow")`.
#'
#' @param library The library to install into.
#' @return `library`, invisibly.
#' @examples
#' install_as_tensorflow(tempfile())
#' @export
install_as_tensorflow <- function(library = .libPaths()[[1L]]) {
  if (!is.character(library) || length(library) != 1L || is.na(library)) {
    stop_rtensor("`library` must be the path of one folder.", class = "TypeError")
  }
  if (startsWith(basename(library), "rtensor-drop-in")) {
    stop_rtensor("This session's first library is temporary. Restart R, and do not call use_as_tensorflow() first.")
  }
  installed <- file.path(library, "tensorflow")
  if (file.exists(installed) && !is_stand_in(installed)) {
    stop_rtensor("The real tensorflow package is in ", library, ". Remove it, or name another library.")
  }
  install_stand_in(library, code = ".onLoad <- function(...) use_as_tensorflow()")
  invisible(library)
}

stand_in_title <- "Stand-in That Leads to 'rtensor'"

is_stand_in <- function(folder) {
  description <- file.path(folder, "DESCRIPTION")
  file.exists(description) && read.dcf(description, "Title")[[1L]] %in% stand_in_title
}

is_drop_in <- function() nzchar(Sys.getenv("RTENSOR_DROP_IN"))

# The classes of an object that reticulate hands to R. The tensorflow package had methods for its tensors too.
drop_in_classes <- function(classes) {
  if (classes[[1L]] == "rtensor._dropin.views.View") {
    c("rtensor_module", classes)
  } else if (any(classes == "rtensor._engine.core.tensor.TensorLike") && is_drop_in()) {
    c("tensorflow.tensor", "rtensor_handle", classes)
  } else if (any(startsWith(classes, "rtensor.keras.")) && is_drop_in()) {
    with_keras_classes(classes)
  } else {
    classes
  }
}

# The keras package has methods for Keras's own names of these classes.
with_keras_classes <- function(classes) {
  key <- paste(classes, collapse = " ")
  bridge$keras_classes[[key]] %||% (bridge$keras_classes[key] <- list(ask("keras_classes", list(classes))))[[1L]]
}

# What reticulate::import("tensorflow") gives passes everything on to `tf`, and its submodules to their handles.
module_handle <- function(x) .subset2(x, "handle") %||% assign("handle", import(module_name(x)), x)

module_name <- function(x) .subset2(x, "name") %||% assign("name", py_to_r(py_get_attr(x, "__name__")), x)

# These stay reticulate's, since the keras package builds on its conversions and its wrappers of callable objects.
is_keras_module <- function(x) grepl("^(tensorflow[.]python[.])?keras($|[.])", module_name(x))

#' @export
`$.rtensor_module` <- function(x, name) {
  if (isFALSE(.subset2(x, "convert")) || is_keras_module(x)) NextMethod() else module_handle(x)[[name]]
}

#' @export
`[[.rtensor_module` <- `$.rtensor_module`

#' @export
`$<-.rtensor_module` <- function(x, name, value) { # nolint: object_name_linter.
  if (is_keras_module(x)) {
    return(NextMethod())
  }
  `$<-.rtensor_handle`(module_handle(x), name, value)
  x
}

#' @export
`[[<-.rtensor_module` <- `$<-.rtensor_module`

# A package named tensorflow that exports what this one does.
install_stand_in <- function(library, code = NULL) {
  source <- file.path(tempfile("rtensor-"), "tensorflow")
  on.exit(unlink(dirname(source), recursive = TRUE))
  for (folder in c(source, library)) dir.create(folder, recursive = TRUE, showWarnings = FALSE)
  description <- list(
    Package = "tensorflow", Version = "1.14.0", Title = stand_in_title, Imports = "rtensor",
    Description = "Exports the contents of 'rtensor'.", License = "Apache License (== 2.0)",
    Author = "The rtensor authors", Maintainer = utils::maintainer("rtensor")
  )
  write.dcf(description, file.path(source, "DESCRIPTION"))
  exports <- sprintf('export("%s")', getNamespaceExports("rtensor"))
  writeLines(c("import(rtensor)", exports), file.path(source, "NAMESPACE"))
  if (!is.null(code)) {
    dir.create(file.path(source, "R"))
    writeLines(code, file.path(source, "R", "load.R"))
  }
  arguments <- c("--vanilla", "CMD", "INSTALL", "--no-test-load", "--no-docs", "-l", shQuote(library), shQuote(source))
  before <- Sys.getenv("R_LIBS", NA) # on Windows, system2() cannot set a variable
  on.exit(if (is.na(before)) Sys.unsetenv("R_LIBS") else Sys.setenv(R_LIBS = before), add = TRUE)
  Sys.setenv(R_LIBS = drop_in_variables()[["R_LIBS"]])
  log <- suppressWarnings(system2(file.path(R.home("bin"), "R"), arguments, TRUE, TRUE))
  if (!is.null(attr(log, "status"))) {
    stop_rtensor("Cannot install the stand-in for tensorflow:\n", paste(log, collapse = "\n"), call = NULL)
  }
}

# The environment variables through which other processes, and a Python that has yet to start, find the stand-in.
drop_in_variables <- function() {
  joined <- function(...) paste(unique(unlist(strsplit(c(...), .Platform$path.sep))), collapse = .Platform$path.sep)
  stand_ins <- file.path(engine_folder(), "rtensor", "_dropin", "stand_in")
  c(
    RTENSOR_DROP_IN = "1",
    R_LIBS = joined(.libPaths(), dirname(getNamespaceInfo("rtensor", "path"))),
    PYTHONPATH = joined(stand_ins, Sys.getenv("PYTHONPATH")),
    PATH = joined(file.path(stand_ins, "bin"), Sys.getenv("PATH")),
    RETICULATE_PYTHON = if (reticulate::py_available(initialize = FALSE)) reticulate::py_exe()
  )
}
