# Handles that survive saveRDS(). Each holds a record (see `src/rtensor.c`), which asks the engine for a description
# of the object just when R saves it. After reading, that description is what the handle holds, until its first use.

# The version of the kinds and parts in `rtensor/_rbridge/records.py`.
record_format <- 2L

new_record <- function(kind, ...) list(format = record_format, kind = kind, parts = list(...))

record_when_saved <- function(reference) assign("record", .Call(C_new_record, describe, reference), reference)

# R writes an environment once in a file, however often it occurs. So all records of one graph get the same handle.
shared_contents <- new.env(parent = emptyenv())

describe <- function(reference) {
  answer <- tryCatch(ask("describe", list(reference), NULL), rtensor_error = function(error) {
    stop_rtensor("Cannot save a handle. ", conditionMessage(error), class = "SaveError", call = NULL)
  })
  if (answer[[1L]] == "shared") {
    key <- answer[[2L]]$key
    answer[[2L]] <- shared_contents[[key]] <- shared_contents[[key]] %||% answer[[2L]]
  }
  do.call(new_record, answer)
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
