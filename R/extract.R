#' Index a tensor
#'
#' `[` counts from 1 and includes the end of a range, as R does.
#'
#' | index | meaning |
#' | --- | --- |
#' | `2` | one position; its axis is dropped unless `drop = FALSE` |
#' | blank | the whole axis |
#' | `2:5`, `5:2`, `1:9:2`, `2:NULL`, `` `::2` `` | a range, with an optional step and open ends |
#' | `c(4, 1, 1)`, or a logical vector | those positions |
#' | a logical tensor with one axis | the positions where it is true |
#' | `NULL`, `tf$newaxis` | a new axis |
#' | `all_dims()` | all the axes that have no index |
#'
#' Too many indices, 0, `NA`, a fraction, or a position beyond a known size is an error.
#'
#' With `style = "python"`, a negative index counts from the end, an integer tensor counts from 0, and axes without an
#' index are taken whole. Under the drop-in that holds for R's style too, with a warning. Otherwise these are errors,
#' because R reads them differently: see [two-meanings].
#'
#' @param x A tensor.
#' @param ... For `[`, one index per axis. For `tf_extract_opts()`, not used.
#' @param drop Whether a single position drops its axis.
#' @param style `"R"`, or `"python"` to count from 0 and exclude the end of a range.
#' @param options The finer settings, from `tf_extract_opts()`.
#' @return `[` gives a tensor. `all_dims()` gives an index, and `tf_extract_opts()` a list of settings.
#' @examplesIf rtensor_available()
#' m <- tf$constant(matrix(1:6, nrow = 2))
#' sess <- tf$Session()
#' sess$run(m[1, 3:1])
#' sess$run(m[all_dims(), 1])
#' sess$run(m[0, 0:2, style = "python"])
#' sess$run(m[0, 0:2, options = tf_extract_opts(one_based = FALSE)])
#' @name tensor-extract
#' @export
`[.tensorflow.tensor` <- function(x, ..., drop = TRUE, style = getOption("tensorflow.extract.style"),
                                  options = tf_extract_opts(style)) {
  call <- generic_call("[")
  frame <- parent.frame()
  # Indices passed on through another function's dots belong to a frame that we cannot see, so R evaluates those.
  is_forwarded <- any(vapply(as.list(call), identical, NA, quote(...)))
  written <- as.list(substitute(list(...)))[-1L]
  if (any(nzchar(names(written)))) {
    stop_rtensor("An index cannot have a name.", class = "IndexError", call = call)
  }
  indices <- lapply(seq_along(written), function(i) {
    if (identical(written[[i]], substitute())) {
      return(index_range())
    }
    (if (!is_forwarded) written_range(written[[i]], frame)) %||% ...elt(i)
  })
  rules <- c(options, list(drop = drop, call = call, refuses_ambiguity = options$one_based && !is_drop_in()))
  sizes <- sizes_indexed(indices, dim(x), rules)
  entries <- lapply(seq_along(indices), function(i) python_index(indices[[i]], sizes[[i]], rules))
  needs_all_axes <- rules$refuses_ambiguity && !takes_rest(indices)
  ask("extract", c(list(x), entries, needs_all_axes = needs_all_axes), call)
}

#' @export
`[<-.tensorflow.tensor` <- function(x, ..., value) {
  stop_rtensor("A tensor cannot be changed. For part of a variable, run v[i]$assign(value).", class = "TypeError")
}

#' @rdname tensor-extract
#' @export
all_dims <- function() wire("ellipsis")

