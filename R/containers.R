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
r_to_py.rtensor_tuple <- function(x, convert = FALSE) {
  items <- unname(c(x))
  type <- attr(x, "type")
  if (is.null(type)) reticulate::tuple(items, convert = convert) else do.call(reticulate::py_call, c(list(type), items))
}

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
