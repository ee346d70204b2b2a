# The rows that `train_steps()` feeds in each step, with row i as the number 2^(i - 1).
rows_fed <- function(count, ...) {
  x <- tf$placeholder(tf$float64, shape(NULL, 1))
  history <- train_steps(
    tf$Session(), tf$no_op(), ...,
    data = dict(x = 2^(seq_len(count) - 1)), metrics = list(rows = sum(x)), progress = FALSE
  )
  history$rows
}

test_that("one call does what a loop in R does, from a data frame's columns", {
  sess <- local_session()
  speed <- tf$placeholder(tf$float32, shape(NULL))
  distance <- tf$placeholder(tf$float32, shape(NULL), name = "dist")
  rate <- tf$placeholder(tf$float32)
  slope <- tf$Variable(0)
  loss <- mean((slope * speed - distance)^2)
  step <- tf$train$GradientDescentOptimizer(rate)$minimize(loss)
  sess$run(slope$initializer)
  feed <- dict(speed = cars$speed, distance = cars$dist, rate = 1e-3)
  losses <- vapply(1:5, function(i) sess$run(list(loss, step), feed)[[1L]], 0)

  sess$run(slope$initializer)
  data <- stats::setNames(cars, c("speed", "distance"))
  bar <- reticulate::py_capture_output(
    history <- train_steps(sess, step, 5, data, feed_dict = dict(rate = 1e-3), metrics = list(loss = loss))
  )
  expect_identical(as.data.frame(history), data.frame(step = 1:5, loss = losses))
  expect_match(bar, "5/5.*loss=")

  withr::local_pdf(NULL)
  plot(history, ylab = "error")
  expect_equal(graphics::par("usr")[3:4], grDevices::extendrange(losses, f = 0.04))
})

test_that("batches are full, pass through every row, and follow set.seed()", {
  local_session()
  expect_identical(rows_fed(5, steps = 4, batch_size = 2, shuffle = FALSE), c(1 + 2, 4 + 8, 16 + 1, 2 + 4))
  shuffled <- function(seed) withr::with_seed(seed, rows_fed(12, steps = 8, batch_size = 3))
  expect_identical(colSums(matrix(shuffled(1), 4)), c(4095, 4095))
  expect_identical(shuffled(1), shuffled(1))
  expect_false(identical(shuffled(1), shuffled(2)))
})

test_that("misuse is refused before any step", {
  sess <- local_session()
  x <- tf$placeholder(tf$float32, shape(NULL))
  y <- tf$placeholder(tf$int32, shape(NULL))
  count <- tf$Variable(0L)
  sess$run(count$initializer)
  attempt <- function(...) train_steps(sess, count$assign_add(1), ..., progress = FALSE)
  expect_error(attempt(2.5), "`steps` must be one whole number")
  expect_error(attempt(1, dict(x = 1:3, y = 1:2)), "same number of rows")
  expect_error(attempt(1, dict(x = 1:3), batch_size = 4), "only 3 rows")
  expect_error(attempt(2, dict(y = c(1, NA)), batch_size = 1), "NA")
  expect_error(attempt(1, dict(x = 1:3), feed_dict = dict(x = 1:3)), "in both")
  expect_error(attempt(1, diag(2)), "names of its tensors")
  expect_error(attempt(1, metrics = list(count)), "distinct names")
  expect_error(attempt(1, metrics = list(two = tf$zeros(2))), "one number")
  expect_identical(sess$run(count), 0L)
  expect_error(plot(attempt(1)), "no metrics")
})
