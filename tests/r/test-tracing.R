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
  curvature <- crossprod(whole * means, whole) + diag(c(0, 0, 1, 1, 1) / 4)
  expect_equal(objective$he(objective$par), curvature, ignore_attr = TRUE)
})

value_and_slope <- function(f, start, at = unlist(start)) {
  objective <- as_objective(f, start)
  unname(c(objective$fn(at), objective$gr(at)))
}

op_count <- function(f, start) {
  graph <- tf$Graph()
  with(graph$as_default(), parameters <- tf$placeholder(tf$float64, shape(length(unlist(start)))))
  trace_function(f, start, list(parameters), may_loop = TRUE)
  length(graph$as_graph_def()$node)
}

test_that("the user's other functions are traced, wherever they are kept, and are left as they were", {
  c <- 2
  calls <- 0
  make_density <- function(density) function(x, ...) density(x, ..., log = TRUE)
  log_density <- make_density(dnorm)
  model <- structure(list(link = function(x) pmax(x, 0)), class = "toy")
  penalty <- function(object, x) UseMethod("penalty")
  penalty.toy <- function(object, x) sum(c(0, x))^c # nolint: object_name_linter.
  f <- function(p) {
    calls <<- calls + 1
    c <<- 2
    penalty(model, p$x) - log_density(1, model$link(p$x))
  }
  before <- list(search(), ls(globalenv()), compiler::enableJIT(-1L), environment(log_density))
  expect_equal(value_and_slope(f, list(x = 1), at = 3), c(9 - dnorm(1, 3, log = TRUE), 8))
  expect_identical(list(search(), ls(globalenv()), compiler::enableJIT(-1L), environment(log_density)), before)
  expect_gt(calls, 0)
})

test_that("what cannot be traced is an error that names the call and what to write", {
  refused <- function(f, ...) {
    expect_error(as_objective(f, list(x = c(1, 2))), paste(..., sep = ".*"), class = "TraceError")
  }
  helper <- function(x) if (x[1] > 0) x[2] else 0
  refused(function(p) helper(p$x), "`if \\(x\\[1\\] > 0\\)", "ifelse")
  refused(function(p) tryCatch(helper(p$x), error = function(error) 2), "`if ", "ifelse")
  refused(function(p) sum(p$x) * isTRUE(p$x[1] < 0), "`isTRUE", "ifelse")
  refused(function(p) switch(as.character(sign(p$x[1])), `-1` = 5, p$x[2]), "`as.character", "ifelse")
  refused(function(p) length(p$x[p$x > 1]), "p\\$x > 1", "length depends", "ifelse")
  refused(function(p) p$x[p$x > 1], "p\\$x > 1", "length depends", "ifelse")
  refused(function(p) sum(p$x[p$x > 0] * 1:2), "p\\$x > 0", "length depends", "ifelse")
  refused(function(p) sum(p$x[p$x > 0] * p$x[p$x < 3]), "p\\$x < 3", "length depends", "ifelse")
  refused(function(p) sum(p$x[as.numeric(p$x > 1)]), "as.numeric", "index depends", "ifelse")
  refused(function(p) sum(`[<-`(p$x, as.numeric(p$x > 1), 0)), "index depends", "ifelse")
  refused(function(p) p$x[-which.max(p$x)], "-which.max", "index depends", "ifelse")
  refused(function(p) "a" %in% names(which.max(c(a = 1, b = 1) * p$x)), "`names", "by position")
  refused(function(p) sum(women[women$height > p$x[1], 2]), "`women\\[", "index depends")
  refused(function(p) sum(rank(p$x, ties.method = "min")), "`rank", "average")
  refused(function(p) length(sort(ifelse(p$x > 1, p$x, NaN))), "NaN at the start", "cannot be dropped")
  refused(function(p) sum(p$x %in% 0), "`p\\$x %in% 0`", "\\?tracing")
  refused(function(p) sum(besselJ(p$x, 0.3)), "`besselJ\\(p\\$x, 0.3\\)`", "\\?tracing")
  refused(function(p) Re(fft(p$x))[1], "`fft\\(p\\$x\\)`", "\\?tracing")
  refused(function(p) dt(1, 3, ncp = p$x[1]), "`dt\\(", "non-central")
  refused(function(p) sum(p$x * rnorm(2)), "at the start", "random numbers")
  refused(function(p) sum(as.numeric(format(p$x, digits = 15))), "near the start")
})

