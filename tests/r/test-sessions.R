test_that("gradient descent fits the line that lm() fits", {
  sess <- local_session()
  speed <- scale(cars$speed)[, 1L]
  x <- tf$placeholder(tf$float32, shape(NULL))
  y <- tf$placeholder(tf$float32, shape(NULL))
  intercept <- tf$Variable(0)
  slope <- tf$Variable(0)
  train <- tf$train$GradientDescentOptimizer(0.2)$minimize(mean((intercept + slope * x - y)^2))
  sess$run(tf$global_variables_initializer())
  for (step in 1:50) sess$run(train, feed_dict = dict(x = speed, y = cars$dist))
  expect_equal(unlist(sess$run(c(intercept, slope))), unname(coef(lm(cars$dist ~ speed))), tolerance = 1e-5)
})

test_that("feeding a matrix makes one copy at most", {
  sess <- local_session()
  tracemalloc <- reticulate::import("tracemalloc")
  data <- matrix(1, 1000, 1000)
  copies <- function(dtype) {
    x <- tf$placeholder(dtype)
    largest <- max(x)
    tracemalloc$start()
    on.exit(tracemalloc$stop())
    sess$run(largest, dict(x = data))
    round(tracemalloc$get_traced_memory()[[2L]] / (length(data) * dtype$size))
  }
  expect_identical(c(copies(tf$float32), copies(tf$float64)), c(1, 0))
})

test_that("a model is trained, logged, saved and restored", {
  sess <- local_session()
  folder <- withr::local_tempdir()
  with(tf$variable_scope("model"), w <- tf$get_variable("w", 2, initializer = tf$zeros_initializer()))
  loss <- sum((w - c(1, 2))^2)
  optimizer <- tf$train$AdamOptimizer(0.5)
  clipped <- lapply(optimizer$compute_gradients(loss), function(pair) list(sign(pair[[1L]]), pair[[2L]]))
  train <- optimizer$apply_gradients(clipped)
  summary <- tf$summary$scalar("loss", loss)
  saver <- tf$train$Saver(max_to_keep = 2)
  writer <- tf$summary$FileWriter(folder)

  sess$run(tf$global_variables_initializer())
  for (step in c(1, 2)) writer$add_summary(sess$run(list(summary, train))[[1L]], step)
  writer$close()
  events <- as.list(tf$train$summary_iterator(list.files(folder, full.names = TRUE)))[-1L]
  logged <- vapply(events, function(event) c(event$step, event$summary$value[[0L]]$simple_value), c(0, 0))
  expect_equal(logged, rbind(1:2, c(5, 2.5)), tolerance = 1e-4)

  path <- saver$save(sess, file.path(folder, "model"), global_step = 1e5)
  expect_identical(basename(path), "model-100000")
  restored <- tf$Session()
  saver$restore(restored, path)
  expect_equal(restored$run(w), array(c(1, 1)), tolerance = 1e-4)
})

test_that("a SavedModel is exported, replaced and viewed, and other files are safe", {
  sess <- local_session()
  x <- tf$placeholder(tf$float32, name = "x")
  w <- tf$Variable(2)
  y <- tf$multiply(x, w, name = "y")
  folder <- file.path(withr::local_tempdir(), "new", "model")
  export <- function(value, ..., outputs = list(y = y)) {
    sess$run(w$assign(value))
    export_savedmodel(sess, folder, list(x = x), outputs, ...)
  }
  served <- function() {
    with(tf$Session(graph = tf$Graph()) %as% server, {
      signature <- tf$saved_model$load(server, list("serve"), folder)$signature_def$serving_default
      server$run(signature$outputs$y$name, dict(`x:0` = 10))
    })
  }
  export(2)
  expect_identical(export(3, as_text = TRUE), file.path(folder, "saved_model.pbtxt"))
  expect_error(export(4, outputs = list(y = "no tensor")), class = "rtensor_error")
  expect_error(export(4, overwrite = FALSE, versioned = FALSE), "`overwrite` is FALSE")
  versioned <- export(4, overwrite = FALSE)
  expect_match(versioned, "model/[0-9]{14}/saved_model.pb$")
  expect_error(export(4), "not just a SavedModel")
  expect_identical(served(), 30)
  expect_identical(list.files(dirname(folder)), "model")

  expect_error(view_savedmodel(folder), "but holds 2")
  local_mocked_bindings(tensorboard = function(log_dir) list.files(log_dir, full.names = TRUE))
  events <- as.list(tf$train$summary_iterator(view_savedmodel(list.dirs(folder)[[2L]])))
  expect_contains(vapply(as.list(tf$GraphDef$FromString(events[[2L]]$graph_def)$node), function(x) x$name, ""), "y")
})
