# Making R's functions accept traced values, with nothing changed outside the trace.
#
# A traced function is a copy, with a scope put between it and its own environment. The scope binds the name of each
# function that it may call: to an overload for one of R's, and to such a copy for any other.

r_packages <- c("base", "stats", "utils", "methods", "graphics", "grDevices", "tools", "parallel", "Matrix")

start_scopes <- function() {
  tracing$overloads <- c(
    arithmetic_overloads(), distribution_overloads(), matrix_overloads(), shape_overloads(), summary_overloads(),
    ordering_overloads()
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

r_function <- function(name) {
  baseenv()[[name]] %||% asNamespace("stats")[[name]] %||% asNamespace("utils")[[name]] %||%
    if (isNamespaceLoaded("Matrix")) asNamespace("Matrix")[[name]]
}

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
  if (is_r_package(home)) identical(names(formals(f)), "eta") || identical(names(formals(f)), "mu") else !is_ours(home)
}

is_r_package <- function(frame) isNamespace(frame) && getNamespaceName(frame) %in% r_packages

is_ours <- function(frame) identical(frame, environment(is_ours))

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
  scope <- scope_for(environment(f))
  code <- adapted(call("function", formals(f), body(f)), scope)
  `attributes<-`(eval(code, scope), attributes(f)[names(attributes(f)) != "srcref"])
}

scope_for <- function(home) utils::gethash(tracing$scopes, home) %||% new_scope(home)

# `code`, ready to run in `scope`.
adapted <- function(code, scope) {
  defaults <- if (head_name(code) == "function") lapply(code[[2L]], all.names)
  used <- unique(c(all.names(code), unlist(defaults)))
  bind_functions(scope, c(used, methods_of(used, parent.env(parent.env(scope)))))
  code <- rewritten(code, local_names(code))
  if (is_users(scope)) {
    tracing$users_code <- c(tracing$users_code, code)
  }
  code
}

# A scope has two layers, so that the data `c` and the function `c()` can both be found.
new_scope <- function(home) {
  scope <- new.env(parent = new.env(parent = home))
  attr(scope, "is_users") <- !is_r_package(topenv(home))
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