test_that("bad starting values and results are refused", {
  expect_error(as_objective(function(p) p[[1]], list(1)), "a different name for each")
  expect_error(as_objective(function(p) p$x, list(x = NA_real_)), "`x` must hold only finite numbers")
  expect_error(as_objective(function(p) "one", list(x = 1)), "must return numbers")
})

test_that("missing data leave the gradient of the rest whole", {
  design <- cbind(1, c(2, NA, 4))
  f <- function(p) sum((c(1, 2, NA) - exp(design %*% p$beta))^2, na.rm = TRUE)
  expect_equal(value_and_slope(f, list(beta = c(0, 0)), at = c(log(3), 0)), c(4, 12, 24))
  is_missing_at_first <- function(p) sum(ifelse(p$x > c(0, 0), c(1, NA), 2) * p$x, na.rm = TRUE)
  expect_equal(value_and_slope(is_missing_at_first, list(x = 1), at = -1), c(-4, 4))
})

test_that("a NaN that appears away from the start gives R's number or NaN, never another number", {
  away <- function(f) value_and_slope(function(p) f(log(p$x)), list(x = c(1, 2, 3)), at = c(-1, 1, exp(2)))[[1L]]
  expect_equal(away(function(z) sum(ifelse(is.na(z), 5, 1))), 7)
  expect_equal(away(function(z) sum(replace(z, is.na(z), -9))), -7)
  expect_identical(away(function(z) if (anyNA(z)) 1e10 else z[3]), NaN)
  expect_identical(away(function(z) z[3] * length(na.omit(z))), NaN)
  expect_identical(away(median), NaN)
  expect_identical(away(function(z) mean(z, trim = 0.4)), NaN)
  expect_identical(away(function(z) sum(diff(sort(z)), na.rm = TRUE)), NaN)
  expect_identical(away(function(z) sort(z)[length(sort(z)) - 1]), NaN)
  expect_identical(away(function(z) sum(sort(z) * 1:3, na.rm = TRUE)), NaN)
  expect_true(is.na(value_and_slope(function(p) median(p$x * c(1, NA, 3)), list(x = 1))[[1L]]))
  observed <- function(p) {
    residuals <- c(1, NA, 3) - p$x
    sum(residuals[!is.na(residuals)]^2)
  }
  expect_equal(value_and_slope(observed, list(x = 0), at = 1), c(4, -4))
})

test_that("a NaN counts whichever of several lengths it would change, and reaches the gradient", {
  away <- function(f) value_and_slope(function(p) f(log(p$x), p$x), list(x = 1:3), at = c(-1, 1, exp(2)))
  expect_identical(away(function(z, x) length(sort(z)) + sum(diff(sort(x))) + sum(x)), rep(NaN, 4))
  expect_identical(away(function(z, x) sum(x) * length(na.omit(x)) * length(sort(sort(z)))), rep(NaN, 4))
  expect_identical(away(function(z, x) sum(x[!is.na(z)]) + if (anyNA(x)) 0 else sum(x)), rep(NaN, 4))
})

