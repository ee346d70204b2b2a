#' Names of the tensorflow package that rtensor lacks
#'
#' Each of these stops with an error that says what to use. `train()`, `evaluate()` and `train_and_evaluate()` are
#' generics, for which other packages may have methods.
#'
#' @param object,f,packages,... Not used.
#' @return They do not return.
#' @examples
#' try(train(NULL))
#' try(evaluate(NULL))
#' try(train_and_evaluate(NULL))
#' try(tf_function(identity))
#' try(tf_probability())
#' try(install_tensorflow_extras("keras"))
#' @name unsupported
NULL

unsupported <- function(what, advice, call = sys.call(-1L)) {
  stop_rtensor("rtensor does not provide ", what, ". ", advice, class = "NotImplementedError", call = call)
}

#' @rdname unsupported
#' @export
train <- function(object, ...) UseMethod("train")

#' @rdname unsupported
#' @export
evaluate <- function(object, ...) UseMethod("evaluate")

#' @rdname unsupported
#' @export
train_and_evaluate <- function(object, ...) UseMethod("train_and_evaluate")

#' @export
train.default <- function(object, ...) {
  unsupported("the methods of tfestimators or keras", "To train a graph, see ?train_steps.")
}

#' @export
evaluate.default <- train.default

#' @export
train_and_evaluate.default <- train.default

#' @rdname unsupported
#' @export
tf_function <- function(f, ...) unsupported("tf_function()", "A session compiles the graph that it runs.")

#' @rdname unsupported
#' @export
tf_probability <- function() unsupported("TensorFlow Probability", "To fit a likelihood, see ?as_objective.")

#' @rdname unsupported
#' @export
install_tensorflow_extras <- function(packages, ...) {
  unsupported("install_tensorflow_extras()", "Use reticulate::py_require(), or pip in a Python of your own.")
}
