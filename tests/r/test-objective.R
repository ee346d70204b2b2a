test_that("a logistic regression has glm()'s estimates and standard errors", {
  local_session()
  reference <- glm(case ~ spontaneous + induced + age, binomial, infert, control = list(epsilon = 1e-12))
  x <- tf$placeholder(tf$float64, shape(NULL, 4))
  y <- tf$placeholder(tf$float64, shape(NULL, 1))
  beta <- tf$Variable(matrix(0, 4, 1), name = "beta")
  loss <- sum(tf$nn$sigmoid_cross_entropy_with_logits(labels = y, logits = x %*% beta))
  objective <- as_objective(loss, beta, dict(x = model.matrix(reference), y = infert["case"]))

  newton <- nlminb(objective$par, objective$fn, objective$gr, objective$he)
  expect_equal(unname(newton$par), unname(coef(reference)), tolerance = 1e-7)
  expect_equal(unname(solve(objective$he(newton$par))), unname(vcov(reference)), tolerance = 1e-6)
  bfgs <- optim(objective$par, objective$fn, objective$gr, method = "BFGS", control = list(reltol = 1e-14))
  expect_equal(bfgs$value, -c(logLik(reference)))
})

test_that("the vector holds the variables in turn, by columns, and the Hessian has the terms between them", {
  sess <- local_session()
  m <- tf$Variable(matrix(c(1, 2, 3, 4), 2), name = "m")
  s <- tf$Variable(5, dtype = tf$float64, name = "s")
  tf$Variable(0, name = "unused")
  objective <- as_objective(s * sum(m * matrix(c(10, 20, 30, 40), 2)))
  expect_identical(objective$par, c(`m[1,1]` = 1, `m[2,1]` = 2, `m[1,2]` = 3, `m[2,2]` = 4, s = 5))
  expect_identical(objective$fn(objective$par), 1500)
  expect_identical(unname(objective$gr(c(1, 0, 0, 0, 2))), c(20, 40, 60, 80, 10))
  expect_identical(unname(objective$he(objective$par)), rbind(cbind(matrix(0, 4, 4), 1:4 * 10), c(1:4 * 10, 0)))
  objective$assign(5:1, sess)
  expect_identical(sess$run(list(m, s)), list(matrix(c(5, 4, 3, 2), 2), 1))
})

test_that("it starts from the session's values, changes none, and needs one run for a value and its gradient", {
  sess <- local_session()
  runs <- 0L
  one <- tf$py_func(function() 1 + 0 * (runs <<- runs + 1L), list(), tf$float32)
  w <- tf$Variable(1)
  target <- tf$Variable(2)
  sess$run(list(w$assign(3), target$assign(7)))
  objective <- as_objective((w - target)^2 * tf$reshape(one, shape()), w, session = sess)
  expect_identical(unname(c(objective$par, objective$fn(4), objective$gr(4))), c(3, 9, -6))
  expect_identical(c(runs, sess$run(w)), c(1, 3))
})

test_that("misuse says what is wrong", {
  local_session()
  w <- tf$Variable(c(1, 2), name = "w")
  expect_error(as_objective(w * 2), "one real number")
  expect_error(as_objective(3), "must be a tensor")
  expect_error(as_objective(sum(w), tf$Variable(1, name = "other")), "no gradient with respect to other:0")
  expect_error(as_objective(sum(w), list(w, w)), "only once")
  expect_error(as_objective(sum(w), w * 2), "must be variables")
  expect_error(as_objective(sum(w))$fn(1:3), "has 2 parameters, but got 3")
})

test_that("a loss whose gradient would leave out a path is refused", {
  with(tf$Graph()$as_default(), {
    w <- tf$Variable(1, dtype = tf$float64)
    opaque <- tf$py_func(function(x) x^2, list(w), tf$float64)
    expect_error(as_objective(w^2 + opaque), "passes no gradient on")
    objective <- as_objective(w^2 + tf$stop_gradient(opaque))
    expect_equal(unname(objective$gr(3)), 6)
  })
})

test_that("where a Cholesky factor does not exist, the objective is NaN, and other failures are errors", {
  local_session()
  w <- tf$Variable(4, dtype = tf$float64)
  objective <- as_objective(sum(tf$cholesky(w * diag(2))))
  expect_identical(unname(c(objective$fn(-1), objective$gr(-1), objective$he(-1))), c(NaN, NaN, NaN))
  expect_identical(objective$fn(9), 6)
  picked <- as_objective(w * tf$gather(tf$constant(1:5, tf$float64), tf$cast(w, tf$int32)))
  expect_error(picked$fn(7), class = "InvalidArgumentError")
  expect_identical(picked$fn(2), 6)
})
