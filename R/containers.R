#' A dictionary whose keys can be tensors
#'
#' Builds the `feed_dict` of a run. Each name is looked up at once, from the caller's frame outwards, and the nearest
#' variable of that name that holds a tensor gives the key. A name with no such variable is a string key, such as
#' `"x:0"`. For a tensor that has no variable of its own, write `feed[[tensor]] <- value`.
#'
#' @param ... Named values. Or one named list, whose names stay strings.
#' @return A dictionary, with methods for `[[`, `[[<-` and `length()`.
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
dict <- function(...) {
  values <- list(...)
  names <- names(values)
  frame <- parent.frame()
  if (is.null(names) && length(values) == 1L && is.list(values[[1L]])) {
    values <- as.list(values[[1L]])
    names <- names(values)
    frame <- emptyenv()
  }
  if (length(names) != length(values) || !all(nzchar(names))) {
    stop_rtensor("Every value in dict() needs a name, as in dict(x = 1).", class = "TypeError")
  }
  keys <- vector("list", length(names))
  for (i in seq_along(keys)) keys[[i]] <- key_named(names[[i]], frame)
  new_dict(keys, values)
}

new_dict <- function(keys, values) {
  attributes(values) <- list(keys = keys, class = "rtensor_dict")
  values
}

# A dictionary, from one or from a data frame or a list whose names are to be looked up as `dict()` does.
as_feed <- function(x, frame, call = sys.call(sys.parent())) {
  if (inherits(x, c("rtensor_dict", "python.builtin.dict"))) {
    return(x)
  }
  if (!is.null(x) && !is.list(x) || length(names(x)) != length(x)) {
    stop_rtensor("Data needs the names of its tensors, as in dict(x = data).", class = "TypeError", call = call)
  }
  new_dict(lapply(names(x), key_named, frame), as.list(x))
}

# The nearest tensor of this name, from `frame` outwards, or else the name itself.
key_named <- function(name, frame) {
  while (!identical(frame, emptyenv())) {
    found <- .subset2(frame, name)
    if (!missing(found) && is.object(found) && is_key(found)) {
      return(found)
    }
    frame <- parent.env(frame)
  }
  name
}

# The second class is that of a tensor made through reticulate::import("rtensor").
is_tensor <- function(x) inherits(x, c("tensorflow.tensor", "rtensor.core.tensor.TensorLike"))

# A tuple of tensors, such as the state of a recurrent cell, is fed as one.
is_key <- function(x) is_tensor(x) || inherits(x, "rtensor_tuple") && length(x) > 0L && all(vapply(x, is_key, NA))

key_position <- function(x, key) {
  identity_of <- function(key) {
    if (is_tensor(key)) list(reticulate::py_id(key)) else if (is.list(key)) lapply(key, identity_of) else key
  }
  wanted <- identity_of(key)
  Position(function(other) identical(identity_of(other), wanted), attr(x, "keys"), nomatch = length(x) + 1L)
}

#' @export
`[[.rtensor_dict` <- function(x, i) unclass(x)[key_position(x, i)][[1L]]

#' @export
`[[<-.rtensor_dict` <- function(x, i, value) {
  position <- key_position(x, i)
  new_dict(replace(attr(x, "keys"), position, list(i)), replace(unclass(x), position, list(value)))
}

#' @export
`[<-.rtensor_dict` <- `[[<-.rtensor_dict`

#' @export
`$.rtensor_dict` <- function(x, name) x[[key_named(name, parent.frame())]]

#' @export
`$<-.rtensor_dict` <- function(x, name, value) { # nolint: object_name_linter.
  x[[key_named(name, parent.frame())]] <- value
  x
}

#' @export
as.list.rtensor_dict <- function(x, ...) {
  labels <- vapply(attr(x, "keys"), function(key) if (is_tensor(key)) key$name else toString(key), "")
  `attributes<-`(x, list(names = labels))
}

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
  reticulate::py_dict(attr(x, "keys"), unname(as.list(x)), convert = convert)
}

#' A Python tuple
#'
#' An unnamed R list becomes a Python list. Use this where a function needs a tuple.
#'
#' @param ... The items, or one list of them.
#' @return A list that becomes a tuple.
#' @examplesIf rtensor_available()
#' tf$Session()$run(tuple(tf$constant(1), tf$constant("one")))
#' @export
tuple <- function(...) {
  items <- list(...)
  new_tuple(unname(if (length(items) == 1L && is.list(items[[1L]])) items[[1L]] else items))
}

# `type` is the class of a named tuple, so that it can go back to Python as what it was.
new_tuple <- function(items, type = NULL) structure(items, type = type, class = c("rtensor_tuple", "list"))

#' @export
print.rtensor_tuple <- function(x, ...) {
  print(c(x), ...)
  invisible(x)
}

#' @exportS3Method reticulate::r_to_py
r_to_py.rtensor_tuple <- function(x, convert = FALSE) reticulate::tuple(unname(c(x)), convert = convert)

#' The shape of a tensor
#'
#' @param ... Whole numbers, or vectors of them. `NULL` or `NA` is a size that only a run will tell. A scalar integer
#'   tensor will do where the op takes one.
#' @return A list with an integer, a tensor or `NULL` for each axis.
#' @examples
#' shape(NULL, 784)
#' @export
shape <- function(...) {
  call <- sys.call()
  as_sizes <- function(x) {
    if (is.null(x) || is_tensor(x)) {
      return(list(x))
    }
    if (inherits(x, "rtensor_handle")) {
      x <- as.double(x)
    }
    if (length(x) != 1L || is.list(x)) {
      return(Reduce(c, lapply(x, as_sizes), list()))
    }
    if (!is.na(x) && !is_whole(x)) {
      stop_rtensor("A size must be a whole number, not ", deparse1(x), ".", class = "ValueError", call = call)
    }
    list(if (!is.na(x)) as.integer(x))
  }
  as_sizes(unname(list(...)))
}

is_whole <- function(x) is.numeric(x) && !anyNA(x) && all(x == trunc(x) & abs(x) <= .Machine$integer.max)
