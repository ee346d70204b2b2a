test_that("a double does not pass through float32 on its way to another dtype", {
  values <- c(0.1, 20240131, 1700000001)
  rows <- alist(
    tf$cast(values, tf$float64), tf$to_double(values), tf$convert_to_tensor(values, tf$float64),
    tf$saturate_cast(values, tf$float64), tf$cast(as.list(values), "float64"), tf$cast(rep(values, 30), "float64")[1:3],
    tf$real(tf$to_complex128(values)), tf$Variable(values, dtype = tf$float64)$initial_value,
    tf$constant_initializer(values)(shape(3), tf$float64), values + tf$zeros(3, tf$float64)
  )
  for (row in rows) expect_identical(c(run(eval(row))), values, info = deparse1(row))
  expect_identical(run(list(tf$cast(20240131, tf$int32), tf$to_int64(2^40 + 1.5))), list(20240131L, 2^40 + 1))
  expect_identical(run(tf$range(0.1, tf$constant(0.2, tf$float64))), array(0.1))
  expect_identical(run(tf$nn$leaky_relu(tf$constant(-1, tf$float64), 0.1)), -0.1)
})

test_that("a learning rate reaches a float64 variable whole", {
  sess <- local_session()
  w <- tf$Variable(0, dtype = tf$float64)
  sess$run(w$initializer)
  sess$run(tf$train$GradientDescentOptimizer(0.1)$minimize(-w))
  expect_identical(sess$run(w), 0.1)
})

test_that("a float32 tensor that the program holds stays one", {
  x <- tf$convert_to_tensor(0.1)
  y <- tf$cast(x, tf$float64)
  expect_identical(run(list(y, tf$gradients(y, x)[[1L]])), list(run(x), 1))
})

test_that("an objective of float32 is that of float64", {
  speed <- cars$speed / 7
  dist <- cars$dist / 13
  losses <- list(
    constants = function(b, x) sum((dist - b[1] - b[2] * speed)^2) * 0.1,
    feed = function(b, x) mean(exp(b[1] * x) + lgamma(x + b[2])),
    matrix = function(b, x) sum(tanh(tf$constant(cbind(speed, dist), b$dtype) %*% b[, NULL])),
    density = function(b, x) -sum(tf$distributions$Normal(b[1], b[2])$log_prob(x)),
    t = function(b, x) -sum(tf$distributions$StudentT(b[2], b[1], b[2])$log_prob(x)),
    logistic = function(b, x) sum(tf$nn$sigmoid_cross_entropy_with_logits(labels = x / 9, logits = b[1] * x + b[2])),
    erf = function(b, x) sum(tf$erf(b[1] * x / 3) * tf$nn$softplus(b[2]) * sqrt(b[2])),
    variable = function(b, x) sum(tf$Variable(dist, FALSE, dtype = b$dtype$base_dtype) * b[1]^2 * b[2]),
    filled = function(b, x) sum(tf$constant(0.1, b$dtype, shape(2)) * tf$check_numerics(b, "b")^3),
    branch = function(b, x) tf$cond(b[1] > 0, function() sum(0.1 * b[2] * x)^2, function() b[1]),
    loop = function(b, x) sum(tf$scan(function(last, now) 0.3 * b[1] * last + b[2] * now, x)^2)
  )
  at <- c(0.3, 1.7)
  for (name in names(losses)) {
    results <- lapply(c("float32", "float64"), function(dtype) {
      local_session()
      x <- tf$placeholder(dtype, shape(NULL))
      b <- tf$Variable(c(0.1, 0.7), dtype = dtype)
      objective <- as_objective(losses[[name]](b, x), b, dict(x = speed))
      with(objective, list(par, fn(at), gr(at), he(at)))
    })
    expect_equal(results[[1L]], results[[2L]], tolerance = 1e-13, info = name)
  }
})

test_that("a change to R's data does not reach a constant, or its float64 copy", {
  local_session()
  data <- seq_len(100) / 10
  w <- tf$Variable(1)
  loss <- sum(w * data)
  data[] <- 0
  expect_equal(as_objective(loss)$fn(1), 505, tolerance = 1e-14)
})

