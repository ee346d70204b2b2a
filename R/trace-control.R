# R's functions that call other functions, assign, or evaluate code, as a trace needs them.

# These are written in R, in terms of functions that can be traced. A generic stands for its default method.
written_in_r <- c(
  "scale", "sweep", ".kronecker", "%x%", "mahalanobis", "proportions",
  "prop.table", "marginSums", "margin.table", "split<-", "xor", "replace", "append"
)

# These too, and a function that they call may give traced values though they get none.
higher_order <- c(
  "sapply", "lapply", "mapply", "apply", "tapply", "ave", "outer", "%o%", "replicate", "Map", "Reduce", "Vectorize"
)

# What stands in for functions that cannot wait to see whether an argument is traced.
control_replacements <- function() {
  list(
    `[` = traced_brackets,
    `[<-` = function(x, ..., value) {
      is_masked <- is_traced_index(...)
      if (is.list(x) && is_traced(value)) {
        value <- as.list(value)
      }
      if (is_masked || is_traced(value)) `[<-.rtensor_traced`(x, ..., value = value) else `[<-`(x, ..., value = value)
    },
    `[[<-` = function(x, ..., value) {
      is_number <- is_traced(value) && is.atomic(x) && !is.null(x)
      if (is_number) `[[<-.rtensor_traced`(x, ..., value = value) else `[[<-`(x, ..., value = value)
    },
    `::` = function(pkg, name) traceable(eval(call("::", substitute(pkg), substitute(name)), baseenv())),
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
    # A handler that ran at the start would be taken for all parameters.
    tryCatch = function(expr, ..., finally = NULL) tryCatch(expr, finally = finally),
    try = function(expr, ...) expr,
    eval = traced_eval,
    ifelse = traced_ifelse
  )
}

# Data have no method that could see a traced index. A method that may be the user's is looked for in the user's scope.
traced_brackets <- function(x, ...) {
  if ((is.atomic(x) || is_traced(x)) && is_traced_index(...)) {
    return(traced_subset(x, ..1))
  }
  if (!is.object(x) || is_traced(x) || identical(class(x), "data.frame")) {
    return(x[...])
  }
  as.function(alist(x = , ... = , .Primitive("[")(x, ...)), parent.frame())(x, ...)
}

traced_eval <- function(expr, envir = parent.frame(), enclos = parent.frame()) {
  frame <- eval(as.call(list(function() parent.frame())), envir, enclos)
  scope <- scope_above(frame)
  if (is.null(scope)) {
    if (!is.list(envir)) {
      return(eval(expr, envir))
    }
    scope <- scope_for(enclos)
    parent.env(frame) <- scope
  }
  eval(if (is.expression(expr)) as.expression(lapply(expr, adapted, scope)) else adapted(expr, scope), frame)
}
