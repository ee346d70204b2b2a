"""What a program pays besides its hot steps: importing, building, compiling, eager calls, and growing tenfold.

python benchmarks/costs.py [importing|chain|large|compiling|growing|eager ...]
"""

import statistics
import sys

import peers
from steps import WORKLOADS

IMPORT = "import time; start = time.perf_counter(); import {}; print(time.perf_counter() - start)"
CHAIN = """
import sys, time, workloads
tf, start = workloads.load(sys.argv[1]), time.perf_counter()
y = x = tf.placeholder(tf.float32, [])
for _ in range(int(sys.argv[2])):
    y = y + x
assert tf.Session().run(y, {x: 1}) == int(sys.argv[2]) + 1
print(time.perf_counter() - start)
"""
#: The seconds from the start of a program to the end of each step.
PROGRAM = """
import sys, time
start, ends = time.perf_counter(), []
import itertools, steps, rtensor as tf
with steps.started(tf, sys.argv[1]) as (session, fetches, feeds):
    for feed in itertools.islice(itertools.cycle(feeds), int(sys.argv[2])):
        session.run(fetches, feed)
        ends.append(time.perf_counter() - start)
        if ends[-1] > 4:
            break
print(ends)
"""
#: The seconds of the first step of training, which compiles it.
LARGE = """
import sys, time, numpy, rtensor as tf
count = int(sys.argv[2])
x = tf.placeholder(tf.float32, [8, count, 16] if sys.argv[1] == "steps" else [8])
if sys.argv[1] == "steps":
    terms = tf.nn.static_rnn(tf.nn.rnn_cell.BasicLSTMCell(32), tf.unstack(x, axis=1), dtype=tf.float32)[0]
else:
    terms = [tf.reduce_sum(tf.square(tf.Variable(numpy.full(8, i, "f")) - x)) for i in range(count)]
step, session = tf.train.AdamOptimizer().minimize(tf.reduce_mean(tf.square(tf.stack(terms)))), tf.Session()
session.run(tf.global_variables_initializer())
start = time.perf_counter()
session.run(step, {x: numpy.ones(x.shape.as_list())})
print(time.perf_counter() - start)
"""
#: The microseconds of a step on so many times the rows. Some workloads have their sizes in their graphs.
GROWN = """
import sys, numpy, sequences, statistical, steps, workloads, rtensor as tf
times, placeholders = int(sys.argv[2]), statistical.placeholders
grown = lambda rows: numpy.concatenate([rows] * times)
sequences.GRU_ROWS *= times
statistical.placeholders = lambda tf, arrays: placeholders(
    tf, [grown(x) if len(x) == len(arrays[-1]) else x for x in arrays]
)
with steps.started(tf, sys.argv[1]) as (session, fetches, feeds):
    is_open = lambda x: x.shape.ndims is None or x.shape.as_list()[:1] == [None]
    feeds = [{x: grown(rows) if is_open(x) else rows for x, rows in feed.items()} for feed in feeds[:2]]
    print(workloads.measure(lambda: [session.run(fetches, feed)[0] for feed in feeds][0], 0, 0.5)["us"])
"""


def importing():
    modules = ("numpy", "rtensor")
    times = [[peers.run("rtensor", "-c", IMPORT.format(module))[0] for module in modules] for _ in range(15)]
    numpy, ours = map(statistics.median, zip(*times))
    print(f"import rtensor: {ours * 1e3:.0f} ms, {ours / numpy:.2f} times import numpy.\n")


def chain():
    cases = ("tf1", 20_000), ("rtensor", 20_000), ("rtensor", 200_000)
    rows = []
    for engine, length in cases:
        seconds, megabytes = peers.run(engine, "-c", CHAIN, peers.module_of(engine), length)
        rows.append([peers.NAMES[engine], f"{length:,}", f"{seconds:.1f}", f"{megabytes:.0f}"])
    peers.print_table(["a chain, built and run", "ops", "seconds", "peak MB"], rows)


def large():
    cases = ("steps", 500, "unrolled LSTM steps"), ("variables", 5000, "variables")
    times = (peers.run("rtensor", "-c", LARGE, kind, count, RTENSOR_JIT="always")[0] for kind, count, _ in cases)
    rows = [[f"{count:,} {label}", f"{seconds:.1f}"] for (_, count, label), seconds in zip(cases, times)]
    peers.print_table(["planning and compiling", "seconds"], rows)


def compiling():
    """Every length of program at once, up to 100,000 steps or four seconds on NumPy; the best of three tries."""

    def ends(name, steps, policy):
        return peers.run("rtensor", "-c", PROGRAM, name, steps, RTENSOR_JIT=policy)[0]

    rows = []
    for name in WORKLOADS:
        tries = [(ends(name, 100_000, "never"), ends(name, 100_000, "auto")) for _ in range(3)]
        plain, usual = (map(min, *runs) for runs in zip(*tries))
        ratios = [ours / theirs for ours, theirs in zip(usual, plain)]
        cells = [f"{ratios[steps - 1]:.2f}" if steps <= len(ratios) else "" for steps in (10, 1000, 100_000)]
        rows.append([name, *cells, f"{max(ratios):.2f} at step {ratios.index(max(ratios)) + 1:,}"])
    peers.print_table(["time against NumPy alone", "10 steps", "1,000", "100,000", "worst"], rows)


def growing():
    """`loop` has no rows, and the work of `process` is their cube."""
    rows = []
    for name in (name for name in WORKLOADS if name not in ("loop", "process")):
        usual, grown = (peers.run("rtensor", "-c", GROWN, name, times, RTENSOR_JIT="always") for times in (1, 10))
        rows.append([name, *(f"{after / before:.1f}x" for before, after in zip(usual, grown))])
    peers.print_table(["ten times the rows", "time", "peak memory"], rows)


def eager():
    tries = [[peers.run(x, "eager.py", peers.module_of(x))[0] for x in ("rtensor", "tf2")] for _ in range(3)]
    ours, theirs = ({name: min(run[name] for run in runs) for name in runs[0]} for runs in zip(*tries))
    rows = [[name, f"{ours[name]:.1f}", f"{theirs[name]:.1f}", f"{theirs[name] / ours[name]:.1f}x"] for name in ours]
    peers.print_table(["µs per eager call", "rtensor", "TensorFlow 2", "ratio"], rows)


if __name__ == "__main__":
    for part in sys.argv[1:] or ("importing", "chain", "large", "compiling", "growing", "eager"):
        globals()[part]()
