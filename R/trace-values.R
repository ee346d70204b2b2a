# A traced value is a vector or an array, some of whose elements depend on the parameters.
#
# Its cells are a complex array with the same shape and names. The real part is each element's value at the start, and
# the imaginary part its id on the tape, or 0 for a constant. So whatever only moves elements about, R does itself, on
# the cells, and it costs no op. They are kept in an environment, which compiled code cannot mistake for numbers.

new_traced <- function(cells) {
  x <- new.env(hash = FALSE, parent = emptyenv())
  x$cells <- cells
  oldClass(x) <- "rtensor_traced"
  x
}

is_traced <- function(x) is.environment(x) && inherits(x, "rtensor_traced")

has_traced <- function(x) {
  if (typeof(x) != "list") {
    return(is_traced(x))
  }
  for (item in unclass(x)) {
    if (!missing(item) && is.recursive(item) && has_traced(item)) {
      return(TRUE)
    }
  }
  FALSE
}

# A matrix of the Matrix package as an ordinary one.
dense <- function(x) if (isS4(x) && inherits(x, "Matrix")) Matrix::as.matrix(x) else x

cells <- function(x) {
  if (is.environment(x)) {
    return(.subset2(x, "cells"))
  }
  if (is.complex(x)) {
    untraceable("It has complex numbers. Write their real and imaginary parts apart.")
  }
  if (is.data.frame(x)) as.matrix(to_cells(x)) else dense(x)
}

value_of <- function(x) if (is.complex(x <- cells(x))) Re(x) else x

to_cells <- function(x) {
  if (typeof(x) == "list" && has_traced(x)) {
    x <- map_keeping_attributes(x, to_cells)
  }
  if (is_traced(x)) .subset2(x, "cells") else dense(x)
}

# Cells that hold only constants become plain numbers again.
from_cells <- function(x) {
  if (is.complex(x)) {
    return(if (any(Im(x) > 0, na.rm = TRUE)) new_traced(x) else Re(x))
  }
  if (typeof(x) == "list") map_keeping_attributes(x, from_cells) else x
}

map_keeping_attributes <- function(items, f) `attributes<-`(lapply(unclass(items), f), attributes(items))

shaped_like <- function(x, model) {
  shape <- attributes(model)
  if (!is.null(shape)) {
    attributes(x) <- shape[names(shape) %in% c("dim", "dimnames", "names")]
  }
  x
}

# A version of `original`, which must only move elements about, for traced arguments.
on_cells <- function(original) {
  force(original)
  function(...) from_cells(do.call(original, lapply(list(...), to_cells), quote = TRUE))
}

# A version of `original`, whose answer must not depend on the numbers in `x`.
on_value <- function(original) {
  force(original)
  function(x, ...) original(value_of(x), ...)
}

#' @export
`[.rtensor_traced` <- function(x, ...) {
  if (indexes_prefix(x, ...)) {
    return(prefix_at(x, ..1))
  }
  if (is_traced_index(...)) traced_subset(x, ..1) else from_cells(cells(x)[...])
}

is_traced_index <- function(...) ...length() == 1L && !missing(..1) && is_traced(..1)

#' @export
`[[.rtensor_traced` <- function(x, ...) {
  if (indexes_prefix(x, ...) && length(..1) == 1L) {
    return(prefix_at(x, ..1))
  }
  if (is_traced_index(...) && !is_condition(..1)) traced_subset(x, ..1) else from_cells(cells(x)[[...]])
}

#' @export
`[<-.rtensor_traced` <- function(x, ..., value) {
  if (is_traced_index(...)) {
    return(replace_where(x, ..1, value))
  }
  x <- to_cells(x)
  x[...] <- to_cells(value)
  from_cells(x)
}

#' @export
`[[<-.rtensor_traced` <- function(x, ..., value) {
  x <- cells(x)
  x[[...]] <- cells(value)
  from_cells(x)
}

#' @export
length.rtensor_traced <- function(x) length(cells(x))

#' @export
dim.rtensor_traced <- function(x) dim(cells(x))

#' @export
names.rtensor_traced <- function(x) {
  if (isTRUE(x$has_unknown_names)) {
    untraceable("The names depend on a parameter. Index by position, as in y[which.max(x)].")
  }
  names(cells(x))
}

#' @export
dimnames.rtensor_traced <- function(x) dimnames(cells(x))

#' @export
`length<-.rtensor_traced` <- function(x, value) from_cells(`length<-`(cells(x), value))

#' @export
`dim<-.rtensor_traced` <- function(x, value) new_traced(`dim<-`(cells(x), value))

#' @export
`names<-.rtensor_traced` <- function(x, value) new_traced(`names<-`(cells(x), value))

#' @export
`dimnames<-.rtensor_traced` <- function(x, value) new_traced(`dimnames<-`(cells(x), value))

#' @export
c.rtensor_traced <- function(...) on_cells(c)(...)

#' @export
rep.rtensor_traced <- function(x, ...) from_cells(rep(cells(x), ...))

#' @export
as.list.rtensor_traced <- function(x, ...) from_cells(as.list(cells(x)))

#' @export
as.data.frame.rtensor_traced <- function(x, ...) from_cells(as.data.frame(cells(x), ...))

#' @export
as.double.rtensor_traced <- function(x, ...) new_traced(as.vector(cells(x)))

#' @export
is.numeric.rtensor_traced <- function(x) TRUE

#' @export
is.matrix.rtensor_traced <- function(x) is.matrix(cells(x))

#' @export
is.array.rtensor_traced <- function(x) is.array(cells(x))

is_missing_data <- function(x) is.na(x <- to_cells(x)) & !(Im(x) > 0) %in% TRUE

is_undefined <- function(x) is.nan(x) | is_missing_data(x)

# Missing data are the same for all parameters, but a computed NaN is not. So the answer is traced, unless the function
# needs a plain one, for an index or an `if`.
#' @export
is.na.rtensor_traced <- function(x) {
  is_missing <- is_missing_data(x)
  if (!tracing$is_na_plain || any(is.na(value_of(x)) & !is_missing)) {
    tracing$has_traced_na <- TRUE
    return(is.nan(x) | is_missing)
  }
  assume_defined(x)
  is_missing
}

#' @export
anyNA.rtensor_traced <- function(x, recursive = FALSE) any(is.na(x))

#' @export
as.character.rtensor_traced <- function(x, ...) rep("<traced>", length(x))

#' @export
print.rtensor_traced <- function(x, ...) {
  cat("A traced value, which at the start is\n")
  print(value_of(x), ...)
  invisible(x)
}