test_that("positions and selections are R's at other points, with ties, infinities and NaN", {
  y <- c(3, NA, -1, 2, 0.5)
  f <- function(p) {
    x <- p$x / p$by
    c(
      order(x), order(x, decreasing = TRUE), order(x, na.last = FALSE), order(x > 0, y), order(x * y), rank(x),
      rank(x, ties.method = "first"), rank(x, ties.method = "last"), y[order(x)], y[rank(x)], y[1:2][which.max(x)],
      which.min(x), x[[which.max(x)]], replace(y, which.min(x), 7), sapply(1:7, function(i) y[which.max(sin(i * p$x))]),
      sum(y[x > 0]), sum(y[x > 0], na.rm = TRUE), mean(x[x > 0]), mean(x[x > 0] * y[x > 0], na.rm = TRUE),
      max(x[x < 0]), prod(x[x < 0], na.rm = TRUE), median(x, na.rm = TRUE), quantile(x * y, 0.3, na.rm = TRUE)
    )
  }
  start <- list(x = c(0, 2, 3, -4, 5), by = c(0, 1, 1, 1, 1))
  sess <- local_session()
  parameters <- tf$placeholder(tf$float64, shape(10))
  traced <- suppressWarnings(trace_function(f, start, list(parameters)))
  points <- list(
    c(5, 4, -3, 2, 1, rep(1, 5)), c(2, 1, 2, 1, 2, rep(1, 5)), c(0, 1, 0, -1, 1, 0, 0, 0, 0, 0),
    c(0, 0, 0, 0, 0, 1, -1, 1, -1, 0), c(0, 0, -1, -1, 3, 0, 0, 1, 1, 1)
  )
  for (point in points) {
    expected <- suppressWarnings(f(with_numbers(start, point)))
    expect_equal(as.vector(sess$run(traced, dict(parameters = array(point)))), unname(expected))
  }
})

test_that("sorting and summaries drop a computed NaN where R does", {
  y <- c(3, NA, -1, 2, 0.5)
  f <- function(p) {
    x <- p$x / p$by
    c(
      sort(x)[1:5], sort(x * y, decreasing = TRUE)[1:5], rev(sort(x))[1:5], exp(sort(x))[2], sum(2 * sort(x)),
      sort(x, na.last = FALSE), mean(sort(x)), sum(na.omit(x * y)^2), sd(x, na.rm = TRUE), sd(x * y, na.rm = TRUE),
      var(cbind(x, y), na.rm = TRUE), weighted.mean(x, 1:5, na.rm = TRUE), weighted.mean(x, c(0, 1, 0, 1, 2)),
      weighted.mean(y, p$by, na.rm = TRUE), mean(x, trim = 0.25, na.rm = TRUE), range(x * y, na.rm = TRUE),
      range(x, y, finite = TRUE), range(x + 9, finite = TRUE), sum(na.exclude(x))
    )
  }
  start <- list(x = c(0, 2, 3, -4, 5), by = c(0, 1, 1, 1, 1))
  sess <- local_session()
  parameters <- tf$placeholder(tf$float64, shape(10))
  traced <- trace_function(f, start, list(parameters))
  points <- list(
    c(5, 4, -3, 2, 1, rep(1, 5)), c(1, 2, 0, 1, 7, 0, 1, 0, 1, 2), c(0, 0, 0, 1, 0, 0, 0, 0, 2, 0),
    c(0, 1, 0, 0, 0, 0, 1, 0, 0, 0), numeric(10)
  )
  for (point in points) {
    expected <- suppressWarnings(f(with_numbers(start, point)))
    expect_equal(as.vector(sess$run(traced, dict(parameters = array(point)))), unname(expected))
  }
  g <- function(p) {
    z <- sqrt(p$x)
    sort(z)[[1]] + sum(p$b * sort(z)) + sd(z, na.rm = TRUE) * sqrt(2) + weighted.mean(z, c(1, 1, 3), na.rm = TRUE)
  }
  slopes <- c(0, (1 + 2 - 1 + 1 / 4) / 2, (2 + 1 + 3 / 4) / 4, 3)
  expect_equal(value_and_slope(g, list(x = 1:3, b = 1), at = c(-1, 1, 4, 2)), c(1 + 6 + 1 + 7 / 4, slopes))
  positive <- function(p) {
    sorted <- sort(p$x)
    sum(sorted[sorted > 0])
  }
  expect_equal(value_and_slope(positive, list(x = c(2, -1, 1))), c(3, 1, 0, 1))
})

