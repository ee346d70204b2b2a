# The density, distribution and quantile functions of traced values.

distribution_overloads <- function() {
  with_quantiles <- c("cauchy", "exp", "lnorm", "logis", "norm", "unif", "weibull")
  families <- c(with_quantiles, "beta", "binom", "chisq", "f", "gamma", "geom", "nbinom", "pois", "t")
  labels <- c(paste0("d", families), paste0("p", families), paste0("q", with_quantiles))
  c(
    sapply(labels, distribution_overload), dmultinom = traced_dmultinom, .Call = traced_link,
    .C = compiled_code, .Fortran = compiled_code, .External = compiled_code
  )
}

# A function with the arguments and the defaults of R's.
distribution_overload <- function(name) {
  original <- getExportedValue("stats", name)
  as.function(c(formals(original), quote(record_distribution(name, original, environment()))))
}

record_distribution <- function(name, original, arguments) {
  labels <- names(formals(original))
  is_given <- function(label) label %in% labels && !do.call(missing, list(as.name(label)), envir = arguments)
  if (is_given("ncp")) {
    untraceable("A non-central distribution cannot be traced. Write it as a mixture of central ones.")
  }
  flags <- mget(intersect(labels, c("log", "lower.tail", "log.p")), arguments)
  by_mean <- is_given("mu")
  unused <- c(names(flags), "ncp", if ("scale" %in% labels) "rate", if (by_mean) "prob" else "mu")
  operands <- mget(setdiff(labels, unused), arguments)
  evaluate <- function(...) do.call(original, c(list(...), flags))
  record_elementwise(paste0(name, if (by_mean) "_mu"), evaluate, operands, as.logical(flags))
}

traced_dmultinom <- function(x, size = NULL, prob, log = FALSE) {
  if (is_traced(x)) {
    untraceable("The counts depend on a parameter. Write the density with lgamma().")
  }
  x <- round(c(x))
  result <- lgamma(sum(x) + 1) - sum(lgamma(x + 1)) + sum(x[x > 0] * log(prob[x > 0] / sum(prob)))
  if (log) result else exp(result)
}

# Parts of binomial() are compiled code. No other is understood.
traced_link <- function(routine, x, ...) {
  switch(if (is.list(routine)) routine$name else "",
    logit_link = log(x / (1 - x)),
    logit_linkinv = distribution_overload("plogis")(x),
    logit_mu_eta = distribution_overload("dlogis")(x),
    binomial_dev_resids = binomial_deviance(x, ...),
    compiled_code()
  )
}

binomial_deviance <- function(y, mu, weights) {
  part <- function(y, mu) traced_ifelse(y > 0, y * log(y / mu), 0)
  2 * weights * (part(y, mu) + part(1 - y, 1 - mu))
}

compiled_code <- function(...) {
  untraceable("It calls compiled code. Write it in R, with the functions that ?tracing lists.")
}
