# Positions that depend on the parameters: order(), rank() and which.max(), and indexing by their results.

# nolint start: object_name_linter. The arguments have R's names.

# One stable sort for each key, from the last to the first, and one more to move its NaN to an end.
traced_order <- function(..., na.last = TRUE, decreasing = FALSE, method = "auto") {
  if (is.na(na.last)) {
    untraceable("Its length depends on a parameter. Write `na.last = TRUE`.")
  }
  keys <- list(...)
  signs <- rep_len(ifelse(decreasing, -1, 1), length(keys))
  positions <- seq_along(keys[[1L]])
  for (i in rev(seq_along(keys))) {
    key <- as.double(if (is_traced(keys[[i]])) keys[[i]] else rank(keys[[i]], "keep", "min"))
    is_last <- is_undefined(key) == na.last
    for (part in list(traced_ifelse(is_undefined(key), 0, signs[[i]] * key), is_last)) {
      positions <- picked(positions, stable_order(picked(part, positions)))
    }
  }
  as_positions(positions, length(positions))
}

stable_order <- function(x) if (is_traced(x)) record("order", order(value_of(x)), list(cells(x))) else order(x)

traced_rank <- function(x, na.last = TRUE, ties.method = "average") {
  if (!isTRUE(na.last) || !ties.method %in% c("average", "first", "last")) {
    untraceable("Write `na.last = TRUE`, and \"average\", \"first\" or \"last\" as `ties.method`.")
  }
  first <- function() stable_order(traced_order(x))
  last <- function() stable_order(traced_order(x, seq_along(x) * (2 * as.double(is_undefined(x)) - 1)))
  ranks <- switch(ties.method, first = first(), last = last(), (first() + last()) / 2)
  `names<-`(as_positions(ranks, length(x)), names(cells(x)))
}

# nolint end

which_extreme <- function(is_max) {
  function(x) {
    first <- traced_order(x, decreasing = is_max)[1L]
    with_unknown_names(as_positions(traced_ifelse(all(is_undefined(x)), NaN, first), length(x)), x)
  }
}

# Note that `x` lies from 1 to `limit` at all parameters. As an index, any other number might come to drop elements.
as_positions <- function(x, limit) record("position", value_of(x), list(cells(x)), limit, is_elementwise = TRUE)

# The most that an element of a traced `index` can be, or NA if they are not all positions.
position_limit <- function(index) {
  makers <- unique(findInterval(Im(cells(index)), tracing$first_ids))
  if (anyNA(makers) || any(makers == 0L)) {
    return(NA)
  }
  max(vapply(tracing$steps[makers], function(step) if (step$name == "position") step$settings else NA_real_, 0))
}

picked <- function(x, positions) {
  if (!is_traced(positions)) {
    return(x[positions])
  }
  record("pick", as.vector(value_of(x))[pmax(value_of(positions), 1)], list(cells(x), cells(positions)))
}

# R would give `x` some of the names of `source`, but which ones depends on the parameters.
with_unknown_names <- function(x, source) {
  if (!is.null(names(cells(source)))) {
    x$has_unknown_names <- TRUE
  }
  x
}

# `x[index]`, for a traced index.
traced_subset <- function(x, index) {
  if (is.numeric(x) || is.logical(x)) {
    if (is_condition(index) && length(index) == length(x)) {
      return(select_where(x, index))
    }
    if (length(x) > 0L && is.null(dim(index)) && !is.na(position_limit(index))) {
      # An element that is undefined and not picked must pass no gradient.
      return(with_unknown_names(picked(if (is_traced(x)) traced_ifelse(is.nan(x), NaN, x) else x, index), x))
    }
  }
  untraceable("Its index depends on a parameter. Write ifelse(), or multiply by the comparison.")
}

ordering_overloads <- function() {
  list(order = traced_order, rank = traced_rank, which.max = which_extreme(TRUE), which.min = which_extreme(FALSE))
}
