#' Run many training steps
#'
#' Runs `train` `steps` times without returning to R in between. The data is converted once. Ctrl-C stops the loop and
#' keeps what has been learnt.
#'
#' Batches pass through all the rows before any row comes again. Rows that are left at the end of one pass start the
#' next, so every batch is full. [set.seed()] decides the order.
#'
#' @param session A session whose variables are initialised.
#' @param train The op to run, or a list of them.
#' @param steps How many times to run it.
#' @param data The examples, one in each row: a [dict()] of matrices, arrays, vectors or data frames. Or one data frame,
#'   whose columns are named as in a `dict()`.
#' @param batch_size The rows in one step. By default, all.
#' @param feed_dict What is fed whole at every step, such as a dropout rate.
#' @param metrics A named list of tensors, each of one number, to record at every step.
#' @param shuffle Whether each pass takes the rows in a new random order.
#' @param progress Whether to show a progress bar.
#' @return The history, invisibly: a data frame with the column `step` and a column for each metric. `plot()` draws it.
#' @examplesIf rtensor_available()
#' x <- tf$placeholder(tf$float32, shape(NULL, 4))
#' y <- tf$placeholder(tf$int32, shape(NULL))
#' logits <- x %*% tf$Variable(tf$zeros(shape(4, 3)))
#' loss <- mean(tf$nn$sparse_softmax_cross_entropy_with_logits(labels = y, logits = logits))
#' step <- tf$train$AdamOptimizer(0.05)$minimize(loss)
#' sess <- tf$Session()
#' sess$run(tf$global_variables_initializer())
#'
#' flowers <- dict(x = iris[1:4], y = as.integer(iris$Species) - 1L)
#' history <- train_steps(sess, step, 300, flowers, batch_size = 32, metrics = list(loss = loss))
#' plot(history)
#' @export
train_steps <- function(session, train, steps, data = NULL, batch_size = NULL, feed_dict = NULL, metrics = list(),
                        shuffle = TRUE, progress = !isTRUE(getOption("knitr.in.progress"))) {
  check_count(steps, lowest = 0L)
  check_count(batch_size %||% 1L, "batch_size")
  labels <- names(if (is.list(metrics)) metrics)
  if (!is.list(metrics) || length(setdiff(labels, c("", "step"))) != length(metrics)) {
    stop_rtensor("`metrics` must be a list with distinct names, as in list(loss = loss).", class = "TypeError")
  }
  frame <- parent.frame()
  values <- ask("train", list(
    session, train, steps, as_feed(data, frame), batch_size, as_feed(feed_dict, frame),
    new_dict(as.list(labels), metrics), shuffle, progress
  ))
  colnames(values) <- labels
  history <- data.frame(step = seq_len(steps), values, check.names = FALSE)
  invisible(structure(history, class = c("rtensor_history", "data.frame")))
}

check_count <- function(x, name = deparse(substitute(x)), lowest = 1L, call = sys.call(-1L)) {
  if (length(x) != 1L || !is_whole(x) || x < lowest) {
    stop_rtensor("`", name, "` must be one whole number, at least ", lowest, ".", class = "ValueError", call = call)
  }
}

#' @rdname train_steps
#' @param x A history.
#' @param ... Passed on to [graphics::plot.default()], as in `log = "y"`.
#' @export
plot.rtensor_history <- function(x, ...) {
  metrics <- setdiff(names(x), "step")
  if (length(metrics) == 0L) {
    stop_rtensor("The history has no metrics. Give train_steps() some, as in metrics = list(loss = loss).")
  }
  if (length(metrics) > 1L) {
    settings <- graphics::par(mfrow = grDevices::n2mfrow(length(metrics)), mar = c(4, 4, 1, 1))
    on.exit(graphics::par(settings))
  }
  for (metric in metrics) {
    draw <- function(type = "l", xlab = "step", ylab = metric, ...) {
      plot(x$step, x[[metric]], type = type, xlab = xlab, ylab = ylab, ...)
    }
    draw(...)
  }
  invisible(x)
}
