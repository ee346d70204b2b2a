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
    left <- matrix(if (transposes_x) t(cells(x)) else cells(x), nrow(value))
    right <- matrix(if (transposes_y) t(cells(y)) else cells(y), ncol(left))
    if (anyNA(value) && any(is_missing_data(left), is_missing_data(right))) {
      return(product_with_gaps(left, right, value))
    }
    if (is_mostly_zero(left)) {
      product_by_entries(entries_of(left), from_cells(right), value)
    } else if (is_mostly_zero(right)) {
      transposed(product_by_entries(entries_of(t(right)), from_cells(t(left)), t(value)))
    } else {
      record("product", value, list(left, right), dim(left))
    }
  }
}

# Rows and columns with missing data are left out, as they would spoil the gradient of the others.
product_with_gaps <- function(left, right, value) {
  rows <- rowSums(is_missing_data(left)) == 0
  columns <- colSums(is_missing_data(right)) == 0
  whole <- traceable(`%*%`)(from_cells(left[rows, , drop = FALSE]), from_cells(right[, columns, drop = FALSE]))
  value[rows, columns] <- cells(whole)
  from_cells(value)
}

# Such as the indicators of many groups, or a multiple of a sparse matrix.
is_mostly_zero <- function(cells) length(cells) >= 1000L && mean(cells != 0 | is.na(cells)) < 0.05

entries_of <- function(cells) {
  at <- which(cells != 0 | is.na(cells), arr.ind = TRUE)
  list(i = at[, 1L], j = at[, 2L], x = from_cells(cells[at]))
}

sparse_product <- function(x, y) {
  if (!is_sparse(x)) {
    return(transposed(sparse_product(transposed(y), if (is.matrix(x)) transposed(x) else x)))
  }
  y <- if (is.matrix(y)) y else on_cells(matrix)(y, ncol(x))
  entries <- Matrix::mat2triplet(methods::as(methods::as(x, "CsparseMatrix"), "generalMatrix"))
  product_by_entries(entries, y, dense(x %*% value_of(y)))
}

# Each entry of the left matrix picks a row of `y`, and adds a multiple of it to a row of the result.
product_by_entries <- function(entries, y, value) {
  terms <- as.double(entries$x %||% 1) * y[entries$j, , drop = FALSE]
  targets <- outer(entries$i, (seq_len(ncol(y)) - 1L) * nrow(value), "+")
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
  switch(EXPR = toupper(substr(type[[1L]], 1L, 1L)),
    O = , `1` = max(traceable(colSums)(abs(x))),
    I = max(traceable(rowSums)(abs(x))),
    `F` = , E = sqrt(sum(x^2)),
    M = max(abs(x)),
    `2` = traced_svd(x)$d[1L]
  )
}

traced_svd <- function(x, ...) {
  x <- traced_as_matrix(x)
  values <- record("singular_values", svd(value_of(x), 0L, 0L)$d, list(cells(x)), nrow(x))
  vectors <- function(side) {
    untraceable("Only the singular values can be traced. For `", side, "`, write eigen() of a cross product.")
  }
  result <- list2env(list(d = values))
  delayedAssign("u", vectors("u"), assign.env = result)
  delayedAssign("v", vectors("v"), assign.env = result)
  result
}

traced_qr_solve <- function(a, b, ...) {
  if (NROW(a) == NCOL(a)) traced_solve(a, b) else traced_solve(traceable(crossprod)(a), traceable(crossprod)(a, b))[, ]
}

# A constructor of the Matrix package. It places the numbers of the cells, and the result is dense.
placing <- function(build, x) {
  numbers <- dense(build(shaped_like(as.double(seq_along(x)), cells(x))))
  from_cells(shaped_like(c(0, cells(x))[numbers + 1], numbers))
}

traced_sparse_matrix <- function(i, j, ..., x) {
  if (anyDuplicated(cbind(i, j))) {
    untraceable("An entry is given twice. Add such entries with rowsum() first.")
  }
  placing(function(x) Matrix::sparseMatrix(i, j, ..., x = x), x)
}

matrix_overloads <- function() {
  list(
    `%*%` = product_overload(`%*%`),
    crossprod = product_overload(crossprod, transposes_x = TRUE),
    tcrossprod = product_overload(tcrossprod, transposes_y = TRUE),
    solve = traced_solve, chol = traced_chol, chol2inv = traced_chol2inv,
    backsolve = traced_backsolve, forwardsolve = traced_forwardsolve,
    determinant = traced_determinant, det = traced_det, eigen = traced_eigen, norm = traced_norm,
    kronecker = function(X, Y, ...) traceable(.kronecker)(dense(X), dense(Y), ...),
    cov2cor = function(V) V / traceable(tcrossprod)(sqrt(traceable(diag)(V))),
    svd = traced_svd, qr.solve = traced_qr_solve, sparseMatrix = traced_sparse_matrix,
    Diagonal = function(n = length(x), x) placing(function(x) Matrix::Diagonal(n, x), x),
    Matrix = function(data, ...) placing(function(x) Matrix::Matrix(x, ...), data),
    expm = function(x, ...) record("expm", dense(Matrix::expm(value_of(x))), list(cells(x)), nrow(x))
  )
}

# nolint end
