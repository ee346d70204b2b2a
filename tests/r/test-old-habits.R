# Expected values are those of the tensorflow package 1.14, on TensorFlow 1.15.5.

test_that("handles have the classes that scripts ask for", {
  sess <- local_session()
  x <- tf$constant(1)
  handles <- list(
    framework.ops.Tensor = x, framework.ops.Operation = x$op, framework.ops.Graph = x$graph,
    framework.dtypes.DType = x$dtype, framework.tensor_shape.TensorShape = x$shape, client.session.Session = sess,
    ops.variables.Variable = tf$Variable(1), training.optimizer.Optimizer = tf$train$AdamOptimizer(),
    data.ops.dataset_ops.DatasetV2 = tf$data$Dataset$range(3), ops.rnn_cell_impl.RNNCell = tf$nn$rnn_cell$GRUCell(1)
  )
  has_class <- outer(handles, paste0("tensorflow.python.", names(handles)), Vectorize(inherits))
  expect_identical(unname(has_class), diag(length(handles)) == 1)
})

test_that("a list of fetches may name only some of them", {
  x <- tf$constant(1)
  expect_identical(run(list(tf$no_op(), loss = x, x + 1)), list(NULL, loss = 1, 2))
})

test_that("py_last_error() names the engine's error", {
  try(run(tf$data$Dataset$range(0)$make_one_shot_iterator()$get_next()), silent = TRUE)
  expect_identical(reticulate::py_last_error()$type, "OutOfRangeError")
})

test_that("a seed gives the same numbers after R's mathematics and indexing", {
  sess <- local_session()
  tf$set_random_seed(1)
  m <- tf$constant(matrix(1:6, 2), tf$float32)
  list(log2(m), log(m, 3), log(m, exp(1)), round(m), sinpi(m), m[1, ], m[, 1:2], m[, 1, drop = FALSE], 1 - m^2)
  expect_identical(round(c(sess$run(tf$random_uniform(shape(2)))), 4), c(0.9099, 0.5379))
})

test_that("the console completes names, also those that load on first use", {
  completed <- function(text) {
    utils:::.assignLinebuffer(text)
    utils:::.assignEnd(nchar(text))
    utils:::.guessTokenFromLine()
    utils:::.completeToken()
    utils:::.retrieveCompletions()
  }
  expect_contains(completed("tf$n"), c("tf$nn", "tf$name_scope"))
  expect_contains(completed("tf$train$Sa"), "tf$train$Saver")
  expect_contains(completed("tf$contrib$layers$fu"), "tf$contrib$layers$fully_connected")
  expect_contains(completed("tf$caffe$Arg"), "tf$caffe$ArgMaxLayer")
  expect_false(any(c("tf$core", "tf$ops", "tf$__file__") %in% completed("tf$")))
})
