# Handles that survive saveRDS(). Each holds a record (see `src/rtensor.c`), which asks the engine for a description
# of the object just when R saves it. After reading, that description is what the handle holds, until its first use.

# The version of the kinds and parts in `rtensor/_rbridge/records.py`.
record_format <- 2L

new_record <- function(kind, ...) list(format = record_format, kind = kind, parts = list(...))

record_when_saved <- function(reference) assign("record", .Call(C_new_record, describe, reference), reference)

# R writes an environment once in a file, however often it occurs. So all records of one graph get the same handle.
shared_contents <- new.env(parent = emptyenv())

describe <- function(reference) {
  saver <- sys.nframe() - 1L
  answer <- tryCatch(ask("describe", list(reference), NULL), rtensor_error = function(error) {
    fail_once_written(saver, conditionMessage(error))
    list("lost", "it could not be saved")
  })
  if (answer[[1L]] == "shared") {
    key <- answer[[2L]]$key
    answer[[2L]] <- shared_contents[[key]] <- shared_contents[[key]] %||% answer[[2L]]
  }
  do.call(new_record, answer)
}

# R has emptied the file before it asks for a record, so an error at once would lose every other object too.
# `saver` is the number of the frame that is writing: that of saveRDS(), save() or the like.
fail_once_written <- function(saver, reason) {
  image <- if (saver > 1L && identical(sys.function(saver - 1L), save.image)) sys.frame(saver - 1L)
  fail <- function() {
    if (identical(returnValue(fail), fail)) {
      return() # the save has failed already
    }
    if (!is.null(image)) { # after an error, save.image() would delete its draft
      do.call(on.exit, list(), envir = image)
      file.rename(image$outfile, image$file)
    }
    stop_rtensor("A handle was left out; all else was written. ", reason, class = "SaveError", call = NULL)
  }
  do.call(on.exit, list(as.call(list(fail)), add = TRUE), envir = sys.frame(saver))
}

# Give a handle that was read back its object. The result is NULL, or the reason why that cannot be done.
revive <- function(x) {
  reference <- reference_of(x)
  record <- .subset2(reference, "record")
  if (length(record) == 0L) {
    return("it was saved without its object, as version 2 of R's format does")
  }
  if (record$format > record_format) {
    return(sprintf("it is in format %d, which needs a later rtensor", record$format))
  }
  if (record$kind == "lost") {
    return(record$parts[[1L]])
  }
  rebuilt <- tryCatch(ask("rebuild", c(record$kind, record$parts), NULL), rtensor_error = identity)
  if (inherits(rebuilt, "rtensor_error")) {
    return(sub("[.]$", "", sub(".*read back, but ", "", conditionMessage(rebuilt))))
  }
  assign("pyobj", .subset2(reference_of(rebuilt), "pyobj"), reference)
  if (record$kind != "member") {
    record_when_saved(reference)
  }
  NULL
}