test_that("elements that are left out do not spoil the gradient", {
  y <- c(1, 5, 10)
  expect_equal(value_and_slope(function(p) sum(sqrt(y[y > p$a] - p$a)), list(a = 0), at = 6), c(2, -0.25))
  largest <- function(p) sqrt(p$x)[which.max(p$x)]
  expect_equal(value_and_slope(largest, list(x = c(2, 1)), at = c(-1, 4)), c(2, 0, 0.25))
})

test_that("a branch is chosen in each run, and one on an undefined test is undefined", {
  f <- function(p) ifelse(log(p$x + 2) > log(2), sqrt(p$x), -p$x)
  expect_equal(value_and_slope(f, list(x = 4), at = -1), c(1, -1))
  expect_identical(value_and_slope(f, list(x = 4), at = -3)[[1L]], NaN)
})

test_that("a density keeps the digits that R's inverse link loses", {
  f <- function(p) -dbinom(0, 1, plogis(p$x), log = TRUE) - dpois(2, exp(-p$x), log = TRUE)
  expect_equal(value_and_slope(f, list(x = 0), at = 900), c(2700 + log(2), 3))
  expect_equal(value_and_slope(f, list(x = 35))[[1L]], f(list(x = 35)))
})

test_that("a loop over observations gives a graph whose size does not grow with them", {
  looped <- function(p) {
    means <- numeric(length(p$u))
    for (i in seq_along(means)) means[i] <- p$slope * i + p$u[i]
    total <- 0
    for (i in seq_along(means)) total <- total - dnorm(sin(i), means[i], log = TRUE)
    total
  }
  sizes <- sapply(c(20, 200), function(n) op_count(looped, list(slope = 0.1, u = numeric(n))))
  expect_identical(sizes[[1L]], sizes[[2L]])
})

test_that("matrices that are mostly zero multiply as R's do", {
  indicators <- outer(rep(1:40, 2), 1:40, "==") + 0
  neighbours <- Matrix::bandSparse(40, k = 1, symmetric = TRUE)
  f <- function(p) {
    precision <- Matrix::Diagonal(40) * 3 - p$rho * neighbours
    sum(sin(1:80) * (indicators %*% p$u)) + sum(p$u %*% t(indicators)) + sum(p$u * (precision %*% p$u)) / 2
  }
  u <- cos(1:40)
  near <- as.vector(neighbours %*% u)
  expected <- c(f(list(rho = 0.4, u = u)), -sum(u * near) / 2, sin(1:40) + sin(41:80) + 2 + 3 * u - 0.4 * near)
  expect_equal(value_and_slope(f, list(rho = 0, u = numeric(40)), at = c(0.4, u)), expected)
})

test_that("a long recursion is a loop in the graph, with R's value and gradient", {
  y <- sin(1:150 / 3)
  gapped <- replace(y, 145, NA)
  recursions <- list(
    two_lags = function(p) {
      x <- c(p$b, numeric(148))
      for (t in 3:150) x[t] <- p$a * x[t - 1] - p$b[1] * x[t - 3 + (t == 3)] + y[t] * exp(p$b[2])
      sum(x^2)
    },
    with_a_gap = function(p) {
      level <- 0
      for (value in gapped) level <- if (is.na(value)) level^2 else p$a * level + ifelse(level > value, p$b[1], value)
      level
    },
    rereading = function(p) {
      x <- 1
      for (value in y) x <- p$a * sin(x + p$a) + sum(p$b * value)
      x
    },
    forward = function(p) {
      chances <- c(0.5, 0.5)
      moves <- matrix(c(p$a, 0.2, 1 - p$a, 0.8), 2)
      for (value in y) chances <- chances %*% moves * dnorm(value, p$b) * 3
      log(sum(chances))
    }
  )
  start <- list(a = 0.5, b = c(0.1, 0.2))
  at <- c(0.4, -0.15, 0.5)
  for (f in recursions) {
    plain <- function(par) f(relist(par, start))
    slope <- apply(diag(1e-6, 3), 1, function(step) (plain(at + step) - plain(at - step)) / 2e-6)
    expect_equal(value_and_slope(f, start, at), c(plain(at), slope), tolerance = 1e-6)
    expect_lt(op_count(f, start), 2 * length(y))
  }
})
