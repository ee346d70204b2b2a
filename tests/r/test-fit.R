# fixtures/record-fits.R recorded these from MASS, survival, lme4 and stats.
recorded <- readRDS(test_path("fixtures", "fits.rds"))

expect_four_digits <- function(actual, expected) {
  testthat::expect_lt(max(abs(unname(actual) / expected - 1)), 1e-4)
}

errors <- function(fit) sqrt(diag(vcov(fit)))

expect_mixed_model <- function(fit, reference, deviations) {
  beta <- seq_along(reference$estimates)
  testthat::expect_true(fit$converged)
  expect_four_digits(coef(fit)[beta], reference$estimates)
  expect_four_digits(logLik(fit), reference$log_lik)
  expect_four_digits(delta_method(fit, deviations)$estimate, reference$deviations)
  testthat::expect_equal(random_effects(fit)$estimate, reference$modes, tolerance = 5e-5)
}

# lmer() gives the errors of the coefficients as if the variances were known.
errors_given_variances <- function(fit) {
  variances <- coef(fit)[!startsWith(names(coef(fit)), "beta")]
  given <- errors(fit_objective(fit$objective, coef(fit), fixed = variances))
  given[given > 0]
}

test_that("a negative binomial regression agrees with glm.nb()", {
  x <- model.matrix(~ wool + tension, warpbreaks)
  objective_for <- function(y) {
    as_objective(function(p) {
      mu <- exp(x %*% p$beta)
      sum(lgamma(p$theta) + lgamma(y + 1) - lgamma(y + p$theta)) +
        sum(p$theta * log1p(mu / p$theta) + y * log1p(p$theta / mu))
    }, list(beta = c(3, 0, 0, 0), theta = 1))
  }
  fit <- fit_objective(objective_for(warpbreaks$breaks), lower = list(theta = 1e-3))
  expect_four_digits(coef(fit), c(recorded$glm_nb$estimates, recorded$glm_nb$theta))
  expect_four_digits(logLik(fit), recorded$glm_nb$log_lik)
  # It takes each of beta and theta as known for the other, and for beta the Hessian at the expected counts.
  expect_four_digits(fit$hessian["theta", "theta"]^-0.5, recorded$glm_nb$theta_error)
  information <- objective_for(exp(x %*% fit$parameters$beta))$he(coef(fit))[1:4, 1:4]
  expect_four_digits(sqrt(diag(solve(information))), recorded$glm_nb$errors)
})

test_that("a partial likelihood agrees with coxph()", {
  x <- as.matrix(mtcars[c("wt", "qsec")])
  at_risk <- outer(mtcars$mpg, mtcars$mpg, "<=") + 0
  fit <- fit_objective(as_objective(function(p) {
    eta <- x %*% p$beta
    -sum((eta - log(at_risk %*% exp(eta)))[mtcars$am == 1])
  }, list(beta = c(wt = 0, qsec = 0))))
  expect_named(coef(fit), c("beta.wt", "beta.qsec"))
  expect_four_digits(c(coef(fit), errors(fit), logLik(fit)), unlist(recorded$coxph))
})

test_that("correlated intercepts and slopes agree with lmer()", {
  chick <- as.integer(ChickWeight$Chick)
  nll <- function(p) {
    mu <- p$beta[1] + p$u[chick, 1] + (p$beta[2] + p$u[chick, 2]) * ChickWeight$Time
    sd <- exp(p$log_sd)
    -sum(dnorm(ChickWeight$weight, mu, sd[3], log = TRUE)) - sum(dnorm(p$u[, 1], 0, sd[1], log = TRUE)) -
      sum(dnorm(p$u[, 2], tanh(p$z) * sd[2] / sd[1] * p$u[, 1], sd[2] / cosh(p$z), log = TRUE))
  }
  start <- list(beta = c(30, 8), u = matrix(0, 50, 2), log_sd = c(2, 1, 2), z = 0)
  fit <- fit_objective(as_objective(nll, start, random = "u"))
  expect_mixed_model(fit, recorded$lmer, function(p) c(exp(p$log_sd[1:2]), tanh(p$z), exp(p$log_sd[3])))
  expect_four_digits(errors_given_variances(fit), recorded$lmer$errors)
  expect_four_digits(random_effects(fit)$conditional_sd, recorded$lmer$conditional_sd)
  expect_identical(dim(fit$parameters$u), c(50L, 2L))
})

