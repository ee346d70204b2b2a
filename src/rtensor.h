#define R_NO_REMAP
#include <R.h>
#include <Rinternals.h>

SEXP write_each(SEXP values, SEXP write_other);
