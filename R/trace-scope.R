# Making R's functions accept traced values, with nothing changed outside the trace.
#
# A traced function is a copy, with a scope put between it and its own environment. The scope binds the name of each
# function that it may call: to an overload for one of R's, and to such a copy for any other.

r_packages <- c("base", "stats", "utils", "methods", "graphics", "grDevices", "tools", "parallel", "Matrix", "rtensor")

start_scopes <- function() {
  tracing$overloads <- c(
    arithmetic_overloads(), distribution_overloads(), matrix_overloads(), shape_overloads(), summary_overloads()
  )
  tracing$replacements <- control_replacements()
  tracing$scopes <- utils::hashtab("address")
  tracing$versions <- utils::hashtab("address")
  tracing$names <- utils::hashtab("address")
  tracing$known <- c(names(tracing$overloads), names(tracing$replacements), written_in_r, higher_order)
  for (name in tracing$known) {
    utils::sethash(tracing$names, r_function(name) %||% name, name)
  }
}

r_function <- function(name) baseenv()[[name]] %||% asNamespace("stats")[[name]] %||% asNamespace("utils")[[name]]

# The version of `f` to call in a trace.
traceable <- function(f) {
  if (!is.function(f)) {
    return(f)
  }
  version <- utils::gethash(tracing$versions, f)
  if (is.null(version)) {
    version <- new_version(f)
    utils::sethash(tracing$versions, f, version)
    utils::sethash(tracing$versions, version, version)
  }
  version
}

new_version <- function(f) {
  name <- utils::gethash(tracing$names, f) %||% c(attr(f, "generic"), "")[[1L]] # Matrix makes S4 generics of some
  if (name %in% names(tracing$replacements)) {
    tracing$replacements[[name]]
  } else if (name %in% names(tracing$overloads)) {
    overloaded(f, tracing$overloads[[name]])
  } else if (name %in% written_in_r) {
    overloaded(f, rescoped(r_function(paste0(name, ".default")) %||% r_function(name)))
  } else if (name %in% higher_order || needs_scope(f)) {
    rescoped(f)
  } else {
    f
  }
}

# R's own functions are left as they are, unless they are made on the fly, like those of a family.
needs_scope <- function(f) {
  home <- environment(f)
  if (is.null(home) || isS4(f) || !is.null(scope_above(home))) {
    return(FALSE)
  }
  is_rs <- function(frame) isNamespace(frame) && getNamespaceName(frame) %in% r_packages
  if (is_rs(home)) identical(names(formals(f)), "eta") || identical(names(formals(f)), "mu") else TRUE
}

overloaded <- function(original, overload) {
  force(original)
  function(...) {
    arguments <- if (has_blank(substitute(list(...)))) NULL else list(...)
    if (has_traced(arguments)) overload(...) else original(...)
  }
}

# As in `matrix(, 2, 2)`.
has_blank <- function(call) {
  for (argument in as.list(call)) {
    if (missing(argument)) {
      return(TRUE)
    }
  }
  FALSE
}

rescoped <- function(f) {
  home <- environment(f)
  scope <- utils::gethash(tracing$scopes, home) %||% new_scope(home)
  code <- as.call(c(quote(`{`), formals(f), body(f)))
  used <- unique(all.names(code))
  bind_functions(scope, c(used, methods_of(used, home)))
  copy <- as.function(c(formals(f), list(rewritten(body(f), c(names(formals(f)), local_names(code))))), scope)
  `attributes<-`(copy, attributes(f)[names(attributes(f)) != "srcref"])
}

# A scope has two layers, so that the data `c` and the function `c()` can both be found.
new_scope <- function(home) {
  top <- topenv(home)
  scope <- new.env(parent = new.env(parent = home))
  attr(scope, "is_users") <- !isNamespace(top) || !getNamespaceName(top) %in% r_packages
  utils::sethash(tracing$scopes, home, scope)
  bind_functions(scope, tracing$known)
  scope$.traceable <- function(f) traceable(if (is.character(f)) get(f, parent.frame(), mode = "function") else f)
  scope$.elements <- function(x) if (is_traced(x)) as.list(x) else x
  scope
}