#' @rdname tensor-extract
#' @param one_based Whether the first position is 1. The older option `tensorflow.one_based_extract` sets this too.
#' @param inclusive_stop Whether a range includes its end.
#' @param disallow_out_of_bounds Whether a range beyond a known size is an error, or is cut short.
#' @param warn_tensors_passed_asis,warn_negatives_pythonic `FALSE` says that a tensor index is to count from 0, or a
#'   negative one from the end, with no warning or error.
#' @export
tf_extract_opts <- function(style = getOption("tensorflow.extract.style"), ...,
                            one_based = getOption("tensorflow.extract.one_based"),
                            inclusive_stop = getOption("tensorflow.extract.inclusive_stop"),
                            disallow_out_of_bounds = getOption("tensorflow.extract.disallow_out_of_bounds"),
                            warn_tensors_passed_asis = getOption("tensorflow.extract.warn_tensors_passed_asis"),
                            warn_negatives_pythonic = getOption("tensorflow.extract.warn_negatives_pythonic")) {
  chkDots(...)
  is_r <- match.arg(style, c("R", "python")) == "R"
  list(
    one_based = one_based %||% (is_r && getOption("tensorflow.one_based_extract", TRUE)),
    inclusive_stop = inclusive_stop %||% is_r,
    disallow_out_of_bounds = disallow_out_of_bounds %||% is_r,
    warn_tensors_passed_asis = warn_tensors_passed_asis %||% is_r,
    warn_negatives_pythonic = warn_negatives_pythonic %||% is_r
  )
}

index_range <- function(start = NULL, stop = NULL, step = NULL) {
  structure(list(start = start, stop = stop, step = step), class = "rtensor_range")
}

# The range that an unevaluated index spells, or NULL if it is not one.
written_range <- function(code, frame) {
  parts <- range_parts(code)
  if (length(parts) %in% 2:3) do.call(index_range, lapply(parts, eval, frame))
}

range_parts <- function(code) {
  if (is.call(code) && identical(code[[1L]], quote(`:`))) {
    return(c(range_parts(code[[2L]]), list(code[[3L]])))
  }
  if ((is.name(code) || is.character(code)) && grepl(":", code, fixed = TRUE)) {
    pieces <- trimws(strsplit(paste0(code, " "), ":", fixed = TRUE)[[1L]])
    return(lapply(pieces, function(piece) if (nzchar(piece)) str2lang(piece)))
  }
  list(code)
}

# For each index, the size of the axis that it applies to, or NA.
sizes_indexed <- function(indices, dims, rules) {
  sizes <- rep(NA_integer_, length(indices))
  if (is.null(dims)) {
    return(sizes)
  }
  is_rest <- vapply(indices, identical, NA, all_dims())
  takes_axis <- !is_rest & !vapply(indices, is.null, NA)
  spare <- length(dims) - sum(takes_axis)
  counts <- sprintf("The tensor has %d axes, but got %d indices.", length(dims), sum(takes_axis))
  if (spare < 0L) {
    stop_rtensor(counts, class = "IndexError", call = rules$call)
  }
  if (spare > 0L && !takes_rest(indices)) {
    if (rules$refuses_ambiguity) {
      refuse_ambiguity(
        counts, " R counts through the elements, and TensorFlow takes the other axes whole. ",
        "Write an index for each axis, as in x[1, 1], or x[1, all_dims()] to take the others whole.",
        call = rules$call
      )
    }
    if (rules$one_based) {
      advice <- "The other axes are taken whole; write all_dims() to say so."
      warning(warningCondition(paste(counts, advice), class = "rtensor_warning", call = rules$call))
    }
  }
  axes <- cumsum(takes_axis) + spare * (cumsum(is_rest) > 0L)
  replace(sizes, takes_axis, vapply(as.list(dims)[axes[takes_axis]], function(size) size %||% NA_integer_, 0L))
}

takes_rest <- function(indices) {
  any(vapply(indices, identical, NA, all_dims())) || identical(indices, list(index_range()))
}

# One index as Python counts it.
python_index <- function(index, size, rules) {
  if (is.null(index) || identical(index, all_dims())) {
    return(index)
  }
  if (inherits(index, "rtensor_range")) {
    return(python_range(index, size, rules))
  }
  if (is.logical(index) && !anyNA(index) && length(index) %in% size) {
    return(array(which(index) - 1L))
  }
  if (is_tensor(index) && index$dtype$is_bool) {
    return(index)
  }
  position <- python_position(index, size, rules)
  is_single <- if (is_tensor(position)) length(dim(position)) == 0L else length(position) == 1L
  if (rules$drop || !is_single) position else python_slice(position, just_past(position, 1L))
}

