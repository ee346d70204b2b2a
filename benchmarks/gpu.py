"""Time a training step on the first GPU, on rtensor and on its peers, and hold the times against rtensor's targets.

The peers are those of PyTorch (eager), JAX (jitted) and TensorFlow 2 that find a GPU, or else plain CuPy. Each is
looked for in this Python, or in the one that RTENSOR_PEER_TORCH, _JAX, _TF2 or _CUPY names. Nothing is installed.

The terms are the same for all:
- At every step an engine takes its feeds from NumPy arrays on the host, and brings the loss back.
- float32 is full float32: TensorFloat-32 is off, since rtensor and TensorFlow 1.15 have none.
- cuDNN's autotuning is on. A figure is the median over a second of steps, after compiling and a second of warm-up.
- Each engine runs each workload alone, in a process of its own, and none reserves the GPU's memory.
- The losses at the fifth step must agree to one part in 10,000.

It ends within 10 minutes: a process is stopped after 90 seconds, and all of them after 9.5 minutes. It fails if there
is no GPU, or if a workload gets no verdict because an engine failed or disagreed. A missed target is only reported.
"""

import argparse
import json
import math
import os
import subprocess
import sys
import time

import peers
from workloads import WORKLOADS

NAMES = {**peers.NAMES, "cupy": "CuPy", "cublas": "cuBLAS alone"}
FRAMEWORKS = ("torch", "jax", "tf2")
#: The most that rtensor's time may be, as a multiple of the best peer's, or of cuBLAS's for the large MLP.
TARGETS = {**dict.fromkeys(WORKLOADS, 0.5), "large_mlp": 1.1, "large_cnn": 1.5}
PROCESS_SECONDS, DEADLINE = 90, time.monotonic() + 570
TERMS = {
    "NVIDIA_TF32_OVERRIDE": "0",
    "CUPY_TF32": "0",
    "TF_CUDNN_USE_AUTOTUNE": "1",
    "TF_FORCE_GPU_ALLOW_GROWTH": "true",
    "XLA_PYTHON_CLIENT_PREALLOCATE": "false",
}


class Failure(Exception):
    """An engine gave no figures. The last line of the message says why."""


def chosen_python(engine):
    return os.environ.get(f"RTENSOR_PEER_{engine.upper()}")


def run(engine, *arguments):
    seconds = min(PROCESS_SECONDS, DEADLINE - time.monotonic())
    if seconds <= 0:
        raise Failure("No time was left.")
    paths = filter(None, [str(peers.FOLDER.parent), os.environ.get("PYTHONPATH")])
    environment = dict(os.environ, PYTHONPATH=os.pathsep.join(paths), **TERMS)
    command = [chosen_python(engine) or sys.executable, peers.FOLDER / "workloads_gpu.py", engine, *arguments]
    try:
        done = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=seconds)
    except subprocess.TimeoutExpired:
        raise Failure(f"It was stopped after {seconds:.0f} seconds.") from None
    except OSError as error:
        raise Failure(error) from None
    if done.returncode:
        ending = f"\nIt was ended by signal {-done.returncode}." * (done.returncode < 0)
        raise Failure((done.stderr.strip() + ending).strip() or f"Its exit status was {done.returncode}.")
    return json.loads(done.stdout.splitlines()[-1])


def has_gpu(engine, is_needed):
    """Prints the GPU that the engine finds, or why it finds none."""
    try:
        found = run(engine)
    except Failure as failure:
        if is_needed or chosen_python(engine):
            sys.exit(f"{NAMES[engine]} cannot run on a GPU: {failure}")
        print(f"{NAMES[engine]} is left out: {str(failure).splitlines()[-1]}", flush=True)
        return False
    print(f"{NAMES[engine]} {found['version']}".strip(), "runs on", found["gpu"], flush=True)
    return True


def measure(name, rivals, explains):
    """For each engine, the figures of this workload, or `None` if it failed."""
    results = dict.fromkeys(["rtensor", *rivals, *["cublas"] * (name == "large_mlp")])
    for engine in results:
        try:
            results[engine] = figures = run(engine, name, *["explain"] * (explains and engine == "rtensor"))
        except Failure as failure:
            print(f"{name}, {NAMES[engine]}: failed. {failure}", file=sys.stderr)
        else:
            loss = f", loss {figures['value']:.7g}" if "value" in figures else ""
            print(f"{name}, {NAMES[engine]}: {figures['us']:,.1f} µs{loss}", file=sys.stderr)
            print(figures.get("explanation", ""), end="", flush=True)
    return results


def flaw(results):
    """Why these figures allow no verdict, if they do not."""
    if not all(results.values()):
        return ", ".join(NAMES[engine] for engine, figures in results.items() if not figures) + " failed"
    values = [figures["value"] for engine, figures in results.items() if engine != "cublas"]
    if not all(math.isfinite(value) and math.isclose(value, values[0], rel_tol=1e-4) for value in values):
        return "the losses differ"
    return None


def judgement(name, results, rivals):
    """The last three cells of a workload's row."""
    if flaw(results):
        return ["", "", f"no verdict: {flaw(results)}"]
    times = {engine: figures["us"] for engine, figures in results.items()}
    best = min(rivals, key=times.get)
    yardstick = "cublas" if "cublas" in times else best
    share = times["rtensor"] / times[yardstick]
    return [
        f"{times[best] / times['rtensor']:.2f}x",
        f"{share:.3f} of {NAMES[yardstick]}",
        f"at most {TARGETS[name]}: {'met' if share <= TARGETS[name] else 'MISSED'}",
    ]


def report(measured, rivals):
    engines = ["rtensor", *rivals, "cublas"]
    rows = []
    for name, results in measured.items():
        times = [f"{results[engine]['us']:,.1f}" if results.get(engine) else "" for engine in engines]
        rows.append([name, *times, *judgement(name, results, rivals)])
    print()
    peers.print_table(["µs per step", *map(NAMES.get, engines), "speed against the best peer", "time", "target"], rows)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("names", nargs="*", metavar="WORKLOAD", help=f"any of {', '.join(TARGETS)}; by default, all")
    parser.add_argument("--peer", action="append", choices=[*FRAMEWORKS, "cupy"], help="just this peer (repeatable)")
    parser.add_argument("--explain", action="store_true", help="print tf.explain for each workload")
    options = parser.parse_args()
    unknown = [name for name in options.names if name not in TARGETS]
    if unknown:
        parser.error(f"there is no workload {unknown[0]!r}; there are {', '.join(TARGETS)}")

    has_gpu("rtensor", is_needed=True)
    rivals = [x for x in dict.fromkeys(options.peer or FRAMEWORKS) if has_gpu(x, is_needed=bool(options.peer))]
    if not rivals and has_gpu("cupy", is_needed=True):
        rivals = ["cupy"]
    measured = {name: measure(name, rivals, options.explain) for name in options.names or TARGETS}
    report(measured, rivals)
    unjudged = [name for name, results in measured.items() if flaw(results)]
    if unjudged:
        sys.exit(f"There is no verdict on {', '.join(unjudged)}.")


if __name__ == "__main__":
    main()
