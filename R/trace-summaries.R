# Sums and other summaries of traced values.

# nolint start: object_name_linter. The arguments have R's names.

#' @export
Summary.rtensor_traced <- function(..., na.rm = FALSE) traced_summary(.Generic)(..., na.rm = na.rm)

traced_summary <- function(name) {
  if (name == "range") {
    return(traced_range)
  }
  function(..., na.rm = FALSE) {
    neutral <- switch(name, prod = , all = 1, max = -Inf, min = Inf, 0)
    parts <- lapply(list(...), function(x) if (is_selection(x)) filled(x, neutral, na.rm) else x)
    x <- from_cells(unlist(lapply(parts, cells), use.names = FALSE))
    if (na.rm) {
      x <- without_na(x, neutral)
    }
    if (!is_traced(x)) {
      return(baseenv()[[name]](x))
    }
    switch(name,
      prod = traced_prod(x),
      any = max(x != 0),
      all = min(x != 0),
      if (length(x) == 1L) x else record(name, baseenv()[[name]](value_of(x)), list(cells(x)))
    )
  }
}

traced_range <- function(..., na.rm = FALSE, finite = FALSE) {
  if (finite) {
    x <- on_cells(c)(...)
    return(traced_range(traced_ifelse(is.finite(x), x, NaN), na.rm = TRUE))
  }
  on_cells(c)(traced_summary("min")(..., na.rm = na.rm), traced_summary("max")(..., na.rm = na.rm))
}

# Missing data are dropped. NaN comes and goes with the parameters, so `neutral` takes its place.
without_na <- function(x, neutral) {
  x <- x[!is_missing_data(x)]
  traced_ifelse(is.nan(x), neutral, x)
}

# By halves, so that a factor of 0 has its derivatives.
traced_prod <- function(x) {
  while (length(x) > 1L) {
    half <- seq_len(length(x) %/% 2L)
    x <- on_cells(c)(x[half] * x[half + length(half)], x[-c(half, half + length(half))])
  }
  x
}

traced_mean <- function(x, trim = 0, na.rm = FALSE, ...) {
  if (is_selection(x) && trim == 0) {
    return(sum(x, na.rm = na.rm) / sum(filled(x, 0, na.rm, whole = 1)))
  }
  if (na.rm) {
    x <- x[!is_missing_data(x)]
  } else if (any(is_missing_data(x))) {
    return(NA_real_)
  }
  if (trim >= 0.5) {
    return(traced_quantile(x, 0.5, na.rm, names = FALSE))
  }
  count <- count_of(x, na.rm)
  if (trim == 0) {
    return(sum(x, na.rm = na.rm) / count)
  }
  cut <- floor(count * trim)
  is_inside <- seq_along(x) > cut & seq_along(x) <= count - cut
  sum(traced_ifelse(is_inside, rising(x), 0)) / (count - 2 * cut)
}

# How many elements a summary is of. Without `na.rm`, a NaN among them makes that NaN too.
count_of <- function(x, na.rm) {
  if (na.rm) sum(!is_undefined(x)) else traced_ifelse(any(is_undefined(x)), NaN, length(x))
}

#' @export
mean.rtensor_traced <- function(x, ...) traced_mean(x, ...)

na_as_zero <- function(x) {
  x[is_missing_data(x)] <- 0
  traced_ifelse(is.nan(x), 0, x)
}

margin_sums <- function(name, original) {
  function(x, na.rm = FALSE, dims = 1L, ...) {
    x <- from_cells(cells(x))
    x <- if (na.rm) na_as_zero(x) else x
    value <- original(value_of(x), dims = dims)
    if (is_traced(x)) record(name, value, list(cells(x)), prod(dim(x)[seq_len(dims)])) else value
  }
}

margin_means <- function(sums) {
  function(x, na.rm = FALSE, dims = 1L, ...) {
    x <- from_cells(cells(x))
    sums(x, na.rm, dims) / sums(if (na.rm) !is.nan(x) & !is_missing_data(x) else array(1, dim(x)), dims = dims)
  }
}

traced_row_sums <- margin_sums("row_sums", rowSums)
traced_column_sums <- margin_sums("column_sums", colSums)

traced_rowsum <- function(x, group, reorder = TRUE, na.rm = FALSE, ...) {
  x <- if (na.rm) na_as_zero(x) else x
  value <- rowsum(value_of(x), group, reorder)
  groups <- if (reorder) sort(unique(group), na.last = TRUE) else unique(group)
  targets <- outer(match(group, groups), (seq_len(ncol(value)) - 1L) * nrow(value), "+")
  record("group_sums", value, list(cells(x), targets), length(value))
}

traced_cov <- function(x, y = NULL, na.rm = FALSE, use = "everything", method = "pearson") {
  if (use != "everything" || method != "pearson" || na.rm && !is.null(y)) {
    untraceable("Only the default `use` and `method` can be traced. Drop the incomplete rows first.")
  }
  is_kept <- if (na.rm) traceable(rowSums)(is_undefined(traced_as_matrix(x))) == 0 else rep(TRUE, NROW(x))
  centred <- function(x) {
    x <- traced_as_matrix(x)
    kept <- function(x) if (na.rm) `dim<-`(traced_ifelse(rep(is_kept, ncol(x)), x, 0), dim(x)) else x
    `dimnames<-`(kept(x - rep(traceable(colSums)(kept(x)) / sum(is_kept), each = nrow(x))), dimnames(x))
  }
  left <- centred(x)
  result <- traceable(crossprod)(left, if (is.null(y)) left else centred(y)) / max(sum(is_kept) - 1, 0)
  if (is.null(dim(x)) && is.null(dim(y))) result[[1L]] else result
}

