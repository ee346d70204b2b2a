// The threads of a block as coroutines, and the few functions of cuBLAS that rtensor calls.

#include <setjmp.h>
#include <ucontext.h>

#include <algorithm>
#include <initializer_list>

extern "C" {
struct Index {
  unsigned x;
} threadIdx, blockIdx;
}

#include "races.h"

namespace {
using Kernel = void (*)(void*, void*);
constexpr int MOST_THREADS = 256, STACK_BYTES = 256 << 10;

jmp_buf scheduler, resumption[MOST_THREADS];
char stacks[MOST_THREADS][STACK_BYTES];
bool has_started[MOST_THREADS];
Kernel kernel;
void *words, *frame;
int finished;

void yield() {
  if (!_setjmp(resumption[threadIdx.x])) _longjmp(scheduler, 1);
}

void live() {
  for (;; yield()) kernel(words, frame), finished++;
}

void resume(unsigned thread) {
  threadIdx.x = thread;
  if (_setjmp(scheduler)) return;
  if (has_started[thread]) _longjmp(resumption[thread], 1);
  has_started[thread] = true;
  static ucontext_t start;
  getcontext(&start);
  start.uc_stack.ss_sp = stacks[thread];
  start.uc_stack.ss_size = STACK_BYTES;
  makecontext(&start, live, 0);
  setcontext(&start);
}
}  // namespace

extern "C" void __syncthreads() { yield(); }

// Each thread runs from one barrier to the next by itself, in an order that keeps changing, so a missing barrier gives
// wrong numbers. The result is 1 if only some threads reached a barrier, and 2 after a race.
extern "C" int launch(Kernel function, unsigned blocks, unsigned threads, void* first, void* second) {
  using races::round;
  kernel = function, words = first, frame = second;
  races::stacks_from = stacks[0], races::stacks_to = stacks[0] + sizeof stacks, races::verdict = (char*)frame;
  races::first_block = races::block + 1, races::found = false;
  for (unsigned block = 0; block < blocks; block++) {
    races::block++;
    blockIdx.x = block % 2 ? block / 2 : blocks - 1 - block / 2;
    for (finished = 0; !finished; round++) {
      for (unsigned turn = 0; turn < threads; turn++) resume((turn * (2 * round + 1) + 97 * round) % threads);
    }
    if (finished != int(threads)) {
      std::fill_n(has_started, MOST_THREADS, false);
      return 1;
    }
  }
  return 2 * races::found;
}

// cuBLAS, whose matrices are stored by columns. A call is only noted: Python queues it on its stream.

struct Product {
  long long size, flip_a, flip_b, m, n, k, a, lda, stride_a, b, ldb, stride_b, c, ldc, stride_c, count;
};
extern "C" {
void (*queue_product)(const Product*);
}

template <class T>
void multiply(const Product& p) {
  for (long long item = 0; item < p.count; item++) {
    const T *a = (T*)p.a + item * p.stride_a, *b = (T*)p.b + item * p.stride_b;
    for (long long j = 0; j < p.n; j++) {
      for (long long i = 0; i < p.m; i++) {
        double total = 0;
        for (long long k = 0; k < p.k; k++) {
          total += a[p.flip_a ? k + i * p.lda : i + k * p.lda] * b[p.flip_b ? j + k * p.ldb : k + j * p.ldb];
        }
        ((T*)p.c)[item * p.stride_c + i + j * p.ldc] = total;
      }
    }
  }
}

extern "C" void do_product(const Product* p) { p->size == 4 ? multiply<float>(*p) : multiply<double>(*p); }

constexpr int INVALID_VALUE = 7;
struct Handle {
  void *stream, *workspace;
};

extern "C" int cublasCreate_v2(Handle** handle) { return *handle = new Handle(), 0; }
extern "C" int cublasSetStream_v2(Handle* handle, void* stream) { return *handle = {stream, nullptr}, 0; }
extern "C" int cublasSetWorkspace_v2(Handle* handle, void* memory, size_t) { return handle->workspace = memory, 0; }

#define PRODUCTS(letter, T)                                                                                           \
  extern "C" int cublas##letter##gemmStridedBatched(                                                                  \
      Handle* handle, int flip_a, int flip_b, int m, int n, int k, const T* alpha, const T* a, int lda,               \
      long long stride_a, const T* b, int ldb, long long stride_b, const T* beta, T* c, int ldc, long long stride_c,  \
      int count) {                                                                                                    \
    if (!handle->stream || !handle->workspace || *alpha != 1 || *beta != 0) return INVALID_VALUE;                     \
    if (std::min({m, n, k}) < 1 || lda < (flip_a ? k : m) || ldb < (flip_b ? n : k) || ldc < m) return INVALID_VALUE; \
    const Product p = {sizeof(T), flip_a,       flip_b, m,        n,            k,   (long long)a, lda,               \
                       stride_a,  (long long)b, ldb,    stride_b, (long long)c, ldc, stride_c,     count};            \
    return queue_product(&p), 0;                                                                                      \
  }                                                                                                                   \
  extern "C" int cublas##letter##gemm_v2(Handle* handle, int flip_a, int flip_b, int m, int n, int k, const T* alpha, \
                                         const T* a, int lda, const T* b, int ldb, const T* beta, T* c, int ldc) {    \
    return cublas##letter##gemmStridedBatched(handle, flip_a, flip_b, m, n, k, alpha, a, lda, 0, b, ldb, 0, beta, c,  \
                                              ldc, 0, 1);                                                             \
  }
PRODUCTS(S, float)
PRODUCTS(D, double)
