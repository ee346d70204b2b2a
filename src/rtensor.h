#define R_NO_REMAP
#include <R.h>
#include <R_ext/Rdynload.h>
#include <Rinternals.h>

SEXP write_each(SEXP values, SEXP write_other);
SEXP view_with_dim(SEXP x, SEXP dim);
void register_views(DllInfo *dll);
void *python_object(SEXP handle);
SEXP connect_numeric_calls(SEXP functions);
SEXP numeric_call(SEXP handle, SEXP name, SEXP x, SEXP y, SEXP length);
SEXP inverse_entries(SEXP rows, SEXP values, SEXP columns, SEXP i, SEXP j);
