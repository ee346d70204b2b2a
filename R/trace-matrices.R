# Linear algebra on traced values.

# nolint start: object_name_linter. The arguments have R's names.

is_sparse <- function(x) isS4(x) && inherits(x, "sparseMatrix")

transposed <- function(x) if (isS4(x)) Matrix::t(x) else on_cells(t)(x)

# A version of `%*%` or a cross product. R decides whether a vector is a row or a column, and the result's size tells.
product_overload <- function(original, transposes_x = FALSE, transposes_y = FALSE) {
  function(x, y = NULL, ...) {
    y <- y %||% x
    if (is_sparse(x) || is_sparse(y)) {
      return(sparse_product(if (transposes_x) transposed(x) else x, if (transposes_y) transposed(y) else y))
    }
    value <- original(value_of(x), value_of(y))
    if (length(x) == 0L) {
      return(value)
    }
    operands <- list(if (transposes_x) t(cells(x)) else cells(x), if (transposes_y) t(cells(y)) else cells(y))
    record("product", value, operands, c(nrow(value), length(x) / nrow(value)))
  }
}

# Each stored entry picks a row of the other matrix, and adds it to a row of the result.
sparse_product <- function(x, y) {
  if (!is_sparse(x)) {
    return(transposed(sparse_product(transposed(y), if (is.matrix(x)) transposed(x) else x)))
  }
  y <- if (is.matrix(y)) y else on_cells(matrix)(y, ncol(x))
  value <- dense(x %*% value_of(y))
  entries <- Matrix::mat2triplet(methods::as(methods::as(x, "CsparseMatrix"), "generalMatrix"))
  terms <- as.double(entries$x %||% 1) * y[entries$j, , drop = FALSE]
  targets <- outer(entries$i, (seq_len(ncol(y)) - 1L) * nrow(x), "+")
  if (is_traced(terms)) record("group_sums", value, list(cells(terms), targets), length(value)) else value
}

#' @export
`%*%.rtensor_traced` <- function(x, y) product_overload(`%*%`)(x, y)

traced_solve <- function(a, b, ...) {
  if (missing(b)) {
    return(record("inverse", solve(value_of(a), ...), list(cells(a)), NROW(a)))
  }
  record("solve", solve(value_of(a), value_of(b), ...), list(cells(a), cells(b)), NROW(a))
}

traced_chol <- function(x, pivot = FALSE, ...) {
  if (pivot) {
    untraceable("The pivots depend on the parameters. Write chol() without `pivot`.")
  }
  record("chol", chol(value_of(x)), list(cells(x)), NROW(x))
}

traced_backsolve <- function(r, x, k = ncol(r), upper.tri = TRUE, transpose = FALSE) {
  r <- traced_as_matrix(r)
  kept <- seq_len(k)
  value <- backsolve(value_of(r), value_of(x), k, upper.tri, transpose)
  record("backsolve", value, list(cells(r)[kept, kept], as.matrix(cells(x))[kept, ]), c(k, upper.tri, transpose))
}

traced_forwardsolve <- function(l, x, k = ncol(l), upper.tri = FALSE, transpose = FALSE) {
  traced_backsolve(l, x, k, upper.tri, transpose)
}

traced_chol2inv <- function(x, size = NCOL(x), ...) traceable(tcrossprod)(traced_backsolve(x, diag(size), size))

traced_determinant <- function(x, logarithm = TRUE, ...) {
  both <- record("log_determinant", unname(unlist(determinant(value_of(x)))), list(cells(x)), nrow(x))
  list(modulus = if (logarithm) both[1L] else exp(both[1L]), sign = both[2L])
}

traced_det <- function(x, ...) do.call(`*`, unname(traced_determinant(x, logarithm = FALSE)))

traced_eigen <- function(x, symmetric = isSymmetric(unname(value_of(x))), only.values = FALSE, ...) {
  if (!symmetric) {
    untraceable("Only a symmetric matrix can be traced. For a stationary distribution, write solve().")
  }
  size <- nrow(x)
  plain <- eigen(value_of(x), TRUE)
  values <- record("eigenvalues", rev(plain$values), list(t(cells(x))), size)
  both <- record("eigen", cbind(rev(plain$values), plain$vectors[, size:1]), list(t(cells(x))), size)
  list(values = values[size:1], vectors = if (!only.values) both[, 1L + size:1, drop = FALSE])
}

traced_norm <- function(x, type = "O") {
  switch(toupper(substr(type[[1L]], 1L, 1L)),
    O = , `1` = max(traceable(colSums)(abs(x))),
    I = max(traceable(rowSums)(abs(x))),
    `F` = , E = sqrt(sum(x^2)),
    M = max(abs(x)),
    `2` = sqrt(traced_eigen(traceable(crossprod)(x), TRUE)$values[1L])
  )
}

matrix_overloads <- function() {
  list(
    `%*%` = product_overload(`%*%`),
    crossprod = product_overload(crossprod, transposes_x = TRUE),
    tcrossprod = product_overload(tcrossprod, transposes_y = TRUE),
    solve = traced_solve, chol = traced_chol, chol2inv = traced_chol2inv,
    backsolve = traced_backsolve, forwardsolve = traced_forwardsolve,
    determinant = traced_determinant, det = traced_det, eigen = traced_eigen, norm = traced_norm,
    expm = function(x, ...) record("expm", dense(Matrix::expm(value_of(x))), list(cells(x)), nrow(x))
  )
}

# nolint end
