# Where in the user's program an op is made, for the engine's error messages.

script <- new.env(parent = emptyenv())

# The engine calls this when it makes an op. It gives the user's file and line, or else the call as text.
locate_caller <- function() {
  depth <- Position(function(n) identical(sys.function(n), ask), seq_len(sys.nframe()), right = TRUE)
  for (call in rev(sys.calls()[seq_len(depth)])) {
    srcref <- attr(call, "srcref")
    file <- attr(srcref, "srcfile")$filename
    if (length(file) == 1L && file.exists(file)) {
      return(list(file, srcref[[1L]]))
    }
  }
  call <- sys.frame(depth)$call
  script$lines <- script$lines %||% lines_of_calls(script$path)
  lines <- utils::gethash(script$lines, call)
  if (length(lines) == 1L) {
    return(list(script$name, lines))
  }
  places <- if (length(lines) > 1L) paste0(" (", script$name, ", line ", paste(lines, collapse = " or "), ")")
  list(paste0(call_text(call), places), NULL)
}

# Rscript keeps no line numbers, so we find calls in its file. Its path is noted early, before the script can setwd().
note_script <- function() {
  options <- commandArgs()[cumsum(commandArgs() == "--args") == 0L]
  script$name <- gsub("~+~", " ", sub("^--file=", "", options[startsWith(options, "--file=")][1L]), fixed = TRUE)
  is_regular_file <- isTRUE(file.size(script$name) > 0) # to read a pipe would take the script away from R
  script$path <- if (is_regular_file) normalizePath(script$name)
}

# A table from each call in a file to the first lines of the statements that hold it.
lines_of_calls <- function(path) {
  table <- utils::hashtab()
  visit <- function(code, line) {
    srcrefs <- attr(code, "srcref")
    for (i in seq_along(code)) {
      if (is.call(code[[i]])) {
        own_line <- if (is.list(srcrefs)) srcrefs[[i]][[1L]] else line
        utils::sethash(table, code[[i]], union(utils::gethash(table, code[[i]]), own_line))
        visit(code[[i]], own_line)
      }
    }
  }
  if (!is.null(path)) {
    # Rscript runs a file as far as its first syntax error, so one that does not parse is not our concern.
    try(visit(suppressWarnings(parse(path, keep.source = TRUE))), silent = TRUE)
  }
  table
}

call_text <- function(call) {
  if (is.function(call[[1L]])) {
    call[[1L]] <- quote(FUN) # do.call() puts the function itself here
  }
  lines <- deparse(call, width.cutoff = 80L, nlines = 2L)
  paste0("`", strtrim(lines[[1L]], 120L), if (length(lines) > 1L) "...", "`")
}

# The call of an S3 method, as the user wrote it.
generic_call <- function(generic, call = sys.call(sys.parent())) {
  as.call(c(as.name(generic), as.list(call)[-1L]))
}
