# Each expression of fixtures/expressions.txt against R's own value, shape and differences. A section shares one graph.

start <- list(
  a = 0.3, s = 1.4, w = 0.6, b = c(0.5, -1.2, 0.8), v = c(0.43, -1.37, 2.11, -0.62, 1.23, 0.17),
  r = c(0.71, 1.93, 0.25, 3.14, 1.16, 2.47), q = c(0.12, 0.85, 0.4, 0.66, 0.97, 0.03),
  m = matrix(c(0.2, -0.7, 1.5, 0.9, -1.1, 0.45), 2), k = matrix(c(2, 0.3, -0.5, 0.7, 1.6, 0.2, -0.4, 0.9, 2.5), 3),
  z = c(one = 1.5, two = -0.5)
)
counts <- c(0, 3, 1, 0, 5, 2)
holes <- c(1.5, NA, -2, 0.5, NA, 3)
group <- factor(c("x", "z", "y", "x", "z", "z"))
design <- cbind(1, c(-1, 0.5, 2, 0, 1.5, -0.3), c(0, 1, 1, 0, 0, 1))
sparse <- Matrix::Matrix(design * (design > 0), sparse = TRUE)

lines <- readLines(test_path("fixtures", "expressions.txt"))[-(1:3)]
is_heading <- startsWith(lines, "#")
sections <- split(lines[!is_heading], lines[is_heading][cumsum(is_heading)][!is_heading])

flat <- unlist(start, use.names = FALSE)
direction <- sin(1.7 * seq_along(flat))
shape_of <- function(x) list(length(x), dim(x), names(x), unname(dimnames(x)))

results_of <- function(expressions, p) {
  suppressWarnings(lapply(expressions, function(text) eval(str2lang(text), p, environment())))
}

numbers_at <- function(expressions, step) {
  results <- results_of(expressions, with_numbers(start, flat + step * direction))
  lapply(results, function(x) unlist(dense(x), use.names = FALSE))
}

# The finite results as a function of a step along `direction`, and the shapes that the trace saw.
trace_along <- function(expressions, is_finite, step) {
  shapes <- NULL
  f <- function(p) {
    results <- results_of(expressions, p)
    if (is_traced(p$a)) shapes <<- lapply(results, function(x) shape_of(dense(x)))
    unlist(lapply(results, dense))[is_finite]
  }
  list(values = trace_function(f, start, list(step * array(direction) + array(flat))), shapes = shapes)
}

derivative <- function(y, x, weights = NULL) tf$convert_to_tensor(tf$gradients(y, x, weights)[[1L]])

for (heading in names(sections)) {
  test_that(paste("tracing keeps R's meaning:", sub("# ", "", heading)), {
    sess <- local_session()
    expressions <- sections[[heading]]
    expected <- numbers_at(expressions, 0)
    is_finite <- is.finite(unlist(expected))
    owners <- rep(expressions, lengths(expected))[is_finite]
    values <- unlist(expected)[is_finite]
    slopes <- (unlist(numbers_at(expressions, 1e-6)) - unlist(numbers_at(expressions, -1e-6)))[is_finite] / 2e-6
    wrong <- function(got, wanted, tolerance) unique(owners[!(abs(got - wanted) <= tolerance) %in% TRUE])

    step <- tf$placeholder(tf$float64, shape())
    traced <- trace_along(expressions, is_finite, step)
    weights <- tf$constant(array(cos(seq_along(values)) / (1 + abs(values))))
    total_slope <- derivative(traced$values, step, weights)
    got <- sess$run(list(traced$values, derivative(total_slope, weights), total_slope), dict(step = 0))

    shapes <- lapply(results_of(expressions, start), function(x) shape_of(dense(x)))
    expect_identical(expressions[!mapply(identical, traced$shapes, shapes)], character())
    expect_identical(wrong(got[[1L]], values, 1e-10 * abs(values) + 1e-14 * (values == 0)), character())
    expect_identical(wrong(got[[2L]], slopes, 1e-6 * (abs(slopes) + abs(values)) + 1e-11 * (values == 0)), character())
    expect_equal(got[[3L]], sum(slopes * sess$run(weights)), tolerance = 1e-6)

    if (heading %in% c("# Arithmetic", "# Branches", "# Densities", "# Normal tails")) {
      second <- derivative(total_slope, step)
      orders <- list(total_slope, second, derivative(second, step))
      at <- function(size) unlist(sess$run(orders, dict(step = size)))
      expect_equal(at(0)[2:3], (at(1e-5) - at(-1e-5))[1:2] / 2e-5, tolerance = 1e-5)
    }
  })
}
