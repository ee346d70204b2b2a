#' Start or stop TensorBoard
#'
#' Serves the event files that `tf$summary$FileWriter()` wrote. There is one server at a time, and it ends with R. It
#' needs the Python package `tensorboard`, which it adds to a Python that reticulate manages.
#'
#' @param log_dir The folder of the logs, or several. Names label the runs.
#' @param action `"start"` or `"stop"`.
#' @param host The address to serve on.
#' @param port A port, or `"auto"` for a free one.
#' @param launch_browser Whether to open the page; or a function to call with its URL.
#' @param reload_interval The seconds between looks for new events.
#' @param purge_orphaned_data Whether to drop the events that a restarted run has overtaken.
#' @return The URL, invisibly.
#' @examplesIf rtensor_available() && reticulate::py_module_available("tensorboard")
#' logs <- tempfile()
#' tf$summary$FileWriter(logs, tf$get_default_graph())$close()
#' tensorboard(logs)
#' tensorboard(action = "stop")
#' @export
tensorboard <- function(log_dir, action = c("start", "stop"), host = "127.0.0.1", port = "auto",
                        launch_browser = getOption("tensorflow.tensorboard.browser", interactive()),
                        reload_interval = 5, purge_orphaned_data = TRUE) {
  if (match.arg(action) == "stop") {
    stop_viewer(viewer)
    writeLines("TensorBoard stopped.")
    return(invisible())
  }
  options <- c(
    log_option(log_dir),
    host = host, port = if (identical(port, "auto")) "0" else as.character(as.integer(port)),
    reload_interval = as.character(reload_interval), purge_orphaned_data = tolower(purge_orphaned_data),
    load_fast = "false" # that would start a second server, which could outlive the first
  )
  python <- python_with_tensorboard()
  stop_viewer(viewer)
  viewer$server <- ask("viewer", list(python, as.list(options)))
  viewer$owner <- Sys.getpid()
  reg.finalizer(viewer, stop_viewer, onexit = TRUE)

  url <- paste0("http://", host, ":", viewer$server$port)
  writeLines(paste("Started TensorBoard at", url))
  if (is.function(launch_browser)) launch_browser(url) else if (isTRUE(launch_browser)) utils::browseURL(url)
  invisible(url)
}

viewer <- new.env(parent = emptyenv())

stop_viewer <- function(viewer) {
  if (identical(viewer$owner, Sys.getpid())) { # and not a forked child
    viewer$server$stop()
  }
  viewer$server <- viewer$owner <- NULL
}

log_option <- function(folders) {
  paths <- normalizePath(folders, mustWork = FALSE)
  if (length(folders) == 1L && is.null(names(folders))) {
    return(c(logdir = paths))
  }
  labels <- names(folders) %||% basename(paths)
  if (any(grepl(",", paths), grepl("[,:]", labels))) {
    stop_rtensor("With several folders, TensorBoard allows no comma in a path, and no comma or colon in a name.")
  }
  c(logdir_spec = paste0(labels, ":", paths, collapse = ","))
}
