test_that("old scripts get answers about the installation", {
  expect_identical(tf_version(), package_version("1.15"))
  expect_output(print(tf_config()), "TensorFlow v1.15.5")
  expect_identical(tf_gpu_configured(verbose = FALSE), tf$test$is_gpu_available())
  expect_message(install_tensorflow(version = "1.13.1"), "nothing to install")
  expect_identical(use_compat("v1"), tf)
  expect_identical(run_dir(), getwd())
  expect_true(reticulate::py_has_attr(tf, "Session"))
  expect_false(reticulate::py_has_attr(tf, "mul"))
})

test_that("a Python that has gone does not stop a script whose Python is chosen", {
  for (use in c(use_python, use_virtualenv, use_condaenv)) {
    expect_message(use("r-tensorflow", required = TRUE), "RETICULATE_PYTHON")
  }
})

test_that("what is not provided says so", {
  for (call in expression(
    train(1), evaluate(1), train_and_evaluate(1), tf_function(sum), tf_probability(), install_tensorflow_extras("keras")
  )) {
    expect_error(eval(call), "does not provide", class = "NotImplementedError")
  }
})

test_that("TensorFlow's modules are imported as handles, and others by reticulate", {
  expect_identical(import("tensorflow"), tf)
  expect_identical(run(import("tensorflow.nn")$relu(c(-1, 2))), array(c(0, 2)))
  expect_identical(import("math")$hypot(3, 4), 5)
  expect_error(import("tensorflow.nothing"), class = "ModuleNotFoundError")
})

test_that("iterate() takes items one at a time, and simplifies", {
  expect_identical(iterate(tf$TensorShape(c(2, 3)), as.integer), 2:3)
  expect_identical(iterate(list(1, "a")), list(1, "a"))
  expect_identical(iterate(import("builtins")$iter(1:2), simplify = FALSE), list(1L, 2L))
  endless <- ask("iterator", list(import("itertools")$count()))
  expect_error(iterate(endless, function(i) if (i == 3L) stop("enough")), "enough")
})

test_that("TensorBoard serves the scalars that R wrote, until it is stopped", {
  sess <- local_session()
  folder <- file.path(withr::local_tempdir(), "logs, and more")
  writer <- tf$summary$FileWriter(folder)
  writer$add_summary(sess$run(tf$summary$scalar("answer", 42)), 7)
  writer$close()
  expect_output(address <- tensorboard(folder, launch_browser = FALSE), "http://127.0.0.1:")
  withr::defer(stop_viewer(viewer))
  withr::local_envvar(no_proxy = "127.0.0.1")
  page <- paste0(address, "/data/plugin/scalars/scalars?run=.&tag=answer")
  read <- function() tryCatch(readLines(page, warn = FALSE), warning = function(condition) "")
  for (attempt in 1:100) if (nzchar(scalars <- read())) break else Sys.sleep(0.1)
  expect_match(scalars, "7, 42.0", fixed = TRUE)
  expect_output(tensorboard(action = "stop"), "stopped")
  expect_identical(read(), "")
})
