# The ways into a tensor, which must all follow one set of rules.
ways_in <- list(
  feed = fed,
  constant = function(value, dtype) run(tf$constant(value, dtype)),
  operand = function(value, dtype) run((tf$placeholder(dtype) == value)$op$inputs[[2L]])
)

test_that("a value has a natural dtype and shape", {
  rows <- list(
    list(2, "float32", integer()),
    list(c(1, 2), "float32", 2L),
    list(as.double(1:100), "float32", 100L),
    list(list(1, 2L, NA), "float32", 3L),
    list(list(c(1, 2), c(3, 4)), "float32", c(2L, 2L)),
    list(double(), "float32", 0L),
    list(matrix(0, 2, 3), "float64", c(2L, 3L)),
    list(array(2), "float64", 1L),
    list(2L, "int32", integer()),
    list(1:100, "int32", 100L),
    list(TRUE, "bool", integer()),
    list(matrix(TRUE, 1, 2), "bool", c(1L, 2L)),
    list(1i, "complex128", integer()),
    list(c("a", "b"), "string", 2L),
    list(factor("a"), "string", integer()),
    list(as.raw(1:3), "uint8", 3L),
    list(integer64(1, 1), "int64", integer()),
    list(data.frame(a = 1:3, b = 0.5), "float64", c(3L, 2L)),
    list(table(c(1, 1, 2)), "int32", 2L),
    list(np_array(1:2, "int16"), "int16", 2L)
  )
  for (row in rows) {
    x <- tf$constant(row[[1L]])
    expect_identical(list(x$dtype$name, as.integer(dim(x))), row[-1L], info = deparse1(row[[1L]]))
  }
})

for (way in names(ways_in)) {
  convert <- ways_in[[way]]

  test_that(paste("a value keeps its meaning as a", way), {
    cube <- array(as.double(1:24), 2:4)
    rows <- list(
      list(0.1, "float64", 0.1),
      list(c(0.1, 0.2), "float64", array(c(0.1, 0.2))),
      list(list(0.1, 1L), "float64", array(c(0.1, 1))),
      list(1e300, "float32", Inf),
      list(cube, "float32", cube),
      list(c(-32768, 32767), "int16", array(c(-32768L, 32767L))),
      list(2^53, "int64", 2^53),
      list(c(1, 0), "bool", array(c(TRUE, FALSE))),
      list(NA, "float32", NaN),
      list(c(TRUE, NA), "float32", array(c(1, NaN))),
      list(matrix(c(NA, 2L)), "float64", matrix(c(NaN, 2))),
      list(integer64(c(5, -1), c(1, -1)), "int64", array(c(2^32 + 5, -1))),
      list(factor(c("10", "2")), "string", array(c("10", "2"))),
      list(iconv("caf\u00e9", "UTF-8", "latin1"), "string", "caf\u00e9"),
      list(matrix(letters[1:6], 2), "string", matrix(letters[1:6], 2)),
      list(as.raw(c(0, 255)), "uint8", array(c(0L, 255L))),
      list(as.raw(c(0, 255)), "string", as.raw(c(0, 255))),
      list(data.frame(a = 1:2, b = c(TRUE, FALSE)), "float32", cbind(c(1, 2), c(1, 0))),
      list(c(1 + 2i, 3), "complex64", array(c(1 + 2i, 3)))
    )
    for (row in rows) expect_identical(convert(row[[1L]], row[[2L]]), row[[3L]], info = deparse1(row[1:2]))
  })

  test_that(paste("a value that would change is refused as a", way), {
    rows <- list(
      list(2.7, "int32", "2.7 is not a whole number"),
      list(c(1:99, 2.7), "int64", "2.7 is not a whole number"),
      list(list(1, 2.7), "int32", "2.7 is not a whole number"),
      list(Inf, "int32", "inf is out of range for int32"),
      list(40000, "int16", "40000 is out of range for int16"),
      list(matrix(40000L), "int16", "40000 is out of range for int16"),
      list(-1, "uint8", "-1 is out of range for uint8"),
      list(2^63, "int64", "out of range for int64"),
      list(2, "bool", "2 is out of range for bool"),
      list(NA, "bool", "NA has no bool value"),
      list(c(1L, NA), "int32", "NA has no int32 value"),
      list(matrix(NA_integer_), "int32", "NA has no int32 value"),
      list(NA_real_, "int64", "NA or NaN has no int64 value"),
      list(c("a", NA), "string", "NA has no string value"),
      list(integer64(0, NA), "int64", "NA has no int64 value"),
      list(factor(c("10", "2")), "float32", "as.integer(f) - 1L"),
      list(c("1", "2"), "float32", "character values cannot become float32"),
      list(1, "string", "double values cannot become string"),
      list(c(1i, 2i), "float64", "complex values cannot become float64"),
      list(list(1, c(2, 3)), "float32", "must be dense"),
      list(data.frame(a = 1, kind = "x"), "float32", "`kind` does not"),
      list(Sys.Date(), "float32", "class Date"),
      list(globalenv(), "float32", "an R environment"),
      list("\xff", "string", "not valid text")
    )
    for (row in rows) {
      expect_error(convert(row[[1L]], row[[2L]]), row[[3L]], fixed = TRUE, class = "rtensor_error")
    }
  })
}

