# Functions that move the elements of traced values about, or ask only for their shape.

shape_overloads <- function() {
  moving <- c(
    "c", "rep_len", "rep.int", "matrix", "array", "t", "aperm", "diag", "diag<-", "drop", "as.array", "unlist",
    "unname", "split", "unsplit", "asplit", "toeplitz", "embed", "simplify2array", "structure", "attr<-",
    "attributes<-", "rownames<-", "colnames<-", "unclass", "data.matrix", "head", "tail", "relist", "as.table",
    "class<-"
  )
  asking <- c(
    "is.vector", "is.atomic", "is.recursive", "is.double", "is.environment", "typeof", "mode", "class",
    "oldClass", "storage.mode", "inherits", "attr", "attributes", "isSymmetric", "format"
  )
  c(
    sapply(moving, function(name) on_cells(r_function(name))),
    sapply(asking, function(name) of_traced_only(r_function(name), on_value(r_function(name)))),
    cbind = binder(cbind), rbind = binder(rbind), as.vector = traced_as_vector, as.matrix = traced_as_matrix,
    seq = traced_seq, seq.int = traced_seq, approx = traced_approx, Re = identity,
    diff = traced_diff, rev = traced_rev, na.omit = traced_na_omit, na.exclude = traced_na_omit,
    cat = function(...) NULL,
    as.character = decides, sprintf = function(...) do.call(sprintf, lapply(list(...), value_of)),
    `storage.mode<-` = function(x, value) if (value == "integer") trunc(x) else x
  )
}

of_traced_only <- function(original, overload) function(x, ...) if (is_traced(x)) overload(x, ...) else original(x, ...)

# An argument that is a variable gives its name to its row or column.
binder <- function(original) {
  function(..., deparse.level = 1) { # nolint: object_name_linter.
    parts <- lapply(list(...), cells)
    written <- vapply(as.list(substitute(list(...)))[-1L], function(x) if (is.name(x)) as.character(x) else "", "")
    given <- names(parts) %||% character(length(parts))
    names(parts) <- ifelse(nzchar(given) | deparse.level == 0, given, written)
    from_cells(do.call(original, parts))
  }
}

traced_as_vector <- function(x, mode = "any") {
  if (mode %in% c("numeric", "double")) as.double(x) else on_cells(as.vector)(x, mode)
}

traced_as_matrix <- function(x, ...) {
  size <- attr(to_cells(x), "Size") # of a result of dist()
  if (is.null(size)) {
    return(on_cells(as.matrix)(x))
  }
  lower <- matrix(0, size, size, dimnames = rep(list(seq_len(size)), 2L))
  lower[lower.tri(lower)] <- cells(x)
  from_cells(lower + t(lower))
}

traced_diff <- function(x, lag = 1L, differences = 1L, ...) {
  rows <- function(x, kept) if (is.matrix(x)) x[kept, , drop = FALSE] else x[kept]
  for (i in seq_len(differences)) {
    earlier <- seq_len(max(NROW(x) - lag, 0L))
    x <- rows(x, earlier + lag) - rows(x, earlier)
  }
  x
}

# nolint start: object_name_linter. The arguments have R's names.
traced_seq <- function(from = 1, to = NULL, by = NULL, length.out = NULL, along.with = NULL) {
  # nolint end
  if (nargs() == 1L && (length(from) > 1L || !is.null(along.with))) {
    return(seq_along(along.with %||% from))
  }
  if (is.null(length.out %||% along.with) || is_traced(length.out) || !is.null(to) && !is.null(by)) {
    untraceable("Its length depends on a parameter. Write `from` and a fixed `length.out`.")
  }
  count <- ceiling(length.out %||% length(along.with))
  from + (seq_len(count) - 1) * (by %||% if (is.null(to)) 1 else (to - from) / max(count - 1, 1))
}

traced_approx <- function(x, y, xout, method = "linear", rule = 1) {
  if (is_traced(x) || is_traced(xout) || anyDuplicated(x)) {
    untraceable("Only `y` may depend on a parameter, at distinct `x`. Write the interpolation with pmin() and pmax().")
  }
  y <- as.double(y)[order(x)]
  at <- stats::approx(sort(x), seq_along(x), xout, method, rule = rule)$y
  list(x = xout, y = y[floor(at)] * (1 - at %% 1) + y[ceiling(at)] * (at %% 1))
}

traced_na_omit <- function(object, ...) {
  if (is_traced(object) && is.null(dim(object))) {
    return(select_defined(object[!is_missing_data(object)]))
  }
  is_complete <- stats::complete.cases(value_of(object))
  assume_defined(object)
  if (is.matrix(object)) object[is_complete, , drop = FALSE] else object[is_complete]
}
