# A selection is `x[test]`, where the test depends on a parameter, and so the length does.
#
# It holds all the elements, and which of them are kept. Elementwise functions give another selection, and a sum or a
# mean gives a number. Anything else asks for its cells, which is an error.
#
# sort() and na.omit() give a selection too, since they drop a NaN that the parameters cause. They seldom drop anything,
# so theirs does have cells. Reading those makes the traced function NaN wherever something is dropped.

is_condition <- function(x) is_traced(x) && !is.null(.subset2(x, "condition"))

is_selection <- function(x) is.environment(x) && !is.null(.subset2(x, "choice"))

# As in R, a test that is NA selects an NA.
select_where <- function(x, test) {
  choice <- list(
    condition = .subset2(test, "condition"), call = last_user_call(), first_step = length(tracing$steps) + 1L
  )
  test <- as.double(test)
  choice$is_kept <- traced_ifelse(is.nan(test), 1, test)
  new_selection(traced_ifelse(test, as.double(x), 1), choice)
}

# `x[!is.nan(x)]`. With `is_prefix`, each NaN comes after all the numbers.
select_defined <- function(x, is_prefix = FALSE) {
  if (!is_traced(x)) {
    return(x)
  }
  is_kept <- !is.nan(x)
  delayedAssign("assumption", assume_defined(x)) # made once, if at all
  choice <- list(
    condition = new.env(), first_step = length(tracing$steps) + 1L, is_kept = is_kept, is_prefix = is_prefix,
    assume = function() assumption
  )
  new_selection(traced_ifelse(is_kept, x, 1), choice)
}

new_selection <- function(whole, choice) {
  x <- list2env(list(whole = whole, choice = choice), parent = emptyenv())
  if (!is.null(choice$assume) && is_condition(whole)) {
    x$condition <- whole$condition
  }
  makeActiveBinding("cells", function() cells(assume_all_kept(whole, choice)), x)
  oldClass(x) <- "rtensor_traced"
  x
}

is_prefix <- function(x) is_selection(x) && isTRUE(x$choice$is_prefix)

# Whether `x[...]` counts from the start of a prefix, and so does not depend on its length.
indexes_prefix <- function(x, ...) {
  is_prefix(x) && ...length() == 1L && !missing(..1) && !is_traced(..1) && is.numeric(..1) && is.null(dim(..1)) &&
    isTRUE(all(..1 >= 1))
}

prefix_at <- function(x, index) traced_ifelse(x$choice$is_kept[index], x$whole[index], NaN)

traced_rev <- function(x) {
  if (!is_prefix(x)) {
    return(on_cells(rev)(x))
  }
  places <- seq_along(x$whole)
  is_kept <- x$choice$is_kept
  new_selection(picked(x$whole, traced_ifelse(is_kept, sum(is_kept) + 1 - places, places)), x$choice)
}

assume_all_kept <- function(whole, choice) {
  if (!is.null(choice$assume)) {
    choice$assume()
    return(whole)
  }
  stop_rtensor(
    "Its length depends on a parameter, so only elementwise functions and then sum(), mean(), prod(), min() or max() ",
    "can take it. Write ifelse(), and sum(test) for the length.",
    class = "rtensor_untraceable", call = choice$call
  )
}

is_selected_by <- function(x, condition) is_selection(x) && identical(x$choice$condition, condition)

# `f` of a list of operands, each of which is one number or a selection by the same test.
map_selections <- function(f, operands) {
  choice <- Find(is_selection, operands)$choice
  fits <- function(x) is_selected_by(x, choice$condition) || length(x) == 1L && !is_selection(x)
  if (all(vapply(operands, fits, NA))) {
    return(new_selection(f(lapply(operands, function(x) if (is_selection(x)) x$whole else x)), choice))
  }
  f(lapply(operands, function(x) if (is_selection(x)) assume_all_kept(x$whole, x$choice) else x))
}

# All the elements, with `other` in place of those that are left out.
filled <- function(x, other, drops_na = FALSE, whole = x$whole) {
  is_kept <- if (drops_na) x$choice$is_kept & !is_undefined(x$whole) else x$choice$is_kept
  choose_by(is_kept, whole, other, x$choice$first_step)
}

# `x[index] <- value`, for a traced index.
replace_where <- function(x, index, value) {
  limit <- position_limit(index)
  is_test <- is_condition(index) && length(index) == length(x)
  replaced <- if (is_test && is_selected_by(value, .subset2(index, "condition"))) {
    filled(value, x)
  } else if (is_test && length(value) == 1L) {
    traced_ifelse(traced_ifelse(is.nan(index), FALSE, index), value, x)
  } else if (isTRUE(limit <= length(x)) && length(index) == 1L && length(value) == 1L) {
    traced_ifelse(seq_along(x) == floor(index), value, x)
  } else {
    untraceable("Its index depends on a parameter. Write ifelse(test, new, old).")
  }
  from_cells(shaped_like(cells(replaced), cells(x)))
}
