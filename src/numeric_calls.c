/* A short way into Python, for an optimiser's calls: reticulate's conversions cost more than a small model's gradient.
 * The method `respond` of a Python object gets a name and the bytes of two vectors, and gives the bytes of another. */

#include "rtensor.h"

#include <stddef.h>
#include <string.h>

/* In the order of `rtensor/_rbridge/numeric_calls.py`. */
static struct {
  int (*take_lock)(void);
  void (*release_lock)(int);
  void *(*new_bytes)(const void *, ptrdiff_t);
  void *(*call_method)(void *, const char *, const char *, ...);
  int (*read_bytes)(void *, char **, ptrdiff_t *);
  void (*drop)(void *);
  void (*clear_error)(void);
} python;

SEXP connect_numeric_calls(SEXP functions) {
  memcpy(&python, RAW(functions), sizeof python);
  return R_NilValue;
}

/* `x` and `y` are doubles. The result has `length` numbers, or is NULL if the handle is dead or the method failed. */
SEXP numeric_call(SEXP handle, SEXP name, SEXP x, SEXP y, SEXP length) {
  void *object = python_object(handle);
  if (object == NULL || python.take_lock == NULL) return R_NilValue;
  /* Whatever could make R jump is done before Python's lock is taken. */
  SEXP result = PROTECT(Rf_allocVector(REALSXP, (R_xlen_t)Rf_asReal(length)));
  const char *method = CHAR(STRING_ELT(name, 0));
  const double *first = REAL(x), *second = REAL(y);
  ptrdiff_t first_size = XLENGTH(x) * sizeof(double), second_size = XLENGTH(y) * sizeof(double);

  int lock = python.take_lock();
  void *answer = python.call_method(object, "respond", "sNN", method, python.new_bytes(first, first_size),
                                    python.new_bytes(second, second_size));
  char *bytes;
  ptrdiff_t size;
  int is_answered = answer != NULL && python.read_bytes(answer, &bytes, &size) == 0;
  if (!is_answered) {
    python.clear_error();
  } else if (size == XLENGTH(result) * (ptrdiff_t)sizeof(double)) {
    memcpy(REAL(result), bytes, size);
  } else {
    for (R_xlen_t i = 0; i < XLENGTH(result); i++) REAL(result)[i] = R_NaN;
  }
  python.drop(answer);
  python.release_lock(lock);
  UNPROTECT(1);
  return is_answered ? result : R_NilValue;
}
