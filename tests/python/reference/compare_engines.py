"""Run random programs on both tiers and on TensorFlow 1.15, and print each difference. From `tests/python`:

python -m reference.compare_engines COUNT PYTHON_WITH_TENSORFLOW [FIRST_SEED]
"""

import collections
import subprocess
import sys
import textwrap
import warnings

import rtensor as tf
from reference.peer import receive, send
from reference.programs import on_tier
from reference.random_programs import Author
from reference.verdicts import DIFFERENT, verdict
from rtensor._engine.core.opdef import REGISTRY


def _report(seed, engine, program, difference):
    step, result, ours, theirs, _ = difference
    print(f"Seed {seed}, {engine}, step {step}, result {result}\n{program}")
    print(f"tier 0: {ours!r:.900}\n{engine}: {theirs!r:.900}\n", flush=True)


def _op_types(ops):
    for op in ops:
        yield op.type
        yield from _op_types(getattr(op._attrs.get("function"), "ops", []))  # a dataset's


def _report_reach(reached):
    REGISTRY.load_all()
    known = REGISTRY.keys()
    print(f"Programs that gave values held {len(known & reached)} of the {len(known)} op types. Not among them:")
    print(textwrap.fill(" ".join(sorted(known - reached)), 120))


def compare(seeds, python):
    """Whether any program differs."""
    counts, reached = collections.Counter(), set()
    warnings.simplefilter("error")  # a run must not warn, whatever its values
    command = [python, "-B", "-W", "ignore", "-m", "reference.peer"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as peer:
        for seed in seeds:
            program, graph = Author(tf, seed).program(), tf.Graph()
            send(program, peer.stdin)
            plain, compiled = on_tier(tf, program, "never", graph=graph), on_tier(tf, program, "always")
            if not isinstance(plain[-1], str):
                reached.update(_op_types(graph.get_operations()))
            for engine, outcome in (("tier 1", compiled), ("TensorFlow", receive(peer.stdout))):
                words, difference = verdict(tf, program, plain, outcome, engine == "TensorFlow")
                counts[engine, words] += 1
                if difference:
                    _report(seed, engine, program, difference)
    for (engine, words), number in sorted(counts.items()):
        print(f"{engine}: {number} {words}")
    _report_reach(reached)
    return any(words == DIFFERENT for _, words in counts)


def main(count, python, first_seed=0):
    return compare(range(int(first_seed), int(first_seed) + int(count)), python)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
