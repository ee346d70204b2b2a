keras <- tf$keras

local_model <- function(frame = parent.frame()) {
  keras$backend$clear_session()
  withr::defer(keras$backend$clear_session(), frame)
  model <- keras$Sequential(list(keras$layers$Dense(2, "softmax", kernel_initializer = "zeros", input_shape = 1)))
  model$compile(keras$optimizers$SGD(0), "sparse_categorical_crossentropy", metrics = "accuracy")
  model
}
x <- matrix(1:4)
y <- c(0, 0, 0, 1)

test_that("one number is a shape, and one callback is a list", {
  model <- local_model()
  model$add(keras$layers$RepeatVector(3))
  model$add(keras$layers$Reshape(6))
  expect_equal(predict(model, x), matrix(0.5, 4, 6))
  seen <- NULL
  model$predict(x, callbacks = keras$callbacks$LambdaCallback(on_predict_end = function(logs) seen <<- "the end"))
  expect_identical(seen, "the end")
})

test_that("the names of class weights are numbers", {
  history <- local_model()$fit(x, y, class_weight = list(`0` = 1, `1` = 5), verbose = 0)
  expect_equal(as.data.frame(history)$loss, 2 * log(2), tolerance = 1e-6)
})

test_that("a dataset of tuples gives inputs and targets", {
  model <- local_model()
  batches <- tf$data$Dataset$from_tensor_slices(tuple(x, matrix(y)))$batch(2)
  expect_equal(unlist(model$evaluate(batches, verbose = 0)), c(log(2), 0.75), tolerance = 1e-6)
})

test_that("a history is a data frame and a plot, even if some epochs had no validation", {
  history <- local_model()$fit(x, y, epochs = 3, validation_data = list(x, 1 - y), validation_freq = 2, verbose = 0)
  second <- c(NA, 1, NA)
  expected <- data.frame(epoch = 1:3, loss = log(2), acc = 0.75, val_loss = log(2) * second, val_acc = 0.25 * second)
  expect_equal(as.data.frame(history), expected, tolerance = 1e-6)
  withr::local_pdf(NULL)
  expect_identical(plot(history, log = "y"), as.data.frame(history))
})

test_that("R functions are losses and metrics, and a file has their names", {
  model <- local_model()
  functions <- list(r_loss = function(true, guess) mean(guess^2), r_metric_2 = function(true, guess) max(guess))
  model$compile("sgd", functions$r_loss, metrics = list("mae", functions$r_metric_2))
  model$save(path <- withr::local_tempfile(fileext = ".h5"))
  expect_error(keras$models$load_model(path), "r_loss")
  loaded <- keras$models$load_model(path, custom_objects = functions)
  expect_identical(loaded$metrics_names, c("loss", "mean_absolute_error", "r_metric_2"))
  expect_equal(unlist(loaded$evaluate(x, matrix(0, 4, 2), verbose = 0)), c(0.25, 0.5, 0.5))
})

test_that("saveRDS() refuses to lose a model's weights", {
  expect_error(saveRDS(local_model(), withr::local_tempfile()), "HDF5", class = "SaveError")
})

test_that("use_session_with_seed() tells the keras package", {
  told <- list()
  for (hook in c("tensorflow.on_before_use_session", "tensorflow.on_use_session")) {
    setHook(hook, function(...) told[[length(told) + 1L]] <<- list(...))
  }
  withr::defer(for (hook in c("on_before_use_session", "on_use_session")) {
    setHook(paste0("tensorflow.", hook), NULL, "replace")
  })
  withr::local_preserve_seed()
  withr::defer(tf$reset_default_graph())
  sess <- use_session_with_seed(1, quiet = TRUE)
  expect_identical(told, list(list(TRUE), list(sess, TRUE)))
})
