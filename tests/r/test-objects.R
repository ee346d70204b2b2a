test_that("an R function runs in py_func, and its results are cast", {
  x <- tf$constant(matrix(1:4, 2))
  both <- tf$py_func(function(m) list(colSums(m), m[1, 2]), list(x), list(tf$int16, tf$float32))
  expect_identical(run(both), list(array(c(3L, 7L)), 3))
  expect_identical(run(tf$py_func(function() TRUE, list(), tf$float32)), 1)
  expect_identical(run(tf$py_func(toupper, list("a"), tf$string)), "A")
})

test_that("a condition in an R function reaches the caller", {
  sess <- local_session()
  expect_error(sess$run(tf$py_func(function() stop("no luck"), list(), tf$float32)), "no luck", class = "UnknownError")
  warns <- tf$py_func(function() as.double("x"), list(), tf$float32)
  expect_match(tryCatch(sess$run(warns), warning = conditionMessage), "NAs introduced")
  expect_message(sess$run(tf$py_func(function() message("hello"), list(), list())), "hello")
  jumps <- tf$py_func(function() invokeRestart("leave"), list(), tf$float32)
  expect_error(withRestarts(sess$run(jumps), leave = function() NULL), "must return", class = "UnknownError")
  expect_identical(sess$run(tf$constant(1)), 1)
})

test_that("a Python callable is an R function", {
  sess <- local_session()
  x <- tf$placeholder(tf$int16)
  expect_identical(lapply(1:2, sess$make_callable(x * 2, list(x))), list(2L, 4L))
})

test_that("nested fields can be set", {
  config <- tf$ConfigProto(device_count = list(CPU = 2))
  config$gpu_options$allow_growth <- TRUE
  expect_true(config$gpu_options$allow_growth)
  expect_s3_class(tf$Session(config = config), "rtensor_handle")
})

test_that("a protocol buffer goes to bytes and back, whether or not they are text", {
  for (value in list(list(tag = "loss"), list(tag = "loss", simple_value = -1))) {
    message <- tf$Summary(value = list(do.call(tf$Summary$Value, value)))
    expect_true(tf$Summary$FromString(message$SerializeToString()) == message)
  }
  expect_identical(as.list(message$value)[[1L]]$simple_value, -1)
  expect_identical(tf$Event(step = 3)$step, 3L)
})

test_that("R's collector frees the Python object", {
  reference <- reticulate::import("weakref", convert = FALSE)$ref
  sess <- tf$Session()
  sess$run(tf$constant(1))
  watcher <- reference(sess)
  rm(sess)
  gc()
  reticulate::import("gc")$collect()
  expect_null(reticulate::py_to_r(watcher()))
})