scope_above <- function(frame) {
  while (!identical(frame, emptyenv()) && !identical(frame, globalenv())) {
    if (!is.null(attr(frame, "is_users"))) {
      return(frame)
    }
    frame <- parent.env(frame)
  }
  NULL
}

bind_functions <- function(scope, labels) {
  functions <- parent.env(scope)
  home <- parent.env(functions)
  lapply(setdiff(labels, c(names(functions), "", "...")), function(name) {
    found <- tryCatch(list(get0(name, home, mode = "function"), get0(name, home)), error = function(error) NULL)
    f <- found[[1L]]
    if (is.null(f) || is.primitive(f) && !name %in% tracing$known && is.null(utils::gethash(tracing$names, f))) {
      return()
    }
    delayedAssign(name, traceable(f), assign.env = functions)
    if (!is.function(found[[2L]])) {
      makeActiveBinding(name, variable_in(home, name), scope)
    }
  })
}

variable_in <- function(home, name) {
  function(value) {
    if (missing(value)) get(name, home) else do.call(`<<-`, list(name, enquote(value)), envir = new.env(parent = home))
  }
}

# The user's S3 methods for any of these generics. Dispatch looks first where the generic was called.
methods_of <- function(generics, home) {
  labels <- if (isNamespace(topenv(home))) names(home) else c(names(home), names(globalenv()))
  labels[sub("[.][^.]*$", "", labels) %in% generics]
}

local_names <- function(code) {
  if (!is.call(code)) {
    return(NULL)
  }
  head <- if (is.name(code[[1L]])) as.character(code[[1L]]) else ""
  own <- switch(head,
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
  head <- if (is.name(code[[1L]])) as.character(code[[1L]]) else ""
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

# These are written in R, in terms of functions that can be traced. A generic stands for its default method.
written_in_r <- c(
  "scale", "sweep", "kronecker", ".kronecker", "%x%", "mahalanobis", "cov2cor", "weighted.mean", "proportions",
  "prop.table", "marginSums", "margin.table", "split<-", "xor", "replace", "append"
)

# These too, and a function that they call may give traced values though they get none.
higher_order <- c(
  "sapply", "lapply", "mapply", "apply", "tapply", "ave", "outer", "%o%", "replicate", "Map", "Reduce", "Vectorize"
)

# What stands in for functions that cannot wait to see whether an argument is traced.
control_replacements <- function() {
  list(
    `[<-` = function(x, ..., value) {
      is_masked <- ...length() == 1L && !missing(..1) && is_traced(..1)
      if (is.list(x) && is_traced(value)) {
        value <- as.list(value)
      }
      if (is_masked || is_traced(value)) `[<-.rtensor_traced`(x, ..., value = value) else `[<-`(x, ..., value = value)
    },
    `[[<-` = function(x, ..., value) {
      is_number <- is_traced(value) && is.atomic(x) && !is.null(x)
      if (is_number) `[[<-.rtensor_traced`(x, ..., value = value) else `[[<-`(x, ..., value = value)
    },
    `::` = function(pkg, name) traceable(getExportedValue(as.character(substitute(pkg)), as.character(substitute(name)))),
    match.fun = function(FUN, descend = TRUE) { # nolint: object_name_linter.
      traceable(if (is.function(FUN)) FUN else get(as.character(FUN), parent.frame(2L), mode = "function"))
    },
    do.call = function(what, args, quote = FALSE, envir = parent.frame()) {
      f <- if (is.function(what)) what else get(what, envir, mode = "function")
      do.call(traceable(f), args, quote, envir)
    },
    vapply = function(X, FUN, FUN.VALUE, ...) { # nolint: object_name_linter.
      f <- traceable(match.fun(FUN))
      items <- if (is_traced(X)) as.list(X) else X
      if (!is.double(FUN.VALUE)) {
        return(vapply(items, f, FUN.VALUE, ...))
      }
      from_cells(vapply(items, function(...) to_cells(f(...)), FUN.VALUE + 0i, ...))
    },
    ifelse = traced_ifelse
  )
}
