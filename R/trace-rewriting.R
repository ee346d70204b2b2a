# The few changes that a traced function's code needs.

head_name <- function(code) if (is.call(code) && is.name(code[[1L]])) as.character(code[[1L]]) else ""

local_names <- function(code) {
  if (!is.call(code)) {
    return(NULL)
  }
  own <- switch(head_name(code),
    `<-` = , `=` = , `for` = if (is.name(code[[2L]])) as.character(code[[2L]]),
    `function` = names(code[[2L]])
  )
  unique(c(own, unlist(lapply(Filter(is.call, as.list(code)), local_names))))
}

# What no scope can do: a `for` over a traced vector, and a call of a function that is known only at run time.
rewritten <- function(code, locals) {
  if (!is.call(code)) {
    return(code)
  }
  head <- head_name(code)
  if (head %in% c("quote", "bquote", "substitute", "expression", "~")) {
    return(code)
  }
  parts <- which(vapply(as.list(code), is.call, NA))
  for (i in if (head %in% c("<-", "<<-", "=")) setdiff(parts, 2L) else parts) {
    code[[i]] <- rewritten(code[[i]], locals)
  }
  if (head == "for") {
    code[[3L]] <- call(".elements", code[[3L]])
  } else if (head == "" || head %in% locals) {
    code[[1L]] <- call(".traceable", if (head == "") code[[1L]] else head)
  }
  code
}

# A call as the user wrote it, before it was rewritten or dispatched.
as_written <- function(code) {
  if (!is.call(code)) {
    return(code)
  }
  if (head_name(code) %in% c(".traceable", ".elements")) {
    return(if (is.character(code[[2L]])) as.name(code[[2L]]) else as_written(code[[2L]]))
  }
  for (i in which(vapply(as.list(code), is.call, NA))) {
    code[[i]] <- as_written(code[[i]])
  }
  if (nzchar(head_name(code))) {
    code[[1L]] <- as.name(sub("[.](rtensor_traced|default)$", "", head_name(code)))
  }
  code
}
