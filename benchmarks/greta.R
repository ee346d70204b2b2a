# greta's sampler on one model. `greta.py` runs this as: Rscript greta.R MODEL. It prints one JSON object.

suppressMessages(library(greta)) # nolint: object_usage_linter. Only this benchmark needs greta.

models <- list(
  linear = function() {
    design <- scale(attitude[, -1L])
    intercept <- normal(0, 100)
    slopes <- normal(0, 10, dim = ncol(design))
    spread <- cauchy(0, 3, truncation = c(0, Inf))
    rating <- as_data(attitude$rating)
    distribution(rating) <- normal(intercept + design %*% slopes, spread)
    model(intercept, slopes, spread)
  },
  logistic = function() {
    design <- matrix(rnorm(500L * 10L), 500L)
    outcome <- as_data(rbinom(500L, 1L, plogis(design %*% seq(-1, 1, length.out = 10L))))
    intercept <- normal(0, 5)
    slopes <- normal(0, 5, dim = ncol(design))
    distribution(outcome) <- bernoulli(ilogit(intercept + design %*% slopes))
    model(intercept, slopes)
  },
  hierarchical = function() {
    group <- sample.int(20L, 400L, replace = TRUE)
    exposure <- rnorm(400L)
    counts <- as_data(rpois(400L, exp(rnorm(20L, 1, 0.5)[group] + 0.3 * exposure)))
    centre <- normal(0, 5)
    spread <- lognormal(0, 1)
    effects <- normal(centre, spread, dim = 20L)
    slope <- normal(0, 5)
    distribution(counts) <- poisson(exp(effects[group] + slope * exposure))
    model(centre, spread, effects, slope)
  },
  multivariate = function() {
    flowers <- as_data(scale(iris[1:50, 1:4]))
    centre <- normal(0, 5, dim = c(1L, 4L))
    distribution(flowers) <- multivariate_normal(centre, cor(iris[1:50, 1:4]), n_realisations = 50L)
    model(centre)
  }
)

timed <- function(code) {
  time <- system.time(force(code))
  list(seconds = time[["elapsed"]], cpu_seconds = time[["user.self"]] + time[["sys.self"]])
}

describe <- function(draws) {
  values <- as.matrix(draws)
  list(effective = coda::effectiveSize(draws), mean = colMeans(values), sd = apply(values, 2L, sd))
}

set.seed(1L)
built <- models[[commandArgs(TRUE)[[1L]]]]()
first <- timed(draws <- mcmc(built, verbose = FALSE))
later <- timed(more <- extra_samples(draws, 1000L, verbose = FALSE))
added <- coda::mcmc.list(lapply(more, function(chain) coda::mcmc(chain[-seq_len(coda::niter(draws)), ])))
result <- list(first = c(first, describe(draws)), later = c(later, describe(added)))
writeLines(jsonlite::toJSON(result, auto_unbox = TRUE, digits = NA))
