// Finding races. The compiler's thread sanitiser reports each access of a kernel to the functions here. Two accesses
// race if one writes, and they come from two blocks of a launch, or from two threads with no barrier in between.

extern "C" {
// The static memory of the kernel in hand, which stands for each block's shared memory.
char *shared_from, *shared_to;
}

namespace races {
struct Stamp {
  unsigned block, round, thread;
};
// A slot remembers only the latest place that hashes to it, and only the latest reader.
struct Slot {
  char* place;
  Stamp writer, reader;
} slots[1 << 16];

unsigned first_block = 1, block, round;  // they count on from launch to launch
char *stacks_from, *stacks_to, *verdict;  // any thread may write a verdict, since all write the same
bool found;

inline bool clashes(const Stamp& other, char* place) {
  if (other.block == block) return other.round == round && other.thread != threadIdx.x;
  return other.block >= first_block && (place < shared_from || place >= shared_to);
}

inline void note(char* first, size_t size, bool writes) {
  if ((first >= stacks_from && first < stacks_to) || first == verdict) return;
  for (char* place = first; place < first + size; place += 4) {
    Slot& slot = slots[size_t(place) * 0x9E3779B97F4A7C15 >> 48];
    if (slot.place != place) slot = {place};
    found |= clashes(slot.writer, place) || (writes && clashes(slot.reader, place));
    (writes ? slot.writer : slot.reader) = {block, round, threadIdx.x};
  }
}
}  // namespace races

#define ACCESSES(size)                                                           \
  void __tsan_read##size(char* place) { races::note(place, size, false); } \
  void __tsan_write##size(char* place) { races::note(place, size, true); }
extern "C" {
ACCESSES(1) ACCESSES(2) ACCESSES(4) ACCESSES(8) ACCESSES(16)
void __tsan_read_range(char* place, size_t size) { races::note(place, size, false); }
void __tsan_write_range(char* place, size_t size) { races::note(place, size, true); }
void __tsan_init() {}
void __tsan_func_entry(void*) {}
void __tsan_func_exit() {}
}
