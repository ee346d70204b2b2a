test_that("every dtype comes back as the R type in the engine's table", {
  samples <- list(logical = TRUE, integer = 7L, double = 7, complex = 7 + 1i, character = "seven")
  dtypes <- as.list(import("rtensor._engine.core.dtypes")$TABLE)
  expect_length(dtypes, 15L)
  for (dtype in dtypes) {
    sample <- samples[[dtype$`_r_type`]]
    for (value in list(sample, array(sample), array(sample, 1:3), array(sample, c(0L, 2L)))) {
      expect_identical(fed(value, dtype), value, info = dtype$name)
    }
  }
})

test_that("an integer that R's integers lack comes as a double", {
  expect_identical(run(tf$constant(c(-2^31, 1), tf$int32)), array(c(-2^31, 1)))
})

test_that("bytes that are not text come as raw vectors, and go back intact", {
  bytes <- array(list(as.raw(255), as.raw(c(97, 0)), charToRaw("a"), raw()), c(2L, 2L))
  expect_identical(fed(bytes, tf$string), bytes)
  expect_identical(run(tf$constant(bytes)[2, 1]), as.raw(c(97, 0)))
})

test_that("results are nested as the fetches were", {
  a <- tf$constant(1)
  b <- tf$constant(2)
  expect_identical(run(list(a, b)), list(1, 2))
  expect_identical(run(c(a, b)), list(1, 2))
  expect_identical(run(tuple(a, b)), list(1, 2))
  expect_identical(run(list(z = a, y = list(tf$no_op(), b))), list(z = 1, y = list(NULL, 2)))
  expect_identical(run(list(tf$constant("a"), tf$constant("b"))), list("a", "b"))
  expect_identical(run(tf$nn$top_k(c(1, 5, 3)))$values, array(5))
})

test_that("running an op gives an invisible NULL", {
  sess <- local_session()
  expect_null(expect_invisible(sess$run(tf$no_op())))
})

test_that("named tuples keep their own classes, however many there are", {
  namedtuple <- import("collections", convert = FALSE)$namedtuple
  same <- function(x) tf$nest$pack_sequence_as(x, list(1))
  for (name in paste0("Kind", c(1:70, 1L))) {
    expect_identical(attr(same(namedtuple(name, "a")(1)), "type")$`__name__`, name)
  }
})
