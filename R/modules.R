#' Import a Python module
#'
#' A module of `tensorflow` or `rtensor` comes as a handle, which converts values as [tf] does. Any other comes from
#' [reticulate::import()].
#'
#' @param module The module's name.
#' @param as,convert,delay_load See [reticulate::import()]. With `as` or `convert = FALSE`, reticulate does the import.
#' @return The module.
#' @examplesIf rtensor_available()
#' import("tensorflow.train")$AdamOptimizer
#' import("math")$hypot(3, 4)
#' @export
import <- function(module, as = NULL, convert = TRUE, delay_load = FALSE) {
  if (grepl("^(tensorflow|tensorflow_estimator|rtensor)($|[.])", module)) {
    handle <- ask("module", list(module))
    if (convert && is.null(as)) {
      return(if (module %in% c("tensorflow", "rtensor")) tf else handle)
    }
  }
  reticulate::import(module, as, convert, delay_load)
}

#' Go through a Python iterable
#'
#' @param it A handle to an iterable, or anything that [reticulate::iterate()] takes.
#' @param f A function to call on each item.
#' @param simplify Whether results that are all single values of one type become a vector.
#' @return The results of `f`, invisibly.
#' @examplesIf rtensor_available()
#' print(iterate(tf$TensorShape(c(2, 3)), as.integer))
#' @export
iterate <- function(it, f = base::identity, simplify = TRUE) {
  if (!inherits(it, "rtensor_handle") && !is.vector(it)) {
    return(reticulate::iterate(it, f, simplify))
  }
  results <- if (is.vector(it)) lapply(it, f) else map_items(it, f, sys.call())
  is_single <- function(x) is.atomic(x) && !is.object(x) && length(x) == 1L && typeof(x) == typeof(results[[1L]])
  invisible(if (simplify && length(results) > 0L && all(vapply(results, is_single, NA))) unlist(results) else results)
}

map_items <- function(iterable, f, call) {
  iterator <- ask("iterator", list(iterable), call)
  results <- list()
  while (length(item <- ask("next", list(iterator), call)) > 0L) {
    results[length(results) + 1L] <- list(f(item[[1L]]))
  }
  results
}
