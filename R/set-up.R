#' What is installed
#'
#' These answer the questions that scripts for the tensorflow package ask. `install_tensorflow()` installs nothing,
#' because the engine comes with this package: it checks that the engine starts, and says what to do if it does not.
#'
#' @return `tf_config()` gives a list with `available`, and then either `version`, `version_str`, `location`, `python`
#'   and `python_version`, or `error_message`. `tf_version()` gives the version of TensorFlow whose behaviour this is,
#'   or `NULL` if the engine cannot start. `tf_gpu_configured()` gives `TRUE` or `FALSE`.
#' @examplesIf rtensor_available()
#' tf_config()
#' tf_version() >= "1.14"
#' tf_gpu_configured()
#' install_tensorflow()
#' @export
tf_config <- function() {
  config <- tryCatch(
    list(
      available = TRUE, version = package_version(tf$VERSION)[1L, 1:2], version_str = tf$VERSION,
      location = dirname(tf$`__file__`), python = reticulate::py_exe(), python_version = reticulate::py_version()
    ),
    rtensor_error = function(error) list(available = FALSE, error_message = conditionMessage(error))
  )
  structure(config, class = "rtensor_config")
}

#' @export
print.rtensor_config <- function(x, ...) {
  writeLines(x$error_message %||% c(
    sprintf("rtensor %s, as TensorFlow v%s (%s)", getNamespaceVersion("rtensor"), x$version_str, x$location),
    sprintf("Python v%s (%s)", format(x$python_version), x$python)
  ))
  invisible(x)
}

#' @rdname tf_config
#' @export
tf_version <- function() tf_config()[["version"]]

#' @rdname tf_config
#' @param verbose Whether to print the name of the GPU.
#' @export
tf_gpu_configured <- function(verbose = TRUE) {
  name <- tf$test$gpu_device_name()
  if (isTRUE(verbose)) {
    writeLines(paste("GPU device name:", if (nzchar(name)) name else "none"))
  }
  nzchar(name)
}

#' @rdname tf_config
#' @param ... The choices of what to install and where, none of which apply.
#' @export
install_tensorflow <- function(...) {
  message("There is nothing to install: rtensor stands in for TensorFlow ", tf$VERSION, ".")
  invisible()
}

#' Choose a Python
#'
#' These are reticulate's functions, except when `RETICULATE_PYTHON` is set, as it is under `rtensor run`. That
#' setting wins in reticulate too, but here it is no error that an old script's own Python has gone.
#'
#' @param python,virtualenv,condaenv,conda,required See [reticulate::use_python()].
#' @return `NULL`, invisibly.
#' @examples
#' if (nzchar(Sys.getenv("RETICULATE_PYTHON"))) use_condaenv("r-tensorflow")
#' use_virtualenv("r-tensorflow", required = FALSE)
#' use_python("/usr/local/bin/python3", required = FALSE)
#' @export
use_python <- function(python, required = NULL) unless_chosen(reticulate::use_python(python, required))

#' @rdname use_python
#' @export
use_virtualenv <- function(virtualenv = NULL, required = NULL) {
  unless_chosen(reticulate::use_virtualenv(virtualenv, required))
}

#' @rdname use_python
#' @export
use_condaenv <- function(condaenv = NULL, conda = "auto", required = NULL) {
  unless_chosen(reticulate::use_condaenv(condaenv, conda, required))
}

unless_chosen <- function(choice) {
  chosen <- Sys.getenv("RETICULATE_PYTHON")
  if (nzchar(chosen)) message("Using ", chosen, ", which RETICULATE_PYTHON names.") else force(choice)
  invisible()
}

#' Start afresh with a seed
#'
#' Resets the default graph, and seeds it, R, Python and NumPy. Random ops then give TensorFlow's own numbers for that
#' seed. For a run that merely repeats, [set.seed()] is enough.
#'
#' @param seed A whole number.
#' @param disable_gpu Whether the session is to have no GPU.
#' @param disable_parallel_cpu Whether the session is to use one thread.
#' @param quiet Whether to say nothing.
#' @return A new session, invisibly.
#' @examplesIf rtensor_available()
#' sess <- use_session_with_seed(42)
#' sess$run(tf$random_uniform(2))
#' @export
use_session_with_seed <- function(seed, disable_gpu = TRUE, disable_parallel_cpu = TRUE, quiet = FALSE) {
  check_count(seed, lowest = 0L)
  run_hooks("tensorflow.on_before_use_session", quiet)
  tf$reset_default_graph()
  tf$set_random_seed(seed)
  set.seed(seed)
  for (module in c("random", "numpy.random")) reticulate::import(module)$seed(as.integer(seed))
  config <- tf$ConfigProto(intra_op_parallelism_threads = as.integer(disable_parallel_cpu))
  if (disable_gpu) {
    config$device_count <- dict(list(GPU = 0L))
  }
  if (!quiet) {
    message("Set session seed to ", seed)
  }
  session <- tf$Session(config = config)
  run_hooks("tensorflow.on_use_session", session, quiet)
  invisible(session)
}

# Through these the keras package clears its own state, and takes up the new session.
run_hooks <- function(name, ...) for (hook in getHook(name)) hook(...)

#' Choose graph mode or eager mode
#'
#' `tfe_enable_eager_execution()` makes ops run at once, for the rest of the R session; call it before any op is made.
#' `use_compat("v1")` asks for TensorFlow 1's API, which is what `tf` has already.
#'
#' @param config A `tf$ConfigProto()`.
#' @param device_policy What to do with an input on another device. Eager ops all run on one, so it makes no difference.
#' @return `tfe_enable_eager_execution()` gives `NULL`, and `use_compat()` gives `tf`, both invisibly.
#' @examplesIf rtensor_available()
#' use_compat("v1")
#' # Eager mode is for a whole R session, so this starts another.
#' code <- "library(rtensor); tfe_enable_eager_execution(); as.double(tf$constant(2) * 3)"
#' system2(file.path(R.home("bin"), "Rscript"), c("-e", shQuote(code)))
#' @export
tfe_enable_eager_execution <- function(config = NULL, device_policy = c("explicit", "warn", "silent")) {
  match.arg(device_policy)
  tf$enable_eager_execution(config)
}

#' @rdname tfe_enable_eager_execution
#' @param version `"v1"`.
#' @export
use_compat <- function(version = "v1") {
  match.arg(version)
  invisible(tf)
}
