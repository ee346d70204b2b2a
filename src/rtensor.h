#define R_NO_REMAP
#include <R.h>
#include <R_ext/Rdynload.h>
#include <Rinternals.h>

SEXP write_each(SEXP values, SEXP write_other);
SEXP view_with_dim(SEXP x, SEXP dim);
void register_views(DllInfo *dll);
