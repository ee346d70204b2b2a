#' Keras models and their histories
#'
#' R's generics for what `tf$keras` makes. The keras package has methods of its own for models, which come first.
#'
#' @param object A Keras model.
#' @param newdata The examples, one in each row; or a list with such an array for each input.
#' @param x What a model's `fit` returned.
#' @param ... For `predict()` and `summary()`, passed on to the model's method of that name. For `plot()`, passed on to
#'   [graphics::matplot()], as in `log = "y"`.
#' @return `predict()` gives an array for each output. `as.data.frame()` gives the column `epoch`, which counts from 1,
#'   and a column for each metric. `plot()` draws each metric, with its values in validation, and gives that data frame
#'   invisibly.
#' @examplesIf rtensor_available()
#' model <- tf$keras$Sequential(list(tf$keras$layers$Dense(1, input_shape = 1)))
#' model$compile(tf$keras$optimizers$SGD(0.001), "mse", metrics = "mae")
#' history <- model$fit(cars["speed"], cars["dist"], epochs = 10, validation_split = 0.2, verbose = 0)
#' plot(history)
#' predict(model, matrix(c(10, 20)))
#' @name keras-methods
NULL

#' @rdname keras-methods
#' @exportS3Method stats::predict
predict.rtensor_keras_model <- function(object, newdata, ...) object$predict(newdata, ...)

#' @rdname keras-methods
#' @export
summary.rtensor_keras_model <- function(object, ...) object$summary(...)

#' @rdname keras-methods
#' @export
as.data.frame.rtensor_epochs <- function(x, ...) {
  as.data.frame(lapply(ask("epochs", list(x)), as.vector), check.names = FALSE)
}

#' @rdname keras-methods
#' @export
plot.rtensor_epochs <- function(x, ...) {
  epochs <- as.data.frame(x)
  if (nrow(epochs) == 0L) {
    stop_rtensor("The history has no epochs.")
  }
  metrics <- setdiff(names(epochs), c("epoch", paste0("val_", names(epochs))))
  if (length(metrics) > 1L) {
    settings <- graphics::par(mfrow = grDevices::n2mfrow(length(metrics)), mar = c(4, 4, 1, 1))
    on.exit(graphics::par(settings))
  }
  for (metric in metrics) {
    curves <- epochs[intersect(paste0(c("", "val_"), metric), names(epochs))]
    draw <- function(type = "o", xlab = "epoch", ylab = metric, col = c(1L, 4L), lty = 1L, pch = 20L, ...) {
      graphics::matplot(epochs$epoch, curves, type, lty, pch = pch, col = col, xlab = xlab, ylab = ylab, ...)
      if (length(curves) > 1L) graphics::legend("right", c("training", "validation"), col = col, lty = lty, bty = "n")
    }
    draw(...)
  }
  invisible(epochs)
}
