/* What R code cannot do: decide what is saved of an object, and hear that the process will fork. */

#include "rtensor.h"

#include <R_ext/Altrep.h>
#include <string.h>
#ifndef _WIN32
#include <pthread.h>
#endif

/* A record is an empty list that is saved as the value of `describe(subject)`, and is read back as that value. */

static R_altrep_class_t record_class;

static SEXP new_record(SEXP describe, SEXP subject) { return R_new_altrep(record_class, describe, subject); }

static R_xlen_t record_length(SEXP record) { return 0; }

static SEXP record_state(SEXP record) {
  SEXP call = PROTECT(Rf_lang2(R_altrep_data1(record), R_altrep_data2(record)));
  SEXP state = Rf_eval(call, R_BaseEnv);
  UNPROTECT(1);
  return state;
}

static SEXP record_from_state(SEXP class, SEXP state, SEXP attributes, int is_object, int levels) { return state; }

/* `value`, for as long as `owner` lives. R saves a weak reference without its contents. */
static SEXP unsaved(SEXP owner, SEXP value) { return R_MakeWeakRef(owner, value, R_NilValue, FALSE); }

static SEXP unsaved_value(SEXP held) { return TYPEOF(held) == WEAKREFSXP ? R_WeakRefValue(held) : R_NilValue; }

/* R forks without telling Python. If another Python thread held the interpreter's lock then, the child would wait
 * for it for ever. So we follow Python's protocol around each fork that Python did not make itself. */

#ifndef _WIN32
static struct {
  int (*is_initialized)(void);
  int (*holds_lock)(void);
  int (*take_lock)(void);
  void (*release_lock)(int);
  void (*before_fork)(void);
  void (*in_parent)(void);
  void (*in_child)(void);
} python;

static _Thread_local int is_foreign_fork, lock_state;

static void before_fork(void) {
  is_foreign_fork = python.is_initialized() && !python.holds_lock();
  if (is_foreign_fork) {
    lock_state = python.take_lock();
    python.before_fork();
  }
}

static void after_fork(void (*tell_python)(void)) {
  if (is_foreign_fork) {
    tell_python();
    python.release_lock(lock_state);
  }
}

static void in_parent(void) { after_fork(python.in_parent); }

static void in_child(void) { after_fork(python.in_child); }
#endif

/* `functions` is a raw vector with the address of each function of `python`, in order. */
static SEXP announce_forks(SEXP functions) {
#ifndef _WIN32
  if (python.is_initialized == NULL) {
    memcpy(&python, RAW(functions), sizeof python);
    pthread_atfork(before_fork, in_parent, in_child);
  }
#endif
  return R_NilValue;
}

void R_init_rtensor(DllInfo *dll) {
  static const R_CallMethodDef routines[] = {
      {"new_record", (DL_FUNC)new_record, 2},
      {"unsaved", (DL_FUNC)unsaved, 2},
      {"unsaved_value", (DL_FUNC)unsaved_value, 1},
      {"announce_forks", (DL_FUNC)announce_forks, 1},
      {"write_each", (DL_FUNC)write_each, 2},
      {"view_with_dim", (DL_FUNC)view_with_dim, 2},
      {"connect_numeric_calls", (DL_FUNC)connect_numeric_calls, 1},
      {"numeric_call", (DL_FUNC)numeric_call, 5},
      {"inverse_entries", (DL_FUNC)inverse_entries, 5},
      {NULL, NULL, 0},
  };
  R_registerRoutines(dll, NULL, routines, NULL, NULL);
  R_useDynamicSymbols(dll, FALSE);
  register_views(dll);

  record_class = R_make_altlist_class("record", "rtensor", dll);
  R_set_altrep_Length_method(record_class, record_length);
  R_set_altrep_Serialized_state_method(record_class, record_state);
  R_set_altrep_UnserializeEX_method(record_class, record_from_state);
}
