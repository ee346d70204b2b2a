test_that("a failed run is classed by TensorFlow's error, and the session stays usable", {
  sess <- local_session()
  x <- tf$placeholder(tf$float32, name = "x")
  error <- expect_error(sess$run(x + 1), "Placeholder 'x'")
  expect_identical(class(error), c("InvalidArgumentError", "OpError", "rtensor_error", "error", "condition"))
  expect_identical(deparse(conditionCall(error)), "sess$run(x + 1)")
  expect_identical(error$exception$op$name, "x")
  expect_error(sess$run(tf$Variable(1)), class = "FailedPreconditionError")
  expect_identical(sess$run(x + 1, dict(x = 1)), 2)
})

test_that("a refused feed names its tensor and changes no variable", {
  sess <- local_session()
  x <- tf$placeholder(tf$int16, name = "x")
  count <- tf$Variable(0L)
  sess$run(count$initializer)
  step <- list(tf$assign_add(count, 1), x)
  expect_error(sess$run(step, dict(x = 2.7)), "Placeholder 'x' cannot be fed", class = "ValueError")
  expect_error(sess$run(step, dict(x = Sys.Date())), "`?x:0", class = "TypeError")
  expect_identical(sess$run(count), 0L)
})

test_that("an error names the op and the line that made it", {
  local_session()
  file <- withr::local_tempfile(lines = c("layer <- function(x) {", "  x <- x + 1", "  tf$matmul(x, x)", "}"))
  source(file, local = TRUE, keep.source = TRUE)
  error <- expect_error(layer(tf$zeros(2:3)), "MatMul 'MatMul' cannot multiply", class = "ValueError")
  expect_match(conditionMessage(error), paste0(file, ", line 3."), fixed = TRUE)
})

test_that("misuse says what is wrong", {
  sess <- local_session()
  other <- with(tf$Graph()$as_default(), tf$constant(1))
  x <- tf$constant(1)
  expect_error(sess$run(other), "not an element of this graph", class = "ValueError")
  expect_error(tf$mul, "renamed it to tf.multiply", class = "AttributeError")
  expect_error(tf$add(x, y = quote(a)), "Cannot use `y`: an R symbol", class = "TypeError")
  sess$close()
  expect_error(sess$run(x), "closed Session", class = "RuntimeError")
})

test_that("a handle that lost its object is safe to look at, and refused in use", {
  dead <- unserialize(serialize(tf$constant(1), NULL, version = 2L))
  expect_output(print(dead), "no Python object")
  expect_null(dim(dead))
  expect_error(dead + 1, "saved and read back", class = "TypeError")
})
