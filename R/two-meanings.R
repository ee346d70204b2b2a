#' Expressions that R and TensorFlow read differently
#'
#' Under the drop-in (`rtensor run`, or [use_as_tensorflow()]) these mean what they did in the tensorflow package.
#' Otherwise each is an error of class `AmbiguityError`, which shows how to write the meaning that you want.
#'
#' | expression | for R's meaning | for TensorFlow's |
#' | --- | --- | --- |
#' | `x[-1]` | `x[2:NULL]` | `x[-1, style = "python"]` |
#' | `x[[1]]` | `x[1]` | `x[1, style = "python"]` |
#' | `x[i]`, for a tensor `i` | `x[i - 1L, style = "python"]` | `x[i, style = "python"]` |
#' | `m[1]`, with too few indices | `m[1, 1]` | `m[1, all_dims()]` |
#' | `as.list(m)` of a matrix | `as.list(as.array(m))` | `tf$unstack(m)` |
#' | `m * v`, for a plain R vector `v` | `m * matrix(v)` | `m * rbind(v)` |
#' | `v - column`, for a tensor `v` as long as the column | `v[, tf$newaxis] - column` | `v[tf$newaxis, ] - column` |
#' | `mean(x)` of integers | `mean(tf$cast(x, tf$float64))` | `tf$reduce_mean(x)` |
#' | `t(v)` of a vector | `v[tf$newaxis, ]` | `v` |
#' | `Arg(x)` of real numbers | `Arg(tf$cast(x, tf$complex128))` | `tf$angle(x)` |
#'
#' Where only a run can tell the shapes, that run fails with an `InvalidArgumentError`.
#'
#' Any other tensor with one axis, such as the bias in `x %*% w + b`, goes along the rows of a matrix. Functions of
#' `tf`, such as `tf$subtract()`, always have TensorFlow's meaning.
#'
#' @examplesIf rtensor_available()
#' beta <- tf$constant(matrix(c(37, -5)))
#' fitted <- cbind(1, mtcars$wt) %*% beta
#' try(mtcars$mpg - fitted)
#' tf$Session()$run(sum((matrix(mtcars$mpg) - fitted)^2))
#' @name two-meanings
NULL

refuse_ambiguity <- function(..., call) stop_rtensor(..., class = c("AmbiguityError", "ValueError"), call = call)

ask_generic <- function(operands, call) ask(if (is_drop_in()) "generic" else "unambiguous_generic", operands, call)

#' @export
`[[.tensorflow.tensor` <- function(x, i) {
  if (!is.character(i) && !is_drop_in()) {
    refuse_ambiguity(
      "x[[i]] counts from 1 in R, and from 0 in TensorFlow. ",
      'Write x[i] to count from 1, or x[i, style = "python"] to count from 0.',
      call = generic_call("[[")
    )
  }
  NextMethod()
}

#' @export
as.list.tensorflow.tensor <- function(x, ...) {
  if (length(dim(x)) > 1L && !is_drop_in()) {
    refuse_ambiguity(
      "The items of a matrix are its elements in R, and its rows in TensorFlow. ",
      "Write as.list(as.array(x)) for the elements, or tf$unstack(x) for the rows.",
      call = generic_call("as.list")
    )
  }
  NextMethod()
}

# R's own methods would look at the handle, not at the values.

#' @export
is.na.tensorflow.tensor <- function(x) {
  if (is_drop_in()) NextMethod() else unsupported("is.na() of a tensor", "Use tf$is_nan().", generic_call("is.na"))
}

#' @export
cbind.tensorflow.tensor <- function(...) {
  unsupported("cbind() or rbind() of tensors", "Use tf$stack() or tf$concat().", call = NULL)
}

#' @export
rbind.tensorflow.tensor <- cbind.tensorflow.tensor