python_position <- function(index, size, rules) {
  refuse <- function(...) stop_rtensor(..., class = "IndexError", call = rules$call)
  if (is_tensor(index)) {
    report_ambiguity(rules, "warn_tensors_passed_asis")
    return(index)
  }
  if (inherits(index, "rtensor_handle")) {
    index <- as.double(index)
  }
  if (!is_whole(index) || length(dim(index)) > 1L) {
    refuse("An index must be whole numbers, or one logical for each position, not ", deparse(index, nlines = 1L), ".")
  }
  if (rules$one_based && any(index == 0L)) {
    refuse("Indices count from 1. For a script that counts from 0, set options(tensorflow.extract.one_based = FALSE).")
  }
  if (any(index < 0L)) {
    report_ambiguity(rules, "warn_negatives_pythonic")
  }
  position <- as.integer(index) - (rules$one_based & index > 0L)
  outside <- which(position >= size | position < -size)
  if (length(outside) > 0L) {
    refuse("Index ", index[[outside[[1L]]]], " is out of bounds for an axis of size ", size, ".")
  }
  as.vector(position)
}

python_range <- function(range, size, rules) {
  limit <- if (rules$disallow_out_of_bounds) size else NA_integer_
  start <- if (!is.null(range$start)) python_position(range$start, limit, rules)
  step <- range$step
  if (rules$refuses_ambiguity && is.null(step)) {
    # Only one reading is left: R has no 2:-1, and an end counted from 0 and excluded is one from 1 and included.
    rules$warn_tensors_passed_asis <- rules$warn_negatives_pythonic <- FALSE
  }
  stop <- if (!is.null(range$stop)) python_position(range$stop, limit + !rules$inclusive_stop, rules)
  if (rules$inclusive_stop && is.numeric(stop)) {
    if (!is_tensor(step) && runs_backwards(start, stop, size)) {
      step <- -abs(step %||% 1L)
    }
    stop <- just_past(stop, if (is.numeric(step) && isTRUE(step < 0L)) -1L else 1L)
  }
  python_slice(start, stop, step)
}

runs_backwards <- function(start, stop, size) {
  if (!is.numeric(start) || (start >= 0L && stop < 0L)) {
    return(FALSE)
  }
  isTRUE((if (start < 0L && stop >= 0L) start + size else start) > stop)
}

# The end that makes Python's slice include `position`. Past either end of the axis, there is no number for that.
just_past <- function(position, direction) {
  if (is_tensor(position) || (position < 0L) == (position + direction < 0L)) position + direction
}

python_slice <- function(start, stop, step = NULL) {
  wire("slice", write_value(start), write_value(stop), write_value(step))
}

warnings_given <- new.env(parent = emptyenv())

index_ambiguities <- list(
  warn_tensors_passed_asis = c(
    warning = "A tensor used as an index counts from 0, not from 1.",
    error = paste(
      "An index counts from 1 in R, but a tensor used as one counts from 0 in TensorFlow.",
      'Write x[i - 1L, style = "python"] to count from 1, or x[i, style = "python"] to count from 0.'
    )
  ),
  warn_negatives_pythonic = c(
    warning = "A negative index counts from the end. It does not exclude, as in R.",
    error = paste(
      "A negative index excludes in R, and counts from the end in TensorFlow.",
      'Write the positions to keep, as in x[2:NULL], or x[-1, style = "python"] for the last.'
    )
  )
)

# An error, or for an old script one warning, unless `setting` is off.
report_ambiguity <- function(rules, setting) {
  if (!rules[[setting]]) {
    return()
  }
  texts <- index_ambiguities[[setting]]
  if (rules$refuses_ambiguity) {
    refuse_ambiguity(texts[["error"]], call = rules$call)
  }
  if (is.null(warnings_given[[setting]])) {
    warnings_given[[setting]] <- TRUE
    warning(warningCondition(texts[["warning"]], class = "rtensor_warning", call = rules$call))
  }
}
