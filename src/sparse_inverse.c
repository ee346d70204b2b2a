/* Some entries of the inverse Z of L L', by Takahashi's recurrence. It finds Z on the pattern of the sparse Cholesky
 * factor L, from the last column to the first, for about the cost of factorising. */

#include "rtensor.h"

typedef struct {
  int order;
  /* For each column, from its diagonal down: how many entries it has, and where its rows and its values start. */
  const int *count, *first_row, *first_value;
  const int *rows;
  const double *values;
} Factor;

/* How far down `column` it has `row`, which is no sooner than `from`. */
static int find(const Factor *l, int column, int row, int from) {
  const int *rows = l->rows + l->first_row[column];
  int last = l->count[column] - 1;
  if (last == l->order - 1 - column) return row - column;
  while (from < last && rows[from] != row) {
    int middle = from + (last - from) / 2;
    if (rows[middle] < row) {
      from = middle + 1;
    } else {
      last = middle;
    }
  }
  if (from > last || rows[from] != row) Rf_error("The Cholesky factor lacks an entry of its matrix.");
  return from;
}

/* Crossed effects leave a dense last block, on which LAPACK is many times faster. The result is its first column. */
static int invert_dense_tail(const Factor *l, double *z) {
  int start = l->order;
  while (start > 0 && l->count[start - 1] == l->order - start + 1) start--;
  int size = l->order - start;
  SEXP upper = PROTECT(Rf_allocMatrix(REALSXP, size, size));
  double *dense = REAL(upper);
  for (R_xlen_t j = 0; j < size; j++) {
    const double *column = l->values + l->first_value[start + j];
    for (R_xlen_t i = 0; i < size; i++) dense[j + i * size] = i < j ? 0 : column[i - j];
  }
  SEXP call = PROTECT(Rf_lang2(Rf_install("chol2inv"), upper));
  const double *inverse = REAL(PROTECT(Rf_eval(call, R_BaseEnv)));
  for (R_xlen_t j = 0; j < size; j++) {
    for (R_xlen_t i = j; i < size; i++) z[l->first_value[start + j] + i - j] = inverse[i + j * size];
  }
  UNPROTECT(3);
  return start;
}

static void invert_column(const Factor *l, int j, double *z) {
  const int *rows = l->rows + l->first_row[j], count = l->count[j];
  const double *column = l->values + l->first_value[j];
  double *result = z + l->first_value[j];
  for (int a = 0; a < count; a++) result[a] = 0;
  for (int b = 1; b < count; b++) {
    const double *later = z + l->first_value[rows[b]];
    double sum = later[0] * column[b];
    for (int a = b + 1, at = 0; a < count; a++) {
      at = find(l, rows[b], rows[a], at + 1);
      result[a] += later[at] * column[b];
      sum += later[at] * column[a];
    }
    result[b] += sum;
  }
  double diagonal = 1 / column[0];
  for (int a = 1; a < count; a++) {
    result[a] /= -column[0];
    diagonal -= result[a] * column[a];
  }
  result[0] = diagonal / column[0];
}

/* Z[i, j], for i >= j in the pattern of L, counting from 0. `columns` is an integer matrix with a row for each column
 * of L: its count, its first row and its first value. */
SEXP inverse_entries(SEXP rows, SEXP values, SEXP columns, SEXP i, SEXP j) {
  const int order = Rf_nrows(columns), *table = INTEGER(columns), *wanted_row = INTEGER(i), *wanted_column = INTEGER(j);
  const Factor l = {order, table, table + order, table + 2 * (R_xlen_t)order, INTEGER(rows), REAL(values)};
  double *z = (double *)R_alloc(XLENGTH(values), sizeof(double));
  for (int column = invert_dense_tail(&l, z) - 1; column >= 0; column--) {
    if (column % 1024 == 0) R_CheckUserInterrupt();
    invert_column(&l, column, z);
  }
  SEXP entries = PROTECT(Rf_allocVector(REALSXP, XLENGTH(i)));
  for (R_xlen_t k = 0; k < XLENGTH(i); k++) {
    REAL(entries)[k] = z[l.first_value[wanted_column[k]] + find(&l, wanted_column[k], wanted_row[k], 0)];
  }
  UNPROTECT(1);
  return entries;
}
