// A matrix product whose operands are found through tables of offsets, so that the windows of a convolution are never
// written out. A block computes one tile of the result. Panels of both operands pass through shared memory, and while
// one pair is multiplied the next is on its way.

// Neighbours in memory, which move in one instruction.
template <class T, int LENGTH>
struct alignas(LENGTH == 1 ? sizeof(T) : 16) Run {
  T at[LENGTH];
};

// One thread's share in bringing an operand, a panel at a time. A line is a row of the left operand, or a column of the
// right one. Neighbouring threads take neighbouring runs, along the depth or across the lines, as the operand lies.
template <class T, class Offset, int LINES, int DEPTH, int RUN, bool ALONG_DEPTH>
struct Carrier {
  static constexpr int RUNS = LINES * DEPTH / RUN, OWN = (RUNS + THREADS - 1) / THREADS;
  static constexpr int SIDE_BY_SIDE = (ALONG_DEPTH ? DEPTH : LINES) / RUN;
  // The 4 spare places keep threads that write along the depth out of each other's banks.
  using Panel = Run<T, 4>[DEPTH][LINES / 4 + 1];

  const T* first;
  const Offset* steps;
  Offset line_offsets[OWN], step_offsets[OWN];
  Run<T, RUN> held[OWN];

  static INLINE bool takes_part() { return RUNS >= THREADS || threadIdx.x < RUNS; }
  static INLINE int inner(int run) { return (threadIdx.x + run * THREADS) % SIDE_BY_SIDE * RUN; }
  static INLINE int outer(int run) { return (threadIdx.x + run * THREADS) % RUNS / SIDE_BY_SIDE; }
  static INLINE int line(int run) { return ALONG_DEPTH ? outer(run) : inner(run); }
  static INLINE int step(int run) { return ALONG_DEPTH ? inner(run) : outer(run); }

  INLINE Carrier(ptr operand, const Offset* lines, const Offset* steps) : first((const T*)operand), steps(steps) {
#pragma unroll
    for (int run = 0; run < OWN; run++) {
      line_offsets[run] = lines[line(run)];
      step_offsets[run] = steps[step(run)];
    }
  }

  // Read the next panel, with zeros from step `left` on; and look up where the one after it lies.
  INLINE void fetch(Offset left) {
    steps += DEPTH;
#pragma unroll
    for (int run = 0; run < OWN; run++) {
      const T* place = first + (line_offsets[run] + step_offsets[run]);
      held[run] = takes_part() && step(run) < left ? *(const Run<T, RUN>*)place : Run<T, RUN>{};
      step_offsets[run] = steps[step(run)];
    }
  }

  INLINE void put(Panel& panel) const {
    if (!takes_part()) return;
#pragma unroll
    for (int run = 0; run < OWN; run++) {
      if constexpr (RUN == 4 && !ALONG_DEPTH) {
        panel[step(run)][line(run) / 4] = held[run];
      } else {
#pragma unroll
        for (int i = 0; i < RUN; i++) panel[step(run) + i][line(run) / 4].at[line(run) % 4] = held[run].at[i];
      }
    }
  }
};

// The tables start at the tile's first row, column and step, and go on for a whole tile and two panels past the last.
// A thread has `OWN_ROWS` by `OWN_COLUMNS` sums, in squares of 4 by 4 that are spread evenly over the tile.
template <class T, class Offset, int ROWS, int COLUMNS, int OWN_ROWS, int OWN_COLUMNS, int DEPTH, int LEFT_RUN,
          bool LEFT_ALONG_DEPTH, int RIGHT_RUN, bool RIGHT_ALONG_DEPTH, int RESULT_RUN>
INLINE void multiply_tile(ptr result, ptr result_rows, ptr left, ptr left_rows, ptr left_steps, ptr right,
                          ptr right_columns, ptr right_steps, Offset rows, Offset columns, Offset steps) {
  constexpr int DOWN = ROWS / OWN_ROWS, ACROSS = COLUMNS / OWN_COLUMNS;
  static_assert(DOWN * ACROSS == THREADS);
  using Left = Carrier<T, Offset, ROWS, DEPTH, LEFT_RUN, LEFT_ALONG_DEPTH>;
  using Right = Carrier<T, Offset, COLUMNS, DEPTH, RIGHT_RUN, RIGHT_ALONG_DEPTH>;
  __shared__ typename Left::Panel left_panels[2];
  __shared__ typename Right::Panel right_panels[2];
  const int down = threadIdx.x / ACROSS, across = threadIdx.x % ACROSS;

  Left a(left, (const Offset*)left_rows, (const Offset*)left_steps);
  Right b(right, (const Offset*)right_columns, (const Offset*)right_steps);
  Run<T, 4> sums[OWN_ROWS][OWN_COLUMNS / 4] = {};
  a.fetch(steps);
  b.fetch(steps);
  for (int side = 0; steps > 0; side ^= 1) {
    a.put(left_panels[side]);
    b.put(right_panels[side]);
    __syncthreads();
    steps -= DEPTH;
    a.fetch(steps);
    b.fetch(steps);
#pragma unroll
    for (int step = 0; step < DEPTH; step++) {
      Run<T, 4> x[OWN_ROWS / 4], y[OWN_COLUMNS / 4];
#pragma unroll
      for (int i = 0; i < OWN_ROWS / 4; i++) x[i] = left_panels[side][step][i * DOWN + down];
#pragma unroll
      for (int j = 0; j < OWN_COLUMNS / 4; j++) y[j] = right_panels[side][step][j * ACROSS + across];
#pragma unroll
      for (int i = 0; i < OWN_ROWS; i++) {
#pragma unroll
        for (int j = 0; j < OWN_COLUMNS; j++) {
          T& sum = sums[i][j / 4].at[j % 4];
          sum = fma(x[i / 4].at[i % 4], y[j / 4].at[j % 4], sum);
        }
      }
    }
  }

#pragma unroll
  for (int i = 0; i < OWN_ROWS; i++) {
    const int row = (i / 4 * DOWN + down) * 4 + i % 4;
    T* line = (T*)result + ((const Offset*)result_rows)[row];
#pragma unroll
    for (int j = 0; j < OWN_COLUMNS; j += RESULT_RUN) {
      const int column = (j / 4 * ACROSS + across) * 4 + j % 4;
      if (row >= rows || column >= columns) continue;
      if constexpr (RESULT_RUN == 4) {
        *(Run<T, 4>*)(line + column) = sums[i][j / 4];
      } else {
        line[column] = sums[i][j / 4].at[j % 4];
      }
    }
  }
}
