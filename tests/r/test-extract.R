cube <- array(1:24, 2:4)

test_that("indexing agrees with R's", {
  rows <- alist(
    x[2, 3, 4], x[1, , ], x[, 2:3, ], x[, , 4:2], x[, 3:1, 1], x[1, 1, c(4, 1, 1)], x[c(2, 1), c(1, 3), 2:3],
    x[, c(TRUE, FALSE, TRUE), ], x[1, 2, , drop = FALSE], x[, 1:(1 + 1), 1], x[]
  )
  for (row in rows) {
    expected <- eval(row, list(x = cube))
    actual <- run(eval(row, list(x = tf$constant(cube))))
    expect_identical(if (length(dim(actual)) == 1L) c(actual) else actual, expected, info = deparse1(row))
  }
})

test_that("ranges take steps and open ends, and axes can be added or skipped", {
  v <- tf$constant(1:5)
  expect_identical(lapply(run(list(v[1:5:2], v[4:NULL], v[`::3`])), c), list(c(1L, 3L, 5L), 4:5, c(1L, 4L)))
  expect_identical(dim(v[NULL, , tf$newaxis]), c(1L, 5L, 1L))
  expect_identical(run(tf$constant(cube)[all_dims(), 2]), cube[, , 2])
})

test_that("slices work on unknown extents and carry gradients", {
  sess <- local_session()
  x <- tf$placeholder(tf$float32, shape(NULL))
  gradient <- tf$gradients(sum(x[2:NULL]) + sum(x[c(1, 1)]), x)[[1L]]
  expect_identical(sess$run(tf$convert_to_tensor(gradient), dict(x = c(5, 6, 7))), array(c(2, 1, 1)))
})

test_that("under the drop-in, negative and tensor indices are Python's, and warn once", {
  withr::local_envvar(RTENSOR_DROP_IN = "1")
  rm(list = ls(warnings_given), envir = warnings_given)
  v <- tf$constant(1:5)
  expect_warning(last <- v[-1], "counts from the end", class = "rtensor_warning")
  expect_warning(second <- v[tf$constant(1L)], "counts from 0", class = "rtensor_warning")
  expect_no_warning(tail <- v[-2:-1])
  expect_identical(run(list(last, second, tail)), list(5L, 2L, array(4:5)))
  expect_warning(tf$constant(cube)[1], "3 axes, but got 1", class = "rtensor_warning")
})

test_that("scripts can count from 0", {
  v <- tf$constant(1:5)
  expect_identical(run(v[0:2, style = "python"]), array(1:2))
  expect_identical(run(withr::with_options(list(tensorflow.extract.style = "python"), v[1:3])), array(2:3))
  expect_identical(run(withr::with_options(list(tensorflow.extract.one_based = FALSE), v[0:1])), array(1:2))
  expect_identical(run(withr::with_options(list(tensorflow.one_based_extract = FALSE), v[0])), 1L)
})

test_that("a bad index is an error", {
  v <- tf$constant(1:4)
  for (row in alist(v[0], v[NA], v[1.5], v[5], v[2:5], v[1, 1], v["a"], v[c(TRUE, FALSE)])) {
    expect_error(eval(row), class = "IndexError")
  }
  expect_error(v[1] <- 2L, "cannot be changed", class = "TypeError")
})

test_that("a falling range takes its step downwards, whatever the step's sign", {
  v <- tf$constant(1:6)
  expect_identical(run(list(v[6:2:2], v[6:2:-2], v[`3:2:1`])), list(array(3:1 * 2L), array(3:1 * 2L), array(3:2)))
})
