# Writing R values for `rtensor/_rbridge/arguments.py`. This side only says what each value is, in a form that
# reticulate carries without loss. The rules for making tensors of them are in `rtensor/_rbridge/values.py`.

write_each <- function(values) .Call(C_write_each, values, write_other)

write_value <- function(x) write_each(list(x))[[1L]]

# `src/arguments.c` does the rest: live handles, dictionaries, unnamed lists, and most numbers.
write_other <- function(x) {
  if (is.object(x)) {
    return(write_object(x))
  }
  switch(typeof(x),
    double = ,
    integer = ,
    complex = write_vector(x),
    logical = if (is_plain_scalar(x)) x else write_vector(x),
    character = write_text(x),
    raw = if (is.array(x)) write_vector(x) else list("raw", x),
    list = write_list(x),
    closure = ,
    builtin = ,
    special = write_function(x),
    refusal("an R ", typeof(x), " has no counterpart in TensorFlow.")
  )
}

write_object <- function(x) {
  switch(class(x)[[1L]],
    tensorflow.tensor = ,
    rtensor_handle = live_handle(x),
    rtensor_root = list("root"),
    rtensor_dict = list("dict", write_each(attr(x, "keys")), write_each(dict_values(x))),
    rtensor_tuple = list("tuple", write_each(x), attr(x, "type")),
    rtensor_wire = unclass(x),
    write_foreign_object(x)
  )
}

write_foreign_object <- function(x) {
  if (inherits(x, c("python.builtin.dict", "python.builtin.tuple"))) {
    list("container", x)
  } else if (inherits(x, "python.builtin.object")) {
    list("python", x)
  } else if (inherits(x, "integer64")) {
    write_vector(x, "integer64")
  } else if (is.factor(x)) {
    write_text(structure(as.character(x), dim = dim(x)), "factor")
  } else if (is.data.frame(x)) {
    write_data_frame(x)
  } else if (is.double(x) && !is.numeric(x) || isS4(x) || is.environment(x)) {
    refusal("an R object of class ", class(x)[[1L]], " is not plain data. Convert it to numbers or strings first.")
  } else {
    write_value(unclass(x))
  }
}

is_plain_scalar <- function(x) length(x) == 1L && !is.array(x) && !is.na(x)

# With a `dim`, reticulate hands NumPy the vector's memory. Without one it would build a list, item by item.
write_vector <- function(x, type = typeof(x)) {
  force(type)
  has_dim <- is.array(x)
  if (typeof(x) %in% c("double", "integer", "logical")) {
    x <- .Call(C_view_with_dim, x, dim(x) %||% length(x))
  } else if (!has_dim) {
    dim(x) <- length(x)
  }
  list("vector", type, x, has_dim)
}

write_text <- function(x, type = "character") {
  x <- as_utf8(x)
  if (!all(validUTF8(x))) {
    return(refusal("a string is not valid text in its encoding. Pass bytes as a raw vector."))
  }
  if (type == "character" && is_plain_scalar(x)) x else write_vector(x, type)
}

as_utf8 <- function(x) {
  marks <- Encoding(x)
  is_legacy_locale <- !l10n_info()[["UTF-8"]] && !Sys.getlocale("LC_CTYPE") %in% c("C", "POSIX")
  recoded <- marks == "latin1" | (marks == "unknown" & is_legacy_locale)
  x[recoded] <- enc2utf8(x[recoded])
  if (length(x) > 0L) {
    Encoding(x) <- "UTF-8"
  }
  x
}

write_data_frame <- function(x) {
  usable <- vapply(x, function(column) is.logical(column) || is.numeric(column) && !inherits(column, "integer64"), NA)
  if (!all(usable)) {
    return(refusal("a data frame must hold only plain numbers, but `", names(x)[!usable][[1L]], "` does not."))
  }
  write_value(as.matrix(x))
}

write_list <- function(x) {
  keys <- names(x)
  if (is.array(x) && all(vapply(x, is.raw, NA))) {
    list("byte strings", `attributes<-`(x, NULL), as.list(dim(x)))
  } else if (!any(nzchar(keys))) {
    list("list", write_each(x))
  } else {
    list("dict", write_each(as.list(keys)), write_each(x))
  }
}

# The other side raises a refusal, because it knows which argument or tensor the value was for.
refusal <- function(...) list("refusal", paste0(...))

# A value that is in wire form already.
wire <- function(...) structure(list(...), class = "rtensor_wire")
