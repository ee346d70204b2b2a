test_that("dict() binds the nearest tensor of each name, at once", {
  sess <- local_session()
  x <- tf$placeholder(tf$int16)
  doubled <- x * 2
  feed_with <- function(x) dict(x = x)
  expect_identical(sess$run(doubled, feed_with(4)), 8L)
  expect_identical(sess$run(doubled, (function(x) dict(x = 3))()), 6L)
  expect_identical(sess$run(doubled, do.call(dict, list(x = 5))), 10L)

  feed <- dict(x = 6)
  x <- tf$placeholder(tf$int16)
  expect_identical(sess$run(doubled, feed), 12L)
})

test_that("a name that holds no tensor is a string key", {
  sess <- local_session()
  y <- tf$placeholder(tf$int16, shape(NULL), name = "input") + 1
  expect_identical(sess$run(y, dict(`input:0` = 1)), array(2L))
  expect_identical(sess$run(y, list(`input:0` = c(1, 2))), array(2:3))
  expect_error(sess$run(y, dict(inptu = 1)), "inptu", class = "TypeError")
  expect_error(dict(1), "needs a name", class = "TypeError")
})

test_that("entries can be read, added and replaced", {
  sess <- local_session()
  x <- tf$placeholder(tf$float32)
  others <- list(tf$placeholder(tf$float32))
  feed <- dict(x = 1)
  feed[[others[[1L]]]] <- 2
  feed[[x$op$outputs[[1L]]]] <- 10
  expect_length(feed, 2L)
  expect_identical(feed$x, 10)
  expect_identical(sess$run(x + others[[1L]], feed), 12)
  expect_output(print(feed), "Placeholder_1:0: num 2", fixed = TRUE)
})

test_that("a tuple of tensors is one key", {
  sess <- local_session()
  state <- tf$nn$top_k(tf$placeholder(tf$float32, shape(2)))
  step <- function(state) sess$run(parent.env(environment())$state, dict(state = state))
  first <- step(tuple(array(3), array(1L)))
  expect_identical(step(first)$values, array(3))
})

test_that("a sparse tensor is one key", {
  sess <- local_session()
  x <- tf$sparse_placeholder(tf$float32)
  parts <- list(cbind(0:1, 0:1), c(1, 2), c(2, 2))
  for (value in list(tuple(parts), do.call(tf$SparseTensorValue, parts))) {
    expect_identical(sess$run(tf$sparse_tensor_to_dense(x), dict(x = value)), diag(c(1, 2)))
  }
  expect_identical(dict(x = 1)[[x]], 1)
})

test_that("a dictionary is changed in place, as reticulate's is", {
  sess <- local_session()
  x <- tf$placeholder(tf$float32, name = "x")
  y <- tf$placeholder(tf$float32, name = "y")
  feed <- dict(x = 1, convert = TRUE)
  before <- feed$copy()
  feed$update(dict(y = 2))
  (function(same) same[[x]] <- 10)(feed)
  expect_identical(sess$run(x + y, feed), 12)
  expect_named(feed, c("x:0", "y:0"))
  expect_identical(list(before$values(), before$get(y, 0), length(before$keys())), list(list(1), 0, 1L))
  expect_identical(dict(values = 3)$values, 3)
})
