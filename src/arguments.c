/* The common cases of `R/arguments.R`, which a training loop meets at every step and R is slow at. */

#include "rtensor.h"

#include <string.h>

/* Up to this length, it is quicker for reticulate to make a list of a vector than an array. */
#define SHORT 64
/* reticulate has no limit of its own, and would overflow the stack. */
#define DEEPEST 200

static SEXP write_items(SEXP values, SEXP write_other, int depth);

/* reticulate keeps an object's address under this name. In a handle that was read back, it is null. */
void *python_object(SEXP handle) {
  SEXP name = Rf_install("pyobj");
  if (TYPEOF(handle) != ENVSXP || !R_existsVarInFrame(handle, name)) return NULL;
  SEXP address = Rf_eval(name, handle);
  return TYPEOF(address) == EXTPTRSXP ? R_ExternalPtrAddr(address) : NULL;
}

static int has_class(SEXP x, const char *name) {
  return strcmp(CHAR(STRING_ELT(Rf_getAttrib(x, R_ClassSymbol), 0)), name) == 0;
}

static int crosses_as_it_is(SEXP x) {
  if (Rf_isObject(x)) return (has_class(x, "tensorflow.tensor") || has_class(x, "rtensor_handle")) && python_object(x);
  switch (TYPEOF(x)) {
  case NILSXP:
    return 1;
  case REALSXP:
    return Rf_isArray(x) || (XLENGTH(x) >= 1 && XLENGTH(x) <= SHORT);
  case INTSXP:
    return Rf_isArray(x) || (XLENGTH(x) == 1 && INTEGER_ELT(x, 0) != NA_INTEGER);
  default:
    return 0;
  }
}

/* `list(tag, ...)`, with each of `parts` written. */
static SEXP tagged(const char *tag, const SEXP *parts, int count, SEXP write_other, int depth) {
  SEXP wire = PROTECT(Rf_allocVector(VECSXP, count + 1));
  SET_VECTOR_ELT(wire, 0, Rf_mkString(tag));
  for (int i = 0; i < count; i++) SET_VECTOR_ELT(wire, i + 1, write_items(parts[i], write_other, depth + 1));
  UNPROTECT(1);
  return wire;
}

static SEXP write_value(SEXP x, SEXP write_other, int depth) {
  if (crosses_as_it_is(x)) return x;
  if (TYPEOF(x) == VECSXP && !Rf_isObject(x) && !Rf_isArray(x) && Rf_isNull(Rf_getAttrib(x, R_NamesSymbol))) {
    return tagged("list", &x, 1, write_other, depth);
  }
  if (TYPEOF(x) == ENVSXP && Rf_isObject(x) && has_class(x, "rtensor_dict")) {
    const SEXP parts[] = {Rf_getAttrib(x, Rf_install("keys")), Rf_getAttrib(x, Rf_install("values"))};
    return tagged("dict", parts, 2, write_other, depth);
  }
  SEXP quoted = PROTECT(Rf_lang2(R_QuoteSymbol, x));
  SEXP call = PROTECT(Rf_lang2(write_other, quoted));
  SEXP wire = Rf_eval(call, R_BaseEnv);
  UNPROTECT(2);
  return wire;
}

static SEXP write_items(SEXP values, SEXP write_other, int depth) {
  if (depth > DEEPEST) Rf_error("Lists may be nested at most %d deep.", DEEPEST);
  R_xlen_t count = Rf_xlength(values);
  SEXP wires = PROTECT(Rf_allocVector(VECSXP, count));
  for (R_xlen_t i = 0; i < count; i++) {
    SET_VECTOR_ELT(wires, i, write_value(VECTOR_ELT(values, i), write_other, depth));
  }
  UNPROTECT(1);
  return wires;
}

/* An unnamed list with the wire form of each value. `write_other` is the R function for what is not handled here. */
SEXP write_each(SEXP values, SEXP write_other) { return write_items(values, write_other, 0); }
