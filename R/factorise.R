# Cholesky factors of symmetric matrices that share one pattern.
#
# The pattern is `rows` and `columns`, which have the whole diagonal, and each other entry or its mirror image. A
# factoriser is a function of the values of those entries. It gives NULL if the matrix is not positive definite, and
# otherwise a list: `log_det`; `solve(b)`, for a vector or a matrix; and `inverse()`, its inverse on the pattern.

factoriser <- function(rows, columns) {
  order <- max(rows)
  if (length(rows) == order) {
    diagonal_factoriser(rows)
  } else if (order <= 200L || length(rows) > order / 4 * order) {
    dense_factoriser(pmin(rows, columns), pmax(rows, columns), order)
  } else {
    sparse_factoriser(pmin(rows, columns), pmax(rows, columns), order)
  }
}

diagonal_factoriser <- function(rows) {
  by_row <- order(rows)
  function(values) {
    diagonal <- values[by_row]
    if (all(values > 0)) {
      list(log_det = sum(log(values)), solve = function(b) b / diagonal, inverse = function() 1 / values)
    }
  }
}

dense_factoriser <- function(rows, columns, order) {
  places <- rows + (columns - 1) * order
  function(values) {
    upper <- matrix(0, order, order)
    upper[places] <- values
    root <- tryCatch(chol(upper), error = function(error) NULL)
    if (!is.null(root)) {
      list(
        log_det = 2 * sum(log(diag(root))),
        solve = function(b) backsolve(root, backsolve(root, b, transpose = TRUE)),
        inverse = function() chol2inv(root)[places]
      )
    }
  }
}

# The ordering and the symbolic analysis are done once, on an identity matrix that stores the whole pattern.
sparse_factoriser <- function(rows, columns, order) {
  upper <- Matrix::sparseMatrix(rows, columns, x = as.double(seq_along(rows)), dims = c(order, order), symmetric = TRUE)
  by_column <- as.integer(upper@x)
  upper@x <- as.double(rows == columns)[by_column]
  analysis <- Matrix::Cholesky(upper, LDL = FALSE, super = NA)
  position <- order(analysis@perm) - 1L
  factor_rows <- pmax(position[rows], position[columns])
  factor_cols <- pmin(position[rows], position[columns])
  function(values) {
    upper@x <- values[by_column]
    # CHOLMOD warns from C, where a jump would leave its memory in disorder.
    is_definite <- TRUE
    root <- tryCatch(
      withCallingHandlers(Matrix::update(analysis, upper), warning = function(condition) {
        is_definite <<- FALSE
        invokeRestart("muffleWarning")
      }),
      error = function(error) if (is_definite && !grepl("positive", conditionMessage(error))) stop(error)
    )
    if (is.null(root) || !is_definite) {
      return(NULL)
    }
    stored <- factor_columns(root)
    list(
      log_det = 2 * sum(log(root@x[stored$columns[, "first_value"] + 1L])),
      solve = function(b) `dim<-`(as.vector(Matrix::solve(root, b)), dim(b)),
      inverse = function() .Call(C_inverse_entries, stored$rows, root@x, stored$columns, factor_rows, factor_cols)
    )
  }
}

# Where each column of a factor is stored, as `src/sparse_inverse.c` reads it. `?"CHMfactor-class"` describes the slots.
factor_columns <- function(root) {
  if (!methods::.hasSlot(root, "super")) {
    starts <- root@p[seq_along(root@nz)]
    return(list(rows = root@i, columns = cbind(count = root@nz, first_row = starts, first_value = starts)))
  }
  widths <- diff(root@super)
  node <- rep(seq_along(widths), widths)
  offset <- sequence(widths) - 1L
  height <- diff(root@pi)[node]
  list(rows = root@s, columns = cbind(
    count = height - offset, first_row = root@pi[node] + offset, first_value = root@px[node] + offset * (height + 1L)
  ))
}