test_that("integers beyond 2^53 come exact", {
  large <- tf$constant(2^53, tf$int64) + 1
  expect_identical(run(large), integer64(1, 2^21))
  expect_identical(as.character(run(tf$stack(list(-large, 7)))), c("-9007199254740993", "7"))
  expect_identical(dim(run(tf$fill(2:3, tf$cast(large, tf$uint64)))), 2:3)
  expect_identical(format(tf$int64$max), "9223372036854775807")
  expect_true(run(large == run(tf$stack(list(large, 7)))[1]))
  expect_identical(list(tf$int64$min, run(tf$constant(2^63, tf$uint64))), list(-2^63, 2^63))
  expect_error(run(tf$bitcast(-large, tf$uint64)), "No type of R's holds", class = "OverflowError")
})

test_that("a range in an objective is as long as in the graph", {
  local_session()
  w <- tf$Variable(1)
  objective <- as_objective(w * sum(tf$range(1, 1.3, 0.1)))
  expect_equal(objective$fn(2), 2 * (1 + 1.1 + 1.2), tolerance = 1e-14)
})

test_that("without bit64, R does not compute with the bits of an integer64", {
  skip_if(requireNamespace("bit64", quietly = TRUE))
  large <- run(tf$constant(2^53, tf$int64) + 1:2)
  expect_output(print(large), "9007199254740993 9007199254740994")
  expect_identical(as.double(large[[2L]]), 2^53 + 2)
  for (code in alist(large + 1, sqrt(large), max(large), mean(large), c(large, 1))) expect_error(eval(code), "bit64")
  for (code in alist(large[1] <- 5, diff(large), cbind(large, 1))) expect_error(eval(code), "bit64")

  ids <- run(tf$constant(2^53, tf$int64) * c(1, 0, 1, 1) + c(3, -4, 1, 3)) # the bits of -4 are those of a NaN
  digits <- c("9007199254740995", "-4", "9007199254740993", "9007199254740995")
  rows <- alist(
    sort(ids) ~ c(2, 3, 1, 4), unique(ids) ~ 1:3, rep(ids, 2) ~ c(1:4, 1:4), na.omit(ids) ~ 1:4,
    sapply(ids, as.character) ~ 1:4, replace(ids, 1, ids[2]) ~ c(2, 2:4), ids[match(ids, ids)] ~ 1:4
  )
  for (row in rows) expect_identical(as.character(eval(row[[2L]])), digits[eval(row[[3L]])], info = deparse1(row))
  expect_false(isTRUE(all.equal(ids[1], ids[3])))
})

test_that("all.equal() tells handles apart", {
  local_session()
  x <- tf$placeholder(tf$float32)
  large <- tf$constant(integer64(1, 2^22))
  alike <- alist(
    x ~ x$op$outputs[[1L]], tf$constant(1:3) ~ tf$constant(1:3), tf$constant(2) ~ 2, tf$float32 ~ x$dtype, tf ~ tf,
    dict(x = 1, k = 2) ~ dict(k = 2, x = 1), tf$TensorShape(list(NULL, 2)) ~ tf$TensorShape(list(NULL, 2))
  )
  unlike <- alist(
    x ~ tf$placeholder(tf$float32), tf$constant(1:3) ~ tf$constant(4:6), tf$constant(1) ~ tf$constant(1L), x ~ 1,
    tf$Variable(1) ~ tf$Variable(1), x + 1 ~ x + 2, list(x) ~ list(x * 2), tf$float32 ~ tf$int32, tf$sin ~ tf$cos,
    tf$Session() ~ tf$Session(), dict(x = 1) ~ dict(x = 2), dict(x = 1) ~ dict(k = 1), tf$constant(1) ~ tf$float32,
    large ~ tf$constant(integer64(2, 2^22))
  )
  are_equal <- function(row) isTRUE(all.equal(eval(row[[2L]]), eval(row[[3L]])))
  for (row in alike) expect_true(are_equal(row), info = deparse1(row))
  for (row in unlike) expect_false(are_equal(row), info = deparse1(row))
})
