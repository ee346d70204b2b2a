# The tape of the trace in progress. `rtensor/_rbridge/tracing/tape.py` reads it.

tracing <- new.env(parent = emptyenv())

start_tape <- function() {
  tracing$steps <- list()
  tracing$first_ids <- numeric()
  tracing$id_count <- 0
  tracing$assumed <- list()
}

# Note that the trace holds only where no element of `x` is NaN. Elsewhere the result will be NaN.
assume_defined <- function(x) append_to("assumed", cells(x)[!is_missing_data(x)])

# Note that the function `name` gave `value`, and return that as a traced value. `operands` is a list of cells.
# `settings` are the flags and sizes that the function takes after them.
record <- function(name, value, operands, settings = NULL, is_elementwise = FALSE) {
  force(operands)
  size <- length(value)
  if (size == 0L) {
    return(value)
  }
  step <- list(name = name, operands = operands, settings = settings, size = size, is_elementwise = is_elementwise)
  append_to("steps", step)
  append_to("first_ids", tracing$id_count + 1)
  result <- complex(real = value, imaginary = tracing$id_count + seq_len(size))
  tracing$id_count <- tracing$id_count + size
  if (!anyNA(value) || name %in% c("ifelse", "pick", "&", "|")) {
    return(new_traced(shaped_like(result, value)))
  }
  # What missing data have made NA is so for all parameters. It becomes a constant.
  gaps <- lapply(operands, function(x) c(is_missing_data(x)))
  is_reached <- if (is_elementwise) Reduce(`|`, gaps) else any(unlist(gaps)) & !is.nan(c(value))
  is_constant <- is_reached & is.na(c(value))
  result[is_constant] <- Re(result[is_constant])
  from_cells(shaped_like(result, value))
}

# R grows a vector in place only if nothing else refers to it.
append_to <- function(field, item) {
  force(item) # which may itself write on the tape
  items <- tracing[[field]]
  tracing[[field]] <- NULL
  items[[length(items) + 1L]] <- item
  tracing[[field]] <- items
}

# R itself computes the value, so its recycling, its checks and the shape of its result hold.
record_elementwise <- function(name, original, operands, settings = NULL) {
  if (any(vapply(operands, is_selection, NA))) {
    return(map_selections(function(wholes) record_elementwise(name, original, wholes, settings), operands))
  }
  value <- do.call(original, lapply(operands, value_of))
  size <- length(value)
  recycled <- lapply(operands, function(x) if (length(x <- cells(x)) %in% c(1L, size)) x else rep_len(x, size))
  result <- record(name, value, recycled, settings, is_elementwise = TRUE)
  if (size >= 1000L && is_traced(result)) { # the zeros of a sparse matrix stay constants
    is_constant <- Reduce(`&`, lapply(recycled, function(x) if (is.complex(x)) c(Im(x)) == 0 else TRUE))
    if (isTRUE(mean(is_constant) > 0.9)) result[is_constant] <- value[is_constant]
  }
  if (is.logical(value) && name != "ifelse" && is_traced(result)) {
    result$condition <- list(name, recycled) # it is logical, and equal to any other that was made so
  }
  result
}

# The arguments of `read_tape()`.
finish_tape <- function(result) {
  assumed <- from_cells(unlist(tracing$assumed, use.names = FALSE))
  if (is_traced(assumed)) {
    result <- cells(from_cells(result) * traced_ifelse(sum(is.nan(assumed)) > 0, NaN, 1)) # and so is its slope
  }
  steps <- c(tracing$steps, list(list(name = "result", operands = list(result), size = 0L)))
  operands <- lapply(steps, `[[`, "operands")
  calls <- vapply(steps, function(step) paste(c(step$name, as.integer(step$settings)), collapse = " "), "")
  list(
    paste(calls, collapse = "\n"),
    array(vapply(steps, `[[`, 0L, "size")),
    array(lengths(operands)),
    array(unlist(lapply(operands, lengths), use.names = FALSE)),
    array(as.complex(unlist(operands, use.names = FALSE)))
  )
}
