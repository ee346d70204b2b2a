# Reading what `rtensor/_rbridge/results.py` writes.

read_result <- function(wire, call = NULL) {
  if (!is.list(wire)) {
    return(wire)
  }
  content <- wire[[2L]]
  switch(wire[[1L]],
    list = read_list(content, wire[[3L]], call),
    handle = new_handle(py_get_attr(content, "content"), classes = wire[[3L]], is_callable = wire[[4L]]),
    vector = unlist(read_result(content, call)),
    array = `dim<-`(read_result(content, call), unlist(wire[[3L]])),
    dict = new_dict(read_result(content, call), read_result(wire[[3L]], call)),
    `named tuple` = new_tuple(read_result(content, call), type = tuple_type(wire[[3L]], id = wire[[4L]])),
    integer64 = new_integer64(content, unlist(wire[[3L]])),
    error = raise_error(wire[[3L]], classes = content, wire[[4L]], call),
    condition = stop(content$condition)
  )
}

# The handle of a named tuple's class. Making one costs several small runs, so the latest are kept, which also keeps
# their ids from being reused.
tuple_type <- function(wire, id) {
  if (length(bridge$tuple_types) > 64L) {
    bridge$tuple_types <- NULL
  }
  bridge$tuple_types[[id]] %||% (bridge$tuple_types[id] <- list(read_result(wire)))[[1L]]
}

raise_error <- function(message, classes, exception_wire, call) {
  reticulate::py_last_error(py_get_attr(exception_wire[[2L]], "content"))
  stop_rtensor(message, class = classes, call = call, exception = read_result(exception_wire))
}

read_list <- function(items, names, call) {
  for (i in seq_along(items)) {
    if (is.list(items[[i]])) items[i] <- list(read_result(items[[i]], call))
  }
  names(items) <- names
  items
}
