/* reticulate hands NumPy a vector's memory only if it has a `dim`, and setting one in R copies the vector. A view is
 * an array whose memory is that of another vector. Only reticulate sees one, and it does not write to it. */

#include "rtensor.h"

#include <R_ext/Altrep.h>

static R_altrep_class_t double_view, integer_view;

static R_xlen_t view_length(SEXP view) { return XLENGTH(R_altrep_data1(view)); }

static void *view_memory(SEXP view, Rboolean is_writable) { return (void *)DATAPTR_RO(R_altrep_data1(view)); }

/* `x` is a double, integer or logical vector. A logical one is seen as the integers that it holds. */
SEXP view_with_dim(SEXP x, SEXP dim) {
  SEXP view = PROTECT(R_new_altrep(TYPEOF(x) == REALSXP ? double_view : integer_view, x, R_NilValue));
  Rf_setAttrib(view, R_DimSymbol, dim);
  UNPROTECT(1);
  return view;
}

static R_altrep_class_t with_view_methods(R_altrep_class_t class) {
  R_set_altrep_Length_method(class, view_length);
  R_set_altvec_Dataptr_method(class, view_memory);
  return class;
}

void register_views(DllInfo *dll) {
  double_view = with_view_methods(R_make_altreal_class("double_view", "rtensor", dll));
  integer_view = with_view_methods(R_make_altinteger_class("integer_view", "rtensor", dll));
}
