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

test_that("every kind of handle can be looked at", {
  sess <- local_session()
  unknown <- tf$placeholder(tf$float32)
  handles <- list(
    tf, tf$nn, tf$add, tf$Session, sess, sess$run, sess$graph, unknown, unknown$op, unknown$shape, tf$float32,
    tf$placeholder(tf$float32, shape(NULL, 2))$shape[[0L]], tf$Variable(1), tf$train$AdamOptimizer(), tf$Summary(),
    tf$ConfigProto(), tf$name_scope("scope"), tf$IndexedSlices(unknown, unknown), tf$TensorArray(tf$float32, 1)
  )
  for (handle in c(handles, unserialize(serialize(handles, NULL)))) {
    expect_no_error(capture.output(print(handle), str(handle), str(list(handle)), dim(handle), length(handle)))
    expect_type(utils::.DollarNames(handle, ""), "character")
  }
  expect_contains(utils::.DollarNames(sess, "^r"), "run")
})

test_that("sapply() and mapply() give lists of tensors, whatever their sizes", {
  x <- tf$placeholder(tf$float32, shape(NULL, 2))
  expect_length(sapply(1:3, function(i) x * i), 3L)
  expect_length(mapply(`+`, list(x, x), 1:2), 2L)
  expect_identical(sapply(list(x, tf$zeros(3)), length), c(NA, 3L))
})

test_that("runs and graphs leave nothing behind, in Python or in R", {
  in_use <- function() {
    gc()
    import("gc")$collect()
    c(python = import("sys")$getallocatedblocks(), r = gc()[[1L]])
  }
  work <- function() {
    for (graph in 1:50) {
      with(tf$Graph()$as_default(), with(tf$Session() %as% sess, {
        x <- tf$placeholder(tf$float32)
        y <- x * 2
        for (i in 1:40) sess$run(y, dict(x = c(i, i)))
      }))
    }
  }
  for (i in 1:2) work()
  before <- in_use()
  work()
  expect_lt(max(in_use() - before), 1000) # a graph takes some hundreds, and a run would leave at least one
})

test_that("`$` reaches the modules that Python must import, and `[[<-` sets an attribute", {
  mnist <- tf$examples$tutorials$mnist$input_data$read_data_sets("", fake_data = TRUE)
  expect_identical(mnist$train$num_examples, 10000L)
  expect_identical(run(tf$python$ops$math_ops$add(1, 2)), 3)
  expect_error(tf$python$nothing, class = "AttributeError")
  config <- tf$ConfigProto()
  config[["allow_soft_placement"]] <- TRUE
  expect_true(config$allow_soft_placement)
})

test_that("a named tuple keeps its class on its way through reticulate", {
  request <- tf$train$SessionRunArgs("x:0")
  expect_identical(reticulate::py_to_r(reticulate::py_get_attr(reticulate::r_to_py(request), "fetches")), "x:0")
})

test_that("an estimator's predictions are a generator, and its own package can be imported", {
  columns <- list(tf$feature_column$numeric_column("x"))
  model <- import("tensorflow_estimator.python.estimator.canned.linear")$LinearRegressor(columns, tempfile())
  predictions <- model$predict(tf$estimator$inputs$numpy_input_fn(list(x = array(c(1, 2, 3))), shuffle = FALSE))
  expect_s3_class(predictions, "python.builtin.generator")
  expect_length(iterate(predictions), 3L)
})
