#' Operators and mathematics on tensors
#'
#' R's operators and mathematical functions add ops to the graph. An R operand takes the dtype of the tensor, on either
#' side, and is refused if that dtype cannot hold it. `/` is true division, and `%%` and `%/%` round down.
#' Arithmetic is in that dtype, so integers wrap at its ends. [two-meanings] lists what R and TensorFlow read
#' differently.
#'
#' * Operators: `+ - * / ^ %% %/% %*% == != < <= > >= & | !`.
#' * Element by element: `abs`, `sign`, `sqrt`, `floor`, `ceiling`, `round`, `exp`, `expm1`, `log`, `log1p`, `log2`,
#'   `log10`, the circular and hyperbolic functions and their inverses, `sinpi`, `cospi`, `tanpi`, `Re`, `Im`, `Mod`,
#'   `Arg` and `Conj`.
#' * Over all elements: `sum`, `prod`, `min`, `max`, `mean`, `all` and `any`.
#' * `t()` reverses the axes.
#'
#' `dim()` gives an integer vector if every size is known, a list with `NULL` for each size that is not, and `NULL` if
#' the rank is unknown. `length()` gives the number of elements, or `NA`.
#'
#' `all.equal()` compares the values of constants and eager tensors. Any other tensor is equal only to itself.
#'
#' @examplesIf rtensor_available()
#' p <- tf$constant(c(0.25, 0.5), tf$float64)
#' tf$Session()$run(-sum(p * log2(p) + (1 - p) * log2(1 - p)))
#' dim(tf$placeholder(tf$float32, shape(NULL, 3)))
#' @name tensor-generics
NULL

utils::globalVariables(".Generic")

#' @export
Ops.rtensor_handle <- function(e1, e2) {
  operands <- if (!missing(e2)) {
    list(.Generic, e1, e2)
  } else {
    list(if (.Generic == "!") "!" else paste("unary", .Generic), e1)
  }
  ask_generic(operands, generic_call(.Generic))
}

# The other operand may have methods too: a factor, a data frame, or a tensor from reticulate::import("rtensor").
#' @export
chooseOpsMethod.rtensor_handle <- function(x, y, mx, my, cl, reverse) TRUE # nolint: object_name_linter.

#' @export
`%*%.tensorflow.tensor` <- function(x, y) { # nolint: object_name_linter.
  ask_generic(list("%*%", x, y), generic_call("%*%"))
}

#' @export
Math.tensorflow.tensor <- function(x, ...) ask_generic(list(.Generic, x, ...), generic_call(.Generic))

#' @export
Complex.tensorflow.tensor <- function(z) ask_generic(list(.Generic, z), generic_call(.Generic))

#' @export
Summary.tensorflow.tensor <- function(..., na.rm = FALSE) { # nolint: object_name_linter.
  ask_generic(c(list(.Generic, ...), if (na.rm) list(na.rm = TRUE)), call(.Generic, quote(...)))
}

#' @export
mean.tensorflow.tensor <- function(x, ...) ask_generic(list("mean", x, ...), generic_call("mean"))

#' @export
t.tensorflow.tensor <- function(x) ask_generic(list("t", x), generic_call("t"))

#' @export
dim.tensorflow.tensor <- function(x) if (!is_dead(x)) ask("dim", list(x))