traced_cor <- function(x, y = NULL, ...) {
  spreads <- function(x) sqrt(traceable(diag)(traced_cov(traced_as_matrix(x))))
  traced_cov(x, y, ...) / as.double(traceable(outer)(spreads(x), spreads(y %||% x)))
}

# The numbers in order, and then a NaN for each element that is undefined.
rising <- function(x) {
  x <- as.double(x)
  if (!is_traced(x)) {
    return(sort(x, na.last = TRUE))
  }
  x <- traced_ifelse(is_undefined(x), NaN, x) # so that those pass no gradient
  record("sort", sort(value_of(x), na.last = TRUE), list(cells(x)))
}

traced_sort <- function(x, decreasing = FALSE, na.last = NA, ...) {
  if (!is.na(na.last)) {
    return(as.double(x)[traced_order(x, na.last = na.last, decreasing = decreasing)])
  }
  x <- x[!is_missing_data(x)]
  select_defined(if (decreasing) -rising(-x) else rising(x), is_prefix = TRUE)
}

traced_quantile <- function(x, probs = seq(0, 1, 0.25), na.rm = FALSE, names = TRUE, type = 7, ...) {
  if (type != 7 || is_traced(probs)) {
    untraceable("Only quantiles of type 7 at fixed `probs` can be traced. Write others with sort().")
  }
  sorted <- rising(x)
  at <- 1 + (count_of(x, na.rm) - 1) * probs
  below <- picked(sorted, floor(at))
  result <- traced_ifelse(at %% 1 == 0, below, below * (1 - at %% 1) + picked(sorted, ceiling(at)) * (at %% 1))
  `names<-`(result, names(stats::quantile(0, probs, names = names)))
}

# As in R, an element of weight 0 is left out even if it is not finite.
traced_weighted_mean <- function(x, w = rep(1, length(x)), ..., na.rm = FALSE) {
  if (na.rm) {
    w <- traced_ifelse(is_undefined(x), 0, w)
  }
  sum(traced_ifelse(w == 0 & !is.finite(x), 0, x) * w) / sum(w)
}

traced_dist <- function(x, method = "euclidean", ...) {
  x <- traced_as_matrix(x)
  pairs <- which(lower.tri(diag(nrow(x))), arr.ind = TRUE)
  gaps <- x[pairs[, 1L], , drop = FALSE] - x[pairs[, 2L], , drop = FALSE]
  distances <- switch(method,
    euclidean = sqrt(traceable(rowSums)(gaps^2)),
    manhattan = traceable(rowSums)(abs(gaps)),
    untraceable("Only Euclidean and Manhattan distances can be traced. Write others with outer().")
  )
  new_traced(structure(unname(cells(distances)), Size = nrow(x)))
}

traced_filter <- function(x, filter, method = "convolution", sides = 2L, circular = FALSE, init = NULL) {
  size <- length(x)
  if (NCOL(x) > 1L) {
    untraceable("Only one series can be traced. Filter each column by itself.")
  }
  x <- as.double(x)
  if (startsWith("recursive", method)) {
    past <- init %||% numeric(length(filter))
    results <- vector("list", size)
    for (i in seq_len(size)) {
      results[[i]] <- x[i] + sum(filter * past)
      past <- on_cells(c)(results[[i]], past[-length(past)])
    }
    return(on_cells(unlist)(results))
  }
  shift <- if (sides == 2L) length(filter) %/% 2L else 0L
  terms <- lapply(seq_along(filter), function(j) {
    at <- seq_len(size) + shift - j + 1L
    filter[[j]] * x[if (circular) (at - 1L) %% size + 1L else replace(at, at < 1L, NA)]
  })
  Reduce(`+`, terms)
}

traced_aggregate <- function(x, by, FUN, ...) {
  f <- traceable(match.fun(FUN))
  from_cells(stats::aggregate(to_cells(x), by, function(part) to_cells(f(from_cells(part), ...))))
}

traced_combn <- function(x, m, FUN = identity, simplify = TRUE, ...) {
  f <- traceable(match.fun(FUN))
  from_cells(utils::combn(length(x), m, function(chosen) to_cells(f(x[chosen], ...)), simplify))
}

summary_overloads <- function() {
  c(
    sapply(c("sum", "prod", "max", "min", "range", "any", "all"), traced_summary),
    rowSums = traced_row_sums, rowMeans = margin_means(traced_row_sums),
    colSums = traced_column_sums, colMeans = margin_means(traced_column_sums),
    rowsum = traced_rowsum, var = traced_cov, cov = traced_cov, cor = traced_cor,
    sd = function(x, na.rm = FALSE) sqrt(traced_cov(as.double(x), na.rm = na.rm)),
    weighted.mean = traced_weighted_mean, sort = traced_sort, quantile = traced_quantile,
    median = function(x, na.rm = FALSE, ...) traced_mean(x, 0.5, na.rm),
    combn = traced_combn, aggregate = traced_aggregate, dist = traced_dist, filter = traced_filter
  )
}

# nolint end
