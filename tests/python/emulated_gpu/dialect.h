// CUDA C's own words, for the host's compiler.

struct Index {
  unsigned x;
};
extern "C" Index threadIdx, blockIdx;
extern "C" void __syncthreads();
extern "C" void* memcpy(void*, const void*, __SIZE_TYPE__);

extern "C" char *shared_from, *shared_to;
extern "C" [[gnu::visibility("hidden")]] char __bss_start[], _end[];

#define ENTRY(kernel, Words)                                                                 \
  extern "C" [[gnu::no_sanitize_thread]] void call_##kernel(Words* words, char* frame) { \
    shared_from = __bss_start, shared_to = _end;                                             \
    kernel(*words, frame);                                                                   \
  }

#define __global__
#define __device__
#define __shared__ static
#define __forceinline__ inline
#define __launch_bounds__(...)
#define __cvta_global_to_generic(address) address

template <class T>
[[gnu::no_sanitize_thread]] void atomicAdd(T* total, T term) {
  *total += term;
}
template <class T>
[[gnu::no_sanitize_thread]] void atomicMax(T* most, T number) {
  if (number > *most) *most = number;
}

#define FUNCTION(name)                                                   \
  template <class... T> float name##f(T... x) { return __builtin_##name##f(x...); } \
  template <class... T> float name(float x, T... y) { return __builtin_##name##f(x, y...); } \
  template <class... T> double name(double x, T... y) { return __builtin_##name(x, y...); }
FUNCTION(fma) FUNCTION(fabs) FUNCTION(copysign) FUNCTION(sqrt) FUNCTION(floor) FUNCTION(ceil) FUNCTION(trunc)
FUNCTION(rint) FUNCTION(fmod) FUNCTION(pow) FUNCTION(atan2) FUNCTION(sin) FUNCTION(cos) FUNCTION(tan) FUNCTION(sinh)
FUNCTION(cosh) FUNCTION(asin) FUNCTION(acos) FUNCTION(atan) FUNCTION(asinh) FUNCTION(acosh) FUNCTION(atanh)
