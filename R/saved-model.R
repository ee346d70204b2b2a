#' Write or view a SavedModel
#'
#' `export_savedmodel()` writes a session's graph and variables in TensorFlow's format for serving, with the tag
#' `"serve"` and one signature, `"serving_default"`. `view_savedmodel()` shows such a graph in [tensorboard()].
#'
#' @param object A session.
#' @param export_dir_base The folder to write.
#' @param inputs,outputs Named lists of tensors.
#' @param overwrite Whether to replace a SavedModel that is there. A folder with anything else in it is never replaced.
#' @param versioned Whether to write into a subfolder named by the time.
#' @param as_text Whether to write the graph as text.
#' @param ... For other methods.
#' @return The path of the graph's file, or the URL of the page, invisibly.
#' @examplesIf rtensor_available()
#' x <- tf$placeholder(tf$float32)
#' y <- x * tf$Variable(2)
#' sess <- tf$Session()
#' sess$run(tf$global_variables_initializer())
#' folder <- tempfile()
#' export_savedmodel(sess, folder, inputs = list(x = x), outputs = list(y = y))
#' list.files(folder, recursive = TRUE)
#' if (interactive()) view_savedmodel(folder)
#' @export
export_savedmodel <- function(object, export_dir_base, ...) UseMethod("export_savedmodel")

#' @rdname export_savedmodel
#' @export
export_savedmodel.rtensor_handle <- function(object, export_dir_base, inputs, outputs, overwrite = TRUE,
                                             versioned = !overwrite, as_text = FALSE, ...) {
  chkDots(...)
  folder <- path.expand(export_dir_base)
  if (versioned) {
    folder <- file.path(folder, format(Sys.time(), "%Y%m%d%H%M%S", tz = "UTC"))
  }
  present <- list.files(folder, all.files = TRUE, no.. = TRUE)
  if (length(present) > 0L && !overwrite || !all(present %in% saved_model_parts) || utils::file_test("-f", folder)) {
    stop_rtensor(folder, " exists, and ", if (overwrite) "is not just a SavedModel." else "`overwrite` is FALSE.")
  }
  # The model that is there stays until the new one is whole.
  draft <- tempfile("rtensor-", dirname(folder))
  on.exit(unlink(draft, recursive = TRUE))
  file <- write_saved_model(object, draft, inputs, outputs, as_text)
  suspendInterrupts({ # or Ctrl-C could leave neither model
    unlink(file.path(folder, present), recursive = TRUE, expand = FALSE)
    dir.create(folder, showWarnings = FALSE)
    parts <- list.files(draft)
    stopifnot(file.rename(file.path(draft, parts), file.path(folder, parts)))
  })
  invisible(file.path(folder, basename(file)))
}

saved_model_parts <- c("saved_model.pb", "saved_model.pbtxt", "variables", "assets")

write_saved_model <- function(session, folder, inputs, outputs, as_text) {
  builder <- tf$saved_model$Builder(folder)
  with(session$graph$as_default(), builder$add_meta_graph_and_variables(
    session, list("serve"), list(serving_default = tf$saved_model$predict_signature_def(inputs, outputs))
  ))
  builder$save(as_text = as_text)
}

#' @rdname export_savedmodel
#' @param model_dir A folder that holds one SavedModel, at any depth.
#' @export
view_savedmodel <- function(model_dir) {
  files <- list.files(model_dir, "^saved_model[.]pb(txt)?$", recursive = TRUE, full.names = TRUE)
  if (length(files) != 1L) {
    stop_rtensor(model_dir, " must hold one SavedModel, but holds ", length(files), ".")
  }
  logs <- tempfile("rtensor-")
  writer <- tf$summary$FileWriter(logs)
  writer$add_graph(import("rtensor._formats.graphs.saved_models")$read(dirname(files))$meta_graphs[[0L]]$graph_def)
  writer$close()
  tensorboard(logs)
}
