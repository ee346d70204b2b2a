plain <- list(
  v = c(1, -4, 9, 16), column = matrix(c(1, 2, 3, 4)), square = matrix(as.double(1:16), 4),
  tall = matrix(as.double(1:12), 4), row = rbind(c(1, 2, 3, 4)), counts = 1:4, i = 2L
)
vectors <- list(y = c(2, 3, 5, 7), three = c(1, 2, 3))

on_tensors <- function(code) {
  tensors <- lapply(plain, function(x) tf$constant(x, if (is.double(x)) tf$float64))
  c(tf$Session()$run(eval(code, c(tensors, vectors))))
}

test_that("an expression with two meanings is an error, and TensorFlow's under the drop-in", {
  rows <- alist(
    v[-1] ~ 16, v[c(-1, -2)] ~ c(16, 9), v[-2:-1] ~ c(9, 16), square[-1, 1] ~ 4, v[[1]] ~ -4, v[i] ~ 9,
    v[i:4] ~ c(9, 16), v[counts - 1L] ~ c(1, -4, 9, 16), square[2] ~ c(2, 6, 10, 14), v[NULL] ~ c(1, -4, 9, 16),
    mean(counts) ~ 2, t(v) ~ c(1, -4, 9, 16), Arg(v) ~ rep(0, 4),
    sum(y - column) ~ 28, sum(v - column) ~ 48, sum(matrix(y) - v) ~ -20, sum(square * y) ~ 714, sum(tall - three) ~ 54
  )
  for (row in rows) {
    expect_error(on_tensors(row[[2L]]), "Write .*, or ", class = "AmbiguityError", info = deparse1(row))
    old <- withr::with_envvar(c(RTENSOR_DROP_IN = "1"), suppressWarnings(on_tensors(row[[2L]])))
    expect_equal(old, eval(row[[3L]]), info = deparse1(row))
  }
  for (row in alist(as.list(square), log(square, base = y))) expect_error(on_tensors(row), class = "AmbiguityError")
  for (row in alist(is.na(v), anyNA(v), pmax(v, 0), cbind(1, v), rbind(v, v))) {
    expect_error(on_tensors(row), "Use tf", class = "NotImplementedError")
  }
})

test_that("what has one meaning is R's", {
  rows <- alist(
    y - v, row * y, 2 * square, matrix(y) - column, v[1:i], v[v > 0], square[, 2] * y, mean(v), t(tall), v[]
  )
  for (row in rows) {
    expect_equal(expect_no_warning(on_tensors(row)), c(eval(row, c(plain, vectors))), info = deparse1(row))
  }
})

test_that("what the errors advise has the meaning that they say", {
  rows <- alist(
    v[2:NULL] ~ v[-1], v[-1, style = "python"] ~ v[4], v[2:-1] ~ v[2:4], v[i - 1L, style = "python"] ~ v[i],
    square[2, all_dims()] ~ square[2, ], mean(tf$cast(counts, tf$float64)) ~ mean(counts),
    square * matrix(y) ~ square * y, square * rbind(y) ~ t(t(square) * y), v[, tf$newaxis] - column ~ v - column,
    Arg(tf$cast(v, tf$complex128)) ~ Arg(v), square + v ~ t(t(square) + v)
  )
  for (row in rows) {
    expected <- c(eval(row[[3L]], c(plain, vectors)))
    expect_equal(expect_no_warning(on_tensors(row[[2L]])), expected, info = deparse1(row))
  }
})

test_that("shapes that only a run knows are checked in the run, also once it is compiled", {
  sess <- local_session()
  a <- tf$placeholder(tf$float64)
  b <- tf$placeholder(tf$float64, shape(NULL, 1))
  y <- vectors$y
  rows <- list(
    list(a - b, dict(a = matrix(y), b = plain$column), dict(a = y, b = plain$column)),
    list(b / tf$constant(y, tf$float64), dict(b = matrix(1:3)), dict(b = plain$column)),
    list(y * a, dict(a = y), dict(a = plain$square)),
    list(a[2], dict(a = y), dict(a = plain$square))
  )
  for (row in rows) {
    expect_error(sess$run(row[[1L]], row[[3L]]), "Write .*, or ", class = "InvalidArgumentError")
    for (step in 1:5) sess$run(row[[1L]], row[[2L]])
    expect_error(sess$run(row[[1L]], row[[3L]]), "Write .*, or ", class = "InvalidArgumentError")
  }
  objective <- as_objective(sum((a - b * tf$Variable(1, dtype = tf$float64))^2), feed_dict = dict(a = y, b = matrix(y)))
  expect_error(objective$fn(1), "Write .*, or ", class = "InvalidArgumentError")
})
