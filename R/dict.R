#' A dictionary whose keys can be tensors
#'
#' Builds the `feed_dict` of a run. Each name is looked up at once, from the caller's frame outwards, and the nearest
#' variable of that name that holds a tensor gives the key. A name with no such variable is a string key, such as
#' `"x:0"`. For a tensor that has no variable of its own, write `feed[[tensor]] <- value`.
#'
#' As in Python, a change to a dictionary shows wherever it is held. `feed$copy()` gives one that is independent.
#'
#' @param ... Named values. Or one named list, whose names stay strings.
#' @param convert Has no effect: values always come back as they were given.
#' @return A dictionary, with methods for `[[`, `[[<-`, `length()`, `names()` and `as.list()`, and with Python's
#'   `$update()`, `$copy()`, `$get()`, `$keys()` and `$values()`.
#' @examplesIf rtensor_available()
#' a <- tf$placeholder(tf$int16)
#' b <- tf$placeholder(tf$int16)
#' sess <- tf$Session()
#' sess$run(a + b, dict(a = 2, b = 3))
#'
#' feed <- dict(a = 2)
#' feed[[b]] <- 40
#' sess$run(a + b, feed)
#' @export
dict <- function(..., convert = FALSE) {
  values <- list(...)
  names <- names(values)
  frame <- parent.frame()
  if (is.null(names) && length(values) == 1L && (is.list(..1) || inherits(..1, "rtensor_dict"))) {
    return(as_feed(if (is.list(..1)) ..1 else ..1$copy(), emptyenv()))
  }
  if (length(names) != length(values) || !all(nzchar(names))) {
    stop_rtensor("Every value in dict() needs a name, as in dict(x = 1).", class = "TypeError")
  }
  keys <- list()
  for (i in seq_along(names)) keys[[i]] <- key_named(names[[i]], frame)
  new_dict(keys, values)
}

new_dict <- function(keys, values) {
  `attributes<-`(new.env(FALSE, emptyenv()), list(keys = keys, values = values, class = "rtensor_dict"))
}

dict_values <- function(x) `attributes<-`(attr(x, "values"), NULL)

# A dictionary, from one or from a data frame or a list whose names are to be looked up as `dict()` does.
as_feed <- function(x, frame, call = sys.call(sys.parent())) {
  if (inherits(x, c("rtensor_dict", "python.builtin.dict"))) {
    return(x)
  }
  if (!is.null(x) && !is.list(x) || length(names(x)) != length(x) || !all(nzchar(names(x)))) {
    stop_rtensor("Data needs the names of its tensors, as in dict(x = data).", class = "TypeError", call = call)
  }
  new_dict(lapply(names(x), key_named, frame), as.list(x))
}

# The nearest tensor of this name, from `frame` outwards, or else the name itself.
key_named <- function(name, frame) {
  repeat {
    found <- .subset2(frame, name)
    if (!missing(found) && is.object(found) && is_key(found)) {
      return(found)
    }
    if (identical(frame, emptyenv())) {
      return(name)
    }
    frame <- parent.env(frame)
  }
}

# The second class is that of a tensor made through reticulate::import("rtensor").
tensor_classes <- c("tensorflow.tensor", "rtensor._engine.core.tensor.TensorLike")
key_classes <- c(tensor_classes, "tensorflow.python.framework.sparse_tensor.SparseTensor")

is_tensor <- function(x) inherits(x, tensor_classes)

# A sparse tensor is fed as one, and so is a tuple of tensors, such as the state of a recurrent cell.
is_key <- function(x) {
  inherits(x, key_classes) || inherits(x, "rtensor_tuple") && length(x) > 0L && all(vapply(x, is_key, NA))
}

key_position <- function(x, key) {
  identity_of <- function(key) {
    if (is.list(key)) lapply(key, identity_of) else if (is_key(key)) list(reticulate::py_id(key)) else key
  }
  wanted <- identity_of(key)
  Position(function(other) identical(identity_of(other), wanted), attr(x, "keys"), nomatch = length(x) + 1L)
}

#' @export
`[[.rtensor_dict` <- function(x, i) dict_values(x)[key_position(x, i)][[1L]]

#' @export
`[.rtensor_dict` <- `[[.rtensor_dict`

#' @export
`[[<-.rtensor_dict` <- function(x, i, value) {
  position <- key_position(x, i)
  attr(x, "values") <- replace(dict_values(x), position, list(value))
  attr(x, "keys") <- replace(attr(x, "keys"), position, list(i))
  x
}

#' @export
`[<-.rtensor_dict` <- `[[<-.rtensor_dict`

#' @export
`$.rtensor_dict` <- function(x, name) x[[key_named(name, parent.frame())]] %||% dict_method(x, name)

dict_method <- function(x, name) {
  switch(name,
    copy = function() new_dict(attr(x, "keys"), dict_values(x)),
    get = function(key, default = NULL) x[[key]] %||% default,
    keys = function() attr(x, "keys"),
    values = function() dict_values(x),
    update = function(other) {
      other <- dict(other)
      for (key in attr(other, "keys")) x[[key]] <- other[[key]]
      invisible()
    }
  )
}

#' @export
`$<-.rtensor_dict` <- function(x, name, value) { # nolint: object_name_linter.
  x[[key_named(name, parent.frame())]] <- value
  x
}

#' @export
length.rtensor_dict <- function(x) length(attr(x, "keys"))

#' @export
names.rtensor_dict <- function(x) vapply(attr(x, "keys"), key_label, "")

key_label <- function(key) {
  if (is.list(key)) toString(vapply(key, key_label, "")) else if (is_tensor(key)) key$name else as.character(key)
}

#' @export
as.list.rtensor_dict <- function(x, ...) stats::setNames(dict_values(x), names(x))

#' @export
print.rtensor_dict <- function(x, ...) {
  cat("<dict>\n")
  utils::str(as.list(x), no.list = TRUE)
  invisible(x)
}

#' @exportS3Method utils::str
str.rtensor_dict <- function(object, ...) utils::str(as.list(object), ...)

#' @exportS3Method reticulate::r_to_py
r_to_py.rtensor_dict <- function(x, convert = FALSE) {
  reticulate::py_dict(attr(x, "keys"), dict_values(x), convert = convert)
}
