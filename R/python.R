# Starting a Python that can run the engine, or else saying how to get one.

# What reticulate installs when it manages the Python. Once that has started, it takes only packages of new names.
declare_needs <- function(packages = python_needs$packages) {
  if (reticulate::py_available()) {
    name_of <- function(requirements) sub("[^[:alnum:]._-].*", "", requirements)
    packages <- packages[!name_of(packages) %in% name_of(reticulate::py_require()$packages)]
  }
  reticulate::py_require(packages, python_version = python_needs$version)
}

# Start Python, and give the engine's side of the bridge.
start_engine <- function() {
  passed_over <- if (!reticulate::py_available()) unfit_default()
  if (!is.null(passed_over)) {
    Sys.setenv(RETICULATE_USE_MANAGED_VENV = "yes") # a choice by use_python() still comes first
    on.exit(Sys.unsetenv("RETICULATE_USE_MANAGED_VENV"))
  }
  sys <- tryCatch(reticulate::import("sys", convert = FALSE), error = function(error) {
    cannot_start(passed_over %||% explain_absence(error))
  })
  problem <- shortfall_here(python_needs$packages)
  sys$path$insert(0L, engine_folder())
  module <- tryCatch(reticulate::import("rtensor._rbridge"), error = function(error) {
    cannot_start(problem %||% conditionMessage(error))
  })
  if (!is.null(problem)) {
    warning("Parts of rtensor will fail. ", problem, call. = FALSE)
  } else if (!is.null(passed_over)) {
    message("rtensor is using a Python that reticulate manages, and not the one that it found. ", passed_over)
  }
  module
}

cannot_start <- function(problem) stop_rtensor("rtensor cannot start its engine. ", problem, call = NULL)

# Unless it is told otherwise, reticulate takes an environment that it finds, such as ./.venv, whatever is in it.
# This says what is wrong with that one, or gives NULL.
unfit_default <- function() {
  if (any(nzchar(Sys.getenv(c("RETICULATE_PYTHON", "RETICULATE_PYTHON_ENV", "RETICULATE_USE_MANAGED_VENV"))))) {
    return(NULL)
  }
  config <- tryCatch(reticulate::py_discover_config(), error = function(error) NULL) # starting it will say why
  if (is.null(config)) {
    return(NULL)
  }
  if (is.null(config$libpython) && .Platform$OS.type == "unix") {
    return(paste(config$python, "has no shared library for R to load. On Debian, install libpython3-dev."))
  }
  explain_shortfall(config, {
    lines <- system2(config$python, shQuote(c(requirements_script(), python_needs$packages)), stdout = TRUE)
    `Encoding<-`(lines, "UTF-8")
  })
}

# What is wrong with the Python that has started, or NULL.
shortfall_here <- function(packages) {
  explain_shortfall(
    reticulate::py_config(),
    reticulate::import("runpy")$run_path(requirements_script())$shortfall(as.list(packages))
  )
}

requirements_script <- function() file.path(engine_folder(), "rtensor", "_rbridge", "requirements.py")

# `shortfall` is the answer of that script. It is left unevaluated for a Python that is too old to run it.
explain_shortfall <- function(config, shortfall) {
  oldest <- sub(">=", "", python_needs$version, fixed = TRUE)
  if (config$version < oldest) {
    paste0(config$python, " is Python ", config$version, ", and ", oldest, " or later is needed. ", managed_advice)
  } else if (length(shortfall) == 1L) {
    paste0(config$python, " lacks ", shortfall[[1L]], ", and has no pip that may add to it. ", managed_advice)
  } else if (length(shortfall) == 2L) {
    paste0(config$python, " lacks ", shortfall[[1L]], ". To mend that, run this line and restart R:\n", shortfall[[2L]])
  }
}

managed_advice <- paste0(
  "To have reticulate download a suitable Python, restart R and run this line first:\n",
  'Sys.setenv(RETICULATE_PYTHON = "managed")'
)

# No Python has started: the chosen one is missing or has no shared library, or reticulate could not make its own.
explain_absence <- function(error) {
  if (!grepl("Installation of Python not found", conditionMessage(error), fixed = TRUE)) {
    return(paste0(conditionMessage(error), "\n", managed_advice))
  }
  # reticulate garbles a marker, so here pip's option is what keeps to releases that have wheels.
  packages <- grep(";", python_needs$packages, fixed = TRUE, invert = TRUE, value = TRUE)
  line <- bquote(reticulate::virtualenv_install(
    "r-reticulate", .(packages), pip_options = "--prefer-binary", python_version = .(python_needs$version)
  ))
  paste0(
    "reticulate could not set up a Python. To use one that is on this machine, run this line and restart R:\n",
    deparse1(line)
  )
}

# The path of a Python with TensorBoard. To add it to a running Python that it manages, reticulate makes another
# environment, which `sys.executable` does not name.
python_with_tensorboard <- function(call = sys.call(-1L)) {
  declare_needs(python_needs$tensorboard)
  bridge$door %||% open_door()
  if (!is.null(problem <- shortfall_here("tensorboard"))) {
    stop_rtensor(problem, class = "ModuleNotFoundError", call = call)
  }
  reticulate::py_exe()
}
