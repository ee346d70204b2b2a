# What R users time. `from_r.py` runs this as: Rscript from_r.R rtensor|tensorflow. It prints one JSON object.

engine <- commandArgs(TRUE)[[1L]]
if (engine == "rtensor") {
  library(rtensor)
} else {
  tf <- reticulate::import("tensorflow")
  dict <- reticulate::dict # which the tensorflow package exports
}

seconds <- function(code) {
  start <- Sys.time()
  force(code)
  as.double(Sys.time() - start, units = "secs")
}

# The regression of the tutorials, with its feed built in the loop.
linear <- function() {
  x <- tf$placeholder(tf$float32)
  y <- tf$placeholder(tf$float32)
  loss <- tf$reduce_mean(tf$square(tf$Variable(list(0.3)) * x + tf$Variable(list(0.1)) - y))
  step <- tf$train$GradientDescentOptimizer(0.001)$minimize(loss)
  sess <- tf$Session()
  sess$run(tf$global_variables_initializer())
  data <- c(1, 2, 3)
  steps <- function(count) {
    for (i in seq_len(count)) result <- sess$run(list(loss, step), feed_dict = dict(x = data, y = data))
    result[[1L]]
  }
  value <- steps(5L)
  batch_times <- function(duration) {
    times <- numeric()
    while (sum(times) < duration) times <- c(times, seconds(steps(200L)))
    times
  }
  batch_times(4)
  list(linear_us = median(batch_times(3)) / 200 * 1e6, linear_value = value)
}

# A matrix of MNIST's size, of which the graph reads one row. The memory is what NumPy allocates in one run.
feed <- function(dtype) {
  data <- matrix(0.5, 60000L, 784L)
  x <- tf$placeholder(dtype)
  row <- tf$slice(x, list(0L, 0L), list(1L, 784L))
  sess <- tf$Session()
  on.exit(sess$close())
  times <- replicate(5L, seconds(sess$run(row, dict(x = data))))
  tracemalloc <- reticulate::import("tracemalloc")
  tracemalloc$start()
  sess$run(row, dict(x = data))
  peak <- tracemalloc$get_traced_memory()[[2L]]
  tracemalloc$stop()
  stats::setNames(list(median(times) * 1e3, peak / 2^20), paste0(dtype$name, c("_ms", "_mib")))
}

# A mixture of two normal densities, as in `workloads.py`. The parameters are two means, two log sds and a logit.
by_hand <- function(x) {
  last <- list()
  evaluate <- function(p) {
    if (!identical(p, last$p)) {
      weight <- plogis(p[[5L]])
      z1 <- (x - p[[1L]]) / exp(p[[2L]])
      z2 <- (x - p[[3L]]) / exp(p[[4L]])
      first <- weight * exp(-0.5 * z1^2 - p[[2L]])
      last <<- list(p = p, weight = weight, z1 = z1, z2 = z2, first = first)
      last$total <<- first + (1 - weight) * exp(-0.5 * z2^2 - p[[4L]])
    }
    last
  }
  gradient <- function(p) {
    at <- evaluate(p)
    share <- at$first / at$total
    pull1 <- share * at$z1
    pull2 <- (1 - share) * at$z2
    shares <- sum(share)
    -c(
      sum(pull1) / exp(p[[2L]]), sum(pull1 * at$z1) - shares,
      sum(pull2) / exp(p[[4L]]), sum(pull2 * at$z2) - (length(x) - shares), shares - length(x) * at$weight
    ) / length(x)
  }
  list(par = c(-1, 0.1, 1, 0.2, 0.3), fn = function(p) -sum(log(evaluate(p)$total)) / length(x), gr = gradient)
}

by_graph <- function(data) {
  x <- tf$placeholder(tf$float64, shape(NULL))
  p <- lapply(c(-1, 0.1, 1, 0.2, 0.3), tf$Variable, dtype = tf$float64)
  density <- function(mean, log_sd) exp(-0.5 * tf$square((x - mean) / exp(log_sd)) - log_sd)
  weight <- tf$sigmoid(p[[5L]])
  loss <- -mean(log(weight * density(p[[1L]], p[[2L]]) + (1 - weight) * density(p[[3L]], p[[4L]])))
  as_objective(loss, p, dict(x = data))
}

# Each time includes making the objective. The first of the graph's also includes compiling it.
likelihood <- function() {
  set.seed(1L)
  data <- rnorm(1e6)
  fit <- function(make) {
    time <- seconds({
      objective <- make(data)
      result <- optim(objective$par, objective$fn, objective$gr, method = "BFGS")
    })
    c(time, result$value, result$counts[["function"]])
  }
  fits <- list(first = fit(by_graph), again = fit(by_graph), hand = fit(by_hand))
  as.list(stats::setNames(unlist(fits), paste0(rep(names(fits), each = 3L), c("_s", "_value", "_calls"))))
}

# The likelihood goes first, so that it pays for loading the compiler.
invisible(tf$constant(0))
figures <- c(if (engine == "rtensor") likelihood(), linear(), feed(tf$float32), feed(tf$float64))
writeLines(jsonlite::toJSON(figures, auto_unbox = TRUE, digits = NA))
