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
