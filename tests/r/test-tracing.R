test_that("a function of a named list is an objective", {
  design <- model.matrix(~ wool, warpbreaks)
  nll <- function(p) {
    eta <- design %*% p$beta + p$u[warpbreaks$tension]
    -sum(dpois(warpbreaks$breaks, exp(eta), log = TRUE)) - sum(dnorm(p$u, 0, 2, log = TRUE))
  }
  start <- list(beta = c(3, 0.1), u = c(low = 0.1, medium = 0, high = -0.2))
  objective <- as_objective(nll, start)
  whole <- cbind(design, model.matrix(~ tension - 1, warpbreaks))
  means <- exp(drop(whole %*% unlist(start)))
  expect_identical(objective$par, unlist(start))
  expect_equal(objective$fn(objective$par), nll(start))
  slope <- drop(crossprod(whole, means - warpbreaks$breaks)) + c(0, 0, start$u / 4)
  expect_equal(objective$gr(objective$par), setNames(slope, names(unlist(start))))
  expect_equal(objective$he(objective$par), crossprod(whole * means, whole) + diag(c(0, 0, 1, 1, 1) / 4), ignore_attr = TRUE)
})