test_that("an integer64 is exact beyond 2^53", {
  expect_identical(run(tf$constant(integer64(1, 2^30)) - integer64(0, 2^30)), 1)
})

test_that("one value fed to a vector is a vector of one", {
  expect_identical(fed(2, "float32", shape(NULL)), array(2))
  expect_identical(fed(TRUE, "bool", shape(1)), array(TRUE))
  expect_identical(fed("a", "string", shape(NULL)), array("a"))
  expect_error(fed(2, "float32", shape(1, 1)), "wrong shape", class = "ValueError")
})

test_that("arrays keep their indices, and reshape by rows", {
  cube <- array(1:24, 2:4)
  expect_identical(run(tf$constant(cube)[2, 1, 3]), cube[2, 1, 3])
  expect_identical(run(tf$reshape(1:6, c(2, 3))), matrix(1:6, 2, byrow = TRUE))
})

test_that("a tensor holds its own copy of an R array", {
  sess <- local_session()
  values <- array(c(1, 2))
  x <- tf$placeholder(tf$float64)
  v <- tf$Variable(values)
  sess$run(tf$assign(v, x), dict(x = values))
  sess$run(tf$assign_add(v, values))
  expect_identical(values, array(c(1, 2)))
  values[[1L]] <- 100
  expect_identical(sess$run(v), array(c(2, 4)))
})

test_that("whole doubles serve as sizes, axes, counts and indices", {
  m <- tf$constant(matrix(1:6, 2))
  rows <- alist(
    tf$zeros(c(2, 3)) ~ 2:3,
    tf$zeros(3) ~ 3L,
    tf$fill(2, 0) ~ 2L,
    tf$placeholder(tf$float32, c(2, 3)) ~ 2:3,
    tf$placeholder(tf$float32, list(NULL, 3)) ~ list(NULL, 3L),
    tf$constant(0, shape = 4) ~ 4L,
    tf$random_normal(c(2, 3), seed = 1) ~ 2:3,
    tf$random_uniform(5, 0, 10, tf$int32) ~ 5L,
    tf$reshape(m, -1) ~ 6L,
    tf$reshape(m, list(tf$constant(3L), 2)) ~ 3:2,
    tf$transpose(m, c(1, 0)) ~ 3:2,
    tf$reduce_sum(m, 0) ~ 3L,
    tf$reverse(m, 0) ~ 2:3,
    tf$argmax(m, 1) ~ 2L,
    tf$expand_dims(m, 0) ~ 1:3,
    tf$concat(list(m, m), 1) ~ c(2L, 6L),
    tf$stack(list(m, m), 2) ~ c(2L, 3L, 2L),
    tf$split(m, 3, 1)[[1L]] ~ 2:1,
    tf$tile(1:2, 3) ~ 6L,
    tf$slice(1:5, 1, 2) ~ 2L,
    tf$pad(m, rbind(c(1, 1), c(0, 1))) ~ c(4L, 4L),
    tf$gather(m, c(0, 0, 1)) ~ c(3L, 3L),
    tf$one_hot(c(0, 2), 4) ~ c(2L, 4L),
    tf$nn$top_k(m, 2)$values ~ c(2L, 2L)
  )
  for (row in rows) expect_identical(dim(eval(row[[2L]])), eval(row[[3L]]), info = deparse1(row[[2L]]))
  expect_error(tf$zeros(c(2, 2.5)), "2.5 is not a whole number")
  expect_error(tf$reduce_sum(m, 0.5), "0.5 is not a whole number")
  expect_error(tf$random_normal(2, seed = 0.5), "`seed` must be a whole number")
})

test_that("shape() takes numbers, vectors, NULL and NA", {
  expect_identical(shape(NULL, 3), list(NULL, 3L))
  expect_identical(shape(c(NA, 2), list(3, NULL)), list(NULL, 2L, 3L, NULL))
  expect_identical(shape(), list())
  expect_identical(shape(tf$TensorShape(list(NULL, 2)), 1), list(NULL, 2L, 1L))
  expect_error(shape(2.5), "whole number, not 2.5", class = "ValueError")
})

test_that("doubles serve as ids and labels", {
  expect_identical(run(tf$nn$embedding_lookup(tf$constant(c(5, 6)), c(1, 0))), array(c(6, 5)))
  even <- tf$zeros(c(2, 2), tf$float64)
  losses <- list(
    tf$nn$sparse_softmax_cross_entropy_with_logits(labels = c(0, 1), logits = even),
    tf$nn$sigmoid_cross_entropy_with_logits(labels = c(0, 1), logits = even[1, ])
  )
  expect_equal(unlist(run(losses)), rep(log(2), 4L), tolerance = 1e-15)
})

test_that("vectors mean the same on both sides of the length at which they cross in another form", {
  for (count in c(2L, 64L, 65L)) {
    values <- stats::setNames(c(NA, seq_len(count - 1L)), paste0("v", seq_len(count)))
    expect_identical(fed(values + 0, "float64"), array(unname(values + 0)))
    expect_identical(run(tf$constant(values + 0, "float64")), array(unname(values + 0)))
    expect_error(fed(values + 0, "int32"), "NA", class = "ValueError")
  }
})

test_that("a list that is nested too deep is an error", {
  deep <- Reduce(function(inner, i) list(inner), seq_len(20000L), 1)
  expect_error(tf$constant(deep), "at most 200 deep")
  expect_identical(run(tf$constant(1)), 1)
})