test_that("integrating out the coefficients too gives lmer()'s REML", {
  nll <- function(p) {
    mu <- p$beta[1] + p$beta[2] * ChickWeight$Time + p$u[ChickWeight$Chick]
    -sum(dnorm(ChickWeight$weight, mu, p$sd[2], log = TRUE)) - sum(dnorm(p$u, 0, p$sd[1], log = TRUE))
  }
  objective <- as_objective(nll, list(beta = c(0, 0), u = numeric(50), sd = c(20, 20)), random = c("beta", "u"))
  fit <- fit_objective(objective, lower = 1)
  reference <- recorded$lmer_restricted
  expect_four_digits(c(coef(fit), logLik(fit)), c(reference$deviations, reference$log_lik))
  expect_four_digits(unlist(random_effects(fit)[1:2, c(2, 4)]), c(reference$estimates, reference$errors))
})

test_that("crossed effects agree with lmer(), in their profile too", {
  nll <- function(p) {
    sd <- exp(p$log_sd)
    mu <- p$beta + p$treatment[OrchardSprays$treatment] + p$row[OrchardSprays$rowpos]
    -sum(dnorm(log(OrchardSprays$decrease), mu, sd[3], log = TRUE)) -
      sum(dnorm(p$treatment, 0, sd[1], log = TRUE)) - sum(dnorm(p$row, 0, sd[2], log = TRUE))
  }
  start <- list(beta = 3, log_sd = numeric(3), treatment = numeric(8), row = numeric(8))
  fit <- fit_objective(as_objective(nll, start, random = c("treatment", "row")))
  expect_mixed_model(fit, recorded$lmer_crossed, function(p) exp(p$log_sd))
  expect_four_digits(errors_given_variances(fit), recorded$lmer_crossed$errors)
  expect_four_digits(confint(fit, "beta", method = "profile"), recorded$lmer_crossed$profile)
})

test_that("a binomial mixed model agrees with glmer()", {
  nll <- function(p) {
    eta <- p$beta[1] + p$beta[2] * as.integer(esoph$alcgp) + p$u[esoph$agegp]
    -sum(dbinom(esoph$ncases, esoph$ncases + esoph$ncontrols, plogis(eta), log = TRUE)) -
      sum(dnorm(p$u, 0, exp(p$log_sd), log = TRUE))
  }
  fit <- fit_objective(as_objective(nll, list(beta = c(0, 0), log_sd = 0, u = numeric(6)), random = "u"))
  expect_mixed_model(fit, recorded$glmer, function(p) exp(p$log_sd))
  expect_four_digits(errors(fit)[1:2], recorded$glmer$errors)
  expect_four_digits(random_effects(fit)$conditional_sd, recorded$glmer$conditional_sd)
})

test_that("crossed Poisson effects agree with glmer()", {
  nll <- function(p) {
    eta <- p$beta[1] + p$beta[2] * as.integer(OrchardSprays$treatment) +
      p$row[OrchardSprays$rowpos] + p$column[OrchardSprays$colpos]
    -sum(dpois(OrchardSprays$decrease, exp(eta), log = TRUE)) -
      sum(dnorm(p$row, 0, exp(p$log_sd[1]), log = TRUE)) - sum(dnorm(p$column, 0, exp(p$log_sd[2]), log = TRUE))
  }
  start <- list(beta = c(0, 0), log_sd = c(0, 0), row = numeric(8), column = numeric(8))
  fit <- fit_objective(as_objective(nll, start, random = c("row", "column")))
  expect_mixed_model(fit, recorded$glmer_crossed, function(p) exp(p$log_sd))
  expect_four_digits(errors(fit)[1:2], recorded$glmer_crossed$errors)
})

test_that("a local level agrees with StructTS() and its smoother", {
  y <- c(Nile)
  nll <- function(p) {
    -dnorm(p$level[1], y[1], sqrt(1e4 * var(y) + p$variance[1]), log = TRUE) -
      sum(dnorm(diff(p$level), 0, sqrt(p$variance[1]), log = TRUE)) -
      sum(dnorm(y, p$level, sqrt(p$variance[2]), log = TRUE))
  }
  fit <- fit_objective(as_objective(nll, list(variance = c(1000, 10000), level = y), random = "level"), lower = 1)
  expect_four_digits(c(coef(fit), logLik(fit)), unlist(recorded$struct_ts))
  expect_four_digits(fit$parameters$level, c(tsSmooth(StructTS(Nile, "level"))))
})

normal_sample <- function() {
  as_objective(function(p) -sum(dnorm(women$height, p$mean, p$sd, log = TRUE)), list(mean = 60, sd = 5))
}

