# Laplace's approximation from plain R and the dense Hessian of the joint objective.
dense_laplace <- function(nll, start, random) {
  joint <- as_objective(nll, start)
  is_random <- rep(names(start), lengths(start)) %in% random
  function(theta) {
    point <- replace(joint$par, !is_random, theta)
    repeat {
      hessian <- joint$he(point)[is_random, is_random]
      step <- solve(hessian, joint$gr(point)[is_random])
      point[is_random] <- point[is_random] - step
      if (max(abs(step)) < 1e-11) break
    }
    joint$fn(point) + c(determinant(hessian / (2 * pi))$modulus) / 2
  }
}

expect_laplace <- function(nll, start, random) {
  objective <- as_objective(nll, start, random = random)
  theta <- objective$par + 0.1 * seq_along(objective$par)
  testthat::expect_equal(objective$fn(theta), dense_laplace(nll, start, random)(theta), tolerance = 1e-10)
  differences <- apply(1e-5 * diag(length(theta)), 1, function(h) objective$fn(theta + h) - objective$fn(theta - h))
  testthat::expect_equal(unname(objective$gr(theta)), differences / 2e-5, tolerance = 1e-6)
}

test_that("values and gradients are right for each shape of Hessian", {
  withr::local_envvar(RTENSOR_JIT = "never")
  withr::local_seed(1)
  y <- rpois(900, 2)
  a <- sample(150, 900, TRUE)
  b <- sample(70, 900, TRUE)
  counts <- function(eta) -sum(dpois(y[seq_along(eta)], exp(eta), log = TRUE))
  standard <- function(u) -sum(dnorm(u, log = TRUE))

  scaled_and_crossed <- function(p) counts(p$mu + (p$sd * p$a)[a] + exp(p$mu) * p$b[b]) + standard(c(p$a, p$b))
  expect_laplace(scaled_and_crossed, list(a = numeric(150), mu = -1, b = numeric(70), sd = 0.3), c("a", "b"))
  multiplied <- function(p) counts(p$mu + p$a[a] * exp(p$b / 9)[b] / 3) + standard(c(p$a, p$b))
  expect_laplace(multiplied, list(a = numeric(150), mu = 0.5, b = numeric(70)), c("a", "b"))
  serial <- function(p) counts(p$u) + standard((p$u[-1] - p$rho * p$u[-230]) * p$precision)
  expect_laplace(serial, list(rho = 0.5, precision = 2, u = numeric(230)), "u")
  dense <- function(p) counts(t(chol(exp(-p$rate * abs(outer(1:12, 1:12, "-"))))) %*% p$u) + standard(p$u)
  expect_laplace(dense, list(rate = 0.5, u = numeric(12)), "u")
})

test_that("each factor gives the determinant, solutions and the inverse on its pattern", {
  withr::local_seed(1)
  for (case in list(c(5, 0), c(20, 30), c(250, 200), c(400, 6000))) {
    size <- case[[1]]
    upper <- diag(size)
    upper[sample(which(upper.tri(upper)), case[[2]])] <- rnorm(case[[2]])
    full <- upper + t(upper) + diag(runif(size) + rowSums(abs(upper + t(upper))))
    entries <- which(upper != 0, arr.ind = TRUE)[sample(size + case[[2]]), ]
    factorise <- rtensor:::factoriser(entries[, 2], entries[, 1])
    expect_null(factorise(-full[entries]))
    factor <- factorise(full[entries])
    expect_equal(factor$log_det, c(determinant(full)$modulus))
    expect_equal(factor$solve(full[, 2:3]), diag(size)[, 2:3])
    expect_equal(factor$inverse(), solve(full)[entries])
  }
})

test_that("the mode is found from where the Hessian is indefinite", {
  objective <- as_objective(function(p) sum(log1p((p$u - c(6, -9))^2)) * p$k, list(k = 3, u = c(0, 0)), random = "u")
  expect_equal(objective$fn(3), log(6 / (2 * pi)))
  expect_identical(c(objective$fn(NaN), objective$gr(NaN)[[1]]), c(NaN, NaN))
  expect_equal(objective$gr(4)[[1]], 1 / 4)
})

test_that("errors of random effects and of their functions are those of the joint normal", {
  nll <- function(p) sum((chickwts$weight - p$mean - p$u[chickwts$feed])^2) / 6000 + sum(diff(c(0, p$u))^2) / 5000
  start <- list(u = numeric(6), mean = 0)
  fit <- fit_objective(as_objective(nll, start, random = "u"))
  covariance <- unname(solve(as_objective(nll, start)$he(numeric(7))))
  expect_equal(random_effects(fit)$std_error, sqrt(diag(covariance)[1:6]), tolerance = 1e-6)
  weights <- rbind(c(rep(1, 6), 0), cbind(diag(6), 1), c(1, -1, 0, 0, 0, 0, 2), 0)
  derived <- delta_method(fit, function(p) c(sum(p$u), p$u + p$mean, p$u[1] - p$u[2] + 2 * p$mean, 1))
  expect_equal(derived$std_error, sqrt(diag(weights %*% covariance %*% t(weights))), tolerance = 1e-6)
})

test_that("a graph's variables can be random, and the objective can be saved", {
  sess <- local_session()
  y <- tf$placeholder(tf$float32, shape(NULL))
  mu <- tf$Variable(0, name = "mu")
  u <- tf$Variable(numeric(3), name = "u")
  objective <- as_objective(sum((y - mu - u)^2 + u^2) / 2, feed_dict = dict(y = c(1, 2, 6.1)), random = u)
  expected <- sum((c(1, 2, 6.1) - 2)^2) / 4 + 1.5 * log(1 / pi)
  expect_equal(objective$fn(2), expected)
  objective$assign(2, sess)
  expect_equal(c(sess$run(u)), c(-0.5, 0, 2.05), tolerance = 1e-6)

  workers <- parallel::makeCluster(1, master = "127.0.0.1")
  withr::defer(parallel::stopCluster(workers))
  traced <- fit_objective(as_objective(function(p) (p$a - 3)^2, list(a = 0)))
  use <- function(objective, fit) c(objective$fn(2), objective$gr(4), fit$objective$he(1), fit$objective$fn(1))
  environment(use) <- globalenv()
  expect_equal(unname(parallel::clusterCall(workers, use, objective, traced)[[1]]), c(expected, 2.9 / 2, 2, 4))
})

test_that("misuse of `random` says what is wrong", {
  start <- list(a = 0, u = numeric(3))
  expect_error(as_objective(function(p) sum(p$u^2), start, random = "v"), "names of parameters: a, u")
  expect_error(as_objective(function(p) p$a^2 + sum(p$u[1:2]^2), start, random = "u"), "no curvature in .* u3")
})

test_that("a caller that overwrites its vector in place, as numericDeriv() does, gets new values", {
  nll <- function(p) sum((p$a - p$u)^2 + p$u^2)
  slopes <- function(objective, par) {
    c(attr(numericDeriv(quote(objective$fn(par)), "par", list2env(list(par = par)), central = TRUE), "gradient"))
  }
  expect_equal(slopes(as_objective(nll, list(a = 0, u = 0)), c(3, 1)), c(4, -2), tolerance = 1e-6)
  expect_equal(slopes(as_objective(nll, list(a = 0, u = 0), random = "u"), 3), 3, tolerance = 1e-6)
})
