# Four models from their source to standard errors, beside TMB at -O2. It fails if the two disagree.
#
#     Rscript benchmarks/likelihoods.R [RSCRIPT_WITH_TMB [FOLDER]]
#
# Each fit has a new process, and rtensor an empty cache of kernels. Without TMB, it times rtensor alone.
# A FOLDER keeps the compiled templates, and the times that they took, for the next run.

poisson_groups <- function(groups) {
  group <- factor(rep(seq_len(groups), each = 10L))
  x <- cbind(1, matrix(rnorm(20L * groups), ncol = 2L))
  y <- rpois(nrow(x), exp(x %*% c(0.5, 0.3, -0.2) + rnorm(groups, 0, 0.6)[group]))
  list(
    template = "mixed", data = list(y = y, x = x, group = group), random = "u",
    start = list(beta = numeric(3L), log_sd = 0, u = numeric(groups)),
    nll = function(p) {
      -sum(dpois(y, exp(x %*% p$beta + p$u[group]), log = TRUE)) - sum(dnorm(p$u, 0, exp(p$log_sd), log = TRUE))
    }
  )
}

volatility <- function(days) {
  y <- rnorm(days, 0, exp((-1 + c(arima.sim(list(ar = 0.95), days, sd = 0.25))) / 2))
  list(
    template = "volatility", data = list(y = y), random = "h",
    start = list(level = 0, logit_rho = 2, log_sd = -1, h = numeric(days)),
    nll = function(p) {
      rho <- plogis(p$logit_rho)
      sd <- exp(p$log_sd)
      -dnorm(p$h[1L], 0, sd / sqrt(1 - rho^2), log = TRUE) - sum(dnorm(p$h[-1L], rho * p$h[-days], sd, log = TRUE)) -
        sum(dnorm(y, 0, exp((p$level + p$h) / 2), log = TRUE))
    }
  )
}

gaussian_process <- function(points) {
  x <- runif(points, 0, 20)
  y <- sin(x) + rnorm(points, 0, 0.3)
  distance2 <- outer(x, x, "-")^2
  list(
    template = "gaussian_process", data = list(y = y, distance2 = distance2),
    start = list(log_variance = 0, log_rate = 0, log_noise = 0),
    nll = function(p) {
      root <- chol(exp(p$log_variance - distance2 * exp(p$log_rate)) + diag(exp(p$log_noise), points))
      sum(log(diag(root))) + sum(backsolve(root, y, transpose = TRUE)^2) / 2 + points * log(2 * pi) / 2
    }
  )
}

models <- list(
  `mixed, 50 groups` = function() poisson_groups(50L),
  `mixed, 20,000 groups` = function() poisson_groups(20000L),
  `state space, 2,000 times` = function() volatility(2000L),
  `Gaussian process, 500 points` = function() gaussian_process(500L)
)

seconds <- function(work) system.time(work, gcFirst = FALSE)[["elapsed"]]

# `prepare` is what only a model's first fit needs: loading the package, and for TMB compiling the template.
with_rtensor <- function(model, folder) {
  prepare <- seconds(stopifnot(rtensor::rtensor_available()))
  fitting <- seconds({
    fit <- rtensor::fit_objective(rtensor::as_objective(model$nll, model$start, random = model$random))
    errors <- c(sqrt(diag(vcov(fit))), if (!is.null(model$random)) rtensor::random_effects(fit)$std_error)
  })
  list(prepare = prepare, fitting = fitting, estimates = coef(fit), errors = errors, value = fit$value)
}

with_tmb <- function(model, folder) {
  setwd(folder)
  loading <- seconds(loadNamespace("TMB"))
  record <- paste0(model$template, ".rds")
  if (!file.exists(record)) {
    saveRDS(seconds(TMB::compile(paste0(model$template, ".cpp"), "-O2")), record)
  }
  dyn.load(TMB::dynlib(model$template))
  fitting <- seconds({
    objective <- TMB::MakeADFun(model$data, model$start, random = model$random, DLL = model$template, silent = TRUE)
    fit <- nlminb(objective$par, objective$fn, objective$gr)
    report <- TMB::sdreport(objective)
  })
  errors <- sqrt(c(diag(report$cov.fixed), report$diag.cov.random))
  prepare <- loading + readRDS(record)
  list(prepare = prepare, fitting = fitting, estimates = fit$par, errors = errors, value = fit$objective)
}

microseconds_a_call <- function() {
  objective <- rtensor::as_objective(
    function(p) -sum(dnorm(women$height, p$mean, exp(p$log_sd), log = TRUE)), list(mean = 60, log_sd = 1)
  )
  points <- lapply(seq_len(20000L), function(i) objective$par + i / 1e5)
  min(replicate(5L, seconds(for (par in points) c(objective$fn(par), objective$gr(par))))) / length(points) * 1e6
}

in_new_process <- function(rscript, side, name, script, folder) {
  result <- file.path(folder, "result.rds")
  unlink(result)
  settings <- c(paste0("RTENSOR_CACHE_DIR=", shQuote(tempfile())), if (side == "with_tmb") "R_LIBS=")
  system2(rscript, shQuote(c(script, side, name, folder, result)), stdout = FALSE, env = settings)
  readRDS(result)
}

compare <- function(tmb_rscript, folder, script) {
  dir.create(folder, showWarnings = FALSE)
  folder <- normalizePath(folder)
  file.copy(list.files(file.path(dirname(script), "tmb"), full.names = TRUE), folder)
  our_rscript <- file.path(R.home("bin"), "Rscript")
  Sys.unsetenv("R_HOME")
  if (!is.na(tmb_rscript)) { # for its compiler
    Sys.setenv(PATH = paste(Sys.getenv("PATH"), dirname(tmb_rscript), sep = .Platform$path.sep))
  }
  rows <- lapply(names(models), function(name) {
    ours <- in_new_process(our_rscript, "with_rtensor", name, script, folder)
    row <- data.frame(row.names = name, total = ours$prepare + ours$fitting, fit = ours$fitting)
    if (is.na(tmb_rscript)) {
      return(row)
    }
    theirs <- in_new_process(tmb_rscript, "with_tmb", name, script, folder)
    stopifnot(
      abs(ours$estimates - theirs$estimates) < 0.05 * ours$errors[seq_along(ours$estimates)],
      abs(ours$errors / theirs$errors - 1) < 0.005, abs(ours$value - theirs$value) < 0.005
    )
    total <- theirs$prepare + theirs$fitting
    row <- cbind(row, tmb_total = total, tmb_fit = theirs$fitting)
    cbind(row, total_ratio = total / row$total, fit_ratio = row$tmb_fit / row$fit)
  })
  table <- do.call(rbind, rows)
  print(table, digits = 3L)
  if (!is.na(tmb_rscript)) {
    cat(sprintf("Geometric mean of the total ratios: %.1f\n", exp(mean(log(table$total_ratio)))))
  }
  cat(sprintf("fn and gr of a tiny model: %.1f us\n", microseconds_a_call()))
}

arguments <- commandArgs(TRUE)
if (length(arguments) == 4L) {
  set.seed(1L)
  model <- models[[arguments[[2L]]]]()
  saveRDS(get(arguments[[1L]])(model, arguments[[3L]]), arguments[[4L]])
} else {
  script <- normalizePath(sub("^--file=", "", grep("^--file=", commandArgs(), value = TRUE)))
  compare(arguments[1L], c(arguments[-1L], tempdir())[[1L]], script)
}
