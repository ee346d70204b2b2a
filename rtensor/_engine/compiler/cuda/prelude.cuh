// What generated kernels are written in. It includes no header, so NVRTC needs no CUDA toolkit.

// As in LLVM's IR, an integer has no sign and wraps. An operation that minds the sign casts to the signed type.
using i1 = bool;
using i8 = unsigned char;
using i16 = unsigned short;
using i32 = unsigned int;
using i64 = unsigned long long;
using signed_i1 = bool;
using signed_i8 = signed char;
using signed_i16 = short;
using signed_i32 = int;
using signed_i64 = long long;
using ptr = char*;

#define INLINE __device__ __forceinline__

template <int COUNT>
struct Words {
  i64 at[COUNT];
};

// A place for each thread of a block to leave a total in.
alignas(8) __shared__ char exchange[8 * THREADS];

INLINE ptr in_global_memory(i64 address) { return ptr(__cvta_global_to_generic(address)); }

template <class To, class From>
INLINE To bitcast(From bits) {
  To result;
  memcpy(&result, &bits, sizeof result);
  return result;
}

INLINE void atomic_add(ptr total, float term) { atomicAdd((float*)total, term); }
INLINE void atomic_add(ptr total, double term) { atomicAdd((double*)total, term); }
INLINE void atomic_max(ptr most, i64 number) { atomicMax((i64*)most, number); }

INLINE bool has_declined(ptr frame) { return ((signed_i64*)frame)[NEXT] == DECLINED; }

// The branch that was chosen last, or -1 once a kernel has declined. All threads of the block call it.
INLINE signed_i64 chosen(ptr frame) {
  const signed_i64 branch = has_declined(frame) ? -1 : ((signed_i64*)frame)[CHOICE];
  __syncthreads();
  return branch;
}
