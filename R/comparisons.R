# Without these methods all.equal() compares environments, and finds any two handles alike.

#' @export
all.equal.rtensor_handle <- function(target, current, ...) {
  if (inherits(current, "rtensor_handle") && ask("are_same", list(target, current))) {
    return(TRUE)
  }
  values <- lapply(list(target, current), function(x) if (is_tensor(x)) ask("settled_value", list(x)) else x)
  if (!is_tensor(target) || any(vapply(values, is.null, NA)) || inherits(values[[2L]], "rtensor_handle")) {
    return(paste("target is", format(target), "and current is not the same object"))
  }
  if (is_tensor(current) && target$dtype$base_dtype != current$dtype$base_dtype) {
    return(sprintf("dtypes differ: %s, %s", target$dtype$name, current$dtype$name))
  }
  comparable <- lapply(values, function(x) if (inherits(x, "integer64")) format(x) else x)
  all.equal(comparable[[1L]], comparable[[2L]], ...)
}

#' @export
all.equal.rtensor_dict <- function(target, current, ...) {
  if (!inherits(current, "rtensor_dict")) {
    return("target is a dict, and current is not")
  }
  keys <- attr(target, "keys")
  positions <- vapply(keys, key_position, 0L, x = current)
  if (length(target) != length(current) || any(positions > length(current))) {
    return("the keys differ")
  }
  all.equal(as.list(target), as.list(current)[positions], ...)
}