test_that("the methods give a normal sample's known results", {
  fit <- fit_objective(normal_sample(), lower = list(sd = 0.1), nobs = 15)
  sd <- sqrt(14 * 16 / 12)
  expect_equal(fit$parameters, list(mean = 65, sd = sd), tolerance = 1e-6)
  expect_equal(errors(fit), c(mean = sd / sqrt(15), sd = sd / sqrt(30)), tolerance = 1e-6)
  reference <- lm(height ~ 1, women)
  expect_equal(c(AIC(fit), BIC(fit)), c(AIC(reference), BIC(reference)))
  expect_equal(confint(fit, level = 0.9), confint.default(fit, level = 0.9))
  ratio_limits <- 65 + c(-1, 1) * sd * sqrt(expm1(qchisq(0.95, 1) / 15))
  expect_equal(c(confint(fit, 1, method = "profile")), ratio_limits, tolerance = 1e-6)
  derived <- delta_method(fit, function(p) list(variance = p$sd^2, top = p$mean + 2 * p$sd))
  expect_identical(rownames(derived), c("variance", "top"))
  expect_equal(derived$std_error, c(2 * sd^2 / sqrt(30), sd * sqrt(1 / 15 + 4 / 30)), tolerance = 1e-6)
  expect_output(print(summary(fit)), "mean +65\\.0+ +1\\.11.*AIC: 90\\.4")

  withr::local_pdf(NULL)
  expect_s3_class(plot(profile(fit), main = "Heights"), "rtensor_profile")
})

test_that("bounds and fixed values hold, and are shown", {
  objective <- normal_sample()
  bounded <- fit_objective(objective, lower = c(sd = 0.1), upper = list(mean = 62))
  fixed <- fit_objective(objective, fixed = list(mean = 62, sd = NA))
  expect_equal(coef(bounded), c(mean = 62, sd = sqrt(14 * 16 / 12 + 9)), tolerance = 1e-6)
  expect_equal(coef(fixed), coef(bounded), tolerance = 1e-6)
  expect_identical(c(errors(bounded)[[1]], errors(fixed)[[1]], attr(logLik(fixed), "df")), c(NA, 0, 1))
  expect_output(print(bounded), "At a bound: mean")
  expect_equal(delta_method(bounded, function(p) 2 * c(p$mean, p$sd))$std_error, 2 * unname(errors(bounded)))
  expect_output(print(summary(fixed)), "Fixed: mean")
  expect_identical(confint(bounded, "mean", method = "profile")[[2]], 62)
  expect_identical(coef(fit_objective(objective, fixed = c("mean", "sd"))), objective$par)

  expect_error(fit_objective(objective, lower = list(mu = 0)), "`mu`, which is not a parameter")
  expect_error(fit_objective(objective, lower = 1:3), "1 or 2 numbers")
  expect_error(fit_objective(objective, lower = 2, upper = 1), "`lower` is above `upper`")
  expect_error(fit_objective(objective, start = c(sd = -1)), "not finite at the starting values")
  expect_error(random_effects(fixed), "no random effects")
})

test_that("a fit that has not converged says why, wherever it is shown", {
  expect_warning(fit <- fit_objective(normal_sample(), control = list(iter.max = 1)), "not converged.*iteration limit")
  expect_output(print(fit), "not converged")
  expect_output(print(summary(fit)), "not converged")
  for (show in list(coef, vcov, confint, AIC, profile, function(fit) delta_method(fit, function(p) p$sd))) {
    expect_warning(show(fit), class = "rtensor_not_converged")
  }
  redundant <- as_objective(function(p) sum((women$height - p$a - p$b)^2) + p$c^2, list(a = 0, b = 0, c = 1))
  expect_warning(fit_objective(redundant), "not positive definite, so the data may not determine a, b[;.]")
  separated <- as_objective(function(p) sum(log1p(exp(-p$slope * 0:3))), list(slope = 0))
  expect_warning(fit_objective(separated), "slope goes to infinity")
})

test_that("a curved ridge has not converged, but strongly correlated estimates have", {
  y <- c(-1, -0.3, 0.3, -1.2, 0.2, 0.05)
  product <- as_objective(function(p) sum((y - 1 - p$a * p$b)^2), list(a = 2, b = 1))
  expect_warning(fit_objective(product), "may not determine a, b", class = "rtensor_not_converged")
  two_variances <- function(p) -sum(dnorm(y, p$u, exp(p$s), log = TRUE), dnorm(p$u, 0, exp(p$t), log = TRUE))
  confounded <- as_objective(two_variances, list(s = 0, t = 0.3, u = numeric(6)), random = "u")
  expect_warning(fit_objective(confounded), "may not determine s, t", class = "rtensor_not_converged")
  trend <- as_objective(function(p) sum((y - p$a - p$b * 2001:2006)^2), list(a = 0, b = 0))
  expect_no_warning(fit_objective(trend))
})

test_that("the names of a parameter's elements choose them", {
  objective <- as_objective(function(p) sum((p$b - 1:2)^2), list(b = c(x = 0, y = 0)))
  expect_equal(coef(fit_objective(objective, fixed = list(b = c(y = 7)))), c(b.x = 1, b.y = 7))
  expect_equal(coef(fit_objective(objective, lower = list(b = c(y = 5, x = 3)))), c(b.x = 3, b.y = 5))
})
