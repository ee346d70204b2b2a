# The top-level code of this file runs once, in the source folder, when the package is installed.

# Copy the engine into the installed package, so that the repository needs only one copy of it.
if (Sys.getenv("R_PACKAGE_NAME") == "rtensor") {
  local({
    sources <- list.files("rtensor", recursive = TRUE, full.names = TRUE)
    sources <- sources[!grepl("/__pycache__/", sources, fixed = TRUE)]
    targets <- file.path(Sys.getenv("R_PACKAGE_DIR"), "python", sources)
    for (folder in unique(dirname(targets))) dir.create(folder, recursive = TRUE, showWarnings = FALSE)
    if (length(sources) == 0L || !all(file.copy(sources, targets, overwrite = TRUE))) {
      stop("Cannot copy the Python source in rtensor/ into the installed package.")
    }
  })
}

# What the engine needs of Python, from the file that tells pip.
python_needs <- local({
  project <- paste(readLines("pyproject.toml"), collapse = "\n")
  strings_in <- function(pattern) {
    setting <- regmatches(project, regexpr(pattern, project, perl = TRUE))
    gsub('"', "", regmatches(setting, gregexpr('"[^"]*"', setting))[[1L]])
  }
  list(
    version = strings_in("(?m)^requires-python = .*$"),
    packages = strings_in('(?m)^dependencies = \\[(\\s*"[^"]*",?)*\\s*\\]'),
    tensorboard = strings_in("(?m)^tensorboard = .*$")
  )
})

# The folder to put on Python's path. Under pkgload::load_all() nothing is installed, and that is the source folder.
engine_folder <- function() {
  root <- getNamespaceInfo("rtensor", "path")
  if (dir.exists(file.path(root, "python"))) file.path(root, "python") else root
}
