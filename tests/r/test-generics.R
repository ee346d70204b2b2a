test_that("operators agree with R, with the R operand on either side", {
  values <- array(c(-2.5, 0.5, 3))
  x <- tf$constant(values)
  for (operator in c("+", "-", "*", "/", "%%", "%/%", "==", "!=", "<", "<=", ">", ">=")) {
    f <- match.fun(operator)
    expect_equal(run(list(f(x, 3L), f(0.5, x), f(x, x))), list(f(values, 3), f(0.5, values), f(values, values)))
  }
  expect_equal(run(list(x^2, 2^x, -x, +x)), list(values^2, 2^values, -values, values))
  expect_identical(run((x > 0 & x < 1) | !x > -1), array(c(TRUE, TRUE, FALSE)))
  expect_identical(run(tf$constant(7L) / 2), 3.5)
  expect_error(tf$constant(7L) * 0.5, "0.5 is not a whole number", class = "rtensor_error")
})

test_that("mathematical functions agree with R", {
  values <- array(c(0.2, 0.4, 0.9))
  x <- tf$constant(values)
  functions <- c(
    "abs", "sign", "sqrt", "floor", "ceiling", "round", "exp", "expm1", "log", "log1p", "log2", "log10", "sin", "cos",
    "tan", "sinpi", "cospi", "tanpi", "asin", "acos", "atan", "sinh", "cosh", "tanh", "asinh", "atanh", "lgamma",
    "digamma", "sum", "prod", "min", "max", "mean"
  )
  for (name in functions) expect_equal(run(match.fun(name)(x)), match.fun(name)(values), info = name)
  for (f in c(Re, Im, Mod, Arg, Conj)) expect_equal(run(f(tf$constant(3 + 4i))), f(3 + 4i))
  expect_equal(run(list(log(x, 3), round(x / 3, 2))), list(log(values, 3), round(values / 3, 2)))
  expect_error(cummax(x), "cummax() is not defined", fixed = TRUE, class = "NotImplementedError")
  expect_error(sum(x, na.rm = TRUE), "one tensor and nothing else", class = "TypeError")
})

test_that("matrices multiply and transpose", {
  m <- matrix(1:6 / 2, 2)
  expect_identical(run(t(tf$constant(m)) %*% m), t(m) %*% m)
  expect_identical(run(m %*% t(tf$constant(m))), m %*% t(m))
})

test_that("variables share the methods of tensors", {
  sess <- local_session()
  v <- tf$Variable(c(1, 2))
  sess$run(v$initializer)
  expect_s3_class(v, "tensorflow.tensor")
  expect_identical(sess$run(1 - v[2]), -1)
})

test_that("dim() and length() give what is known", {
  partial <- tf$placeholder(tf$float32, shape(NULL, 3))
  expect_identical(dim(partial), list(NULL, 3L))
  expect_identical(partial$get_shape()$as_list(), list(NULL, 3L))
  expect_null(dim(tf$placeholder(tf$float32)))
  expect_identical(lapply(list(tf$zeros(2:3), tf$constant(1), partial), length), list(6L, 1L, NA_integer_))
})

test_that("dtypes compare", {
  expect_true(tf$constant(1)$dtype == tf$float32)
  expect_true(tf$int32 != tf$float32)
})

test_that("handles print as Python prints them", {
  local_session()
  expect_output(print(tf$constant(2) + 1), 'Tensor("Add:0", shape=(), dtype=float32)', fixed = TRUE)
  expect_output(print(tf$Variable(1:2, name = "v")), "<tf.Variable 'v:0' shape=(2,) dtype=int32_ref>", fixed = TRUE)
  expect_output(str(list(a = tf$float32)), "$ a: <dtype: 'float32'>", fixed = TRUE)
  expect_identical(utils::.DollarNames(tf, "^placeholder"), c("placeholder", "placeholder_with_default"))
})
