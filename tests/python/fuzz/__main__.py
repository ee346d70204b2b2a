"""Fuzz the readers with atheris, one after another. From `tests/python`, with rtensor and atheris installed:

python -m fuzz [--seconds 60] [READER ...]

Each has a process of its own, with a cap on memory and on the time for one file. The first file that gives anything
but a result or a clear error is kept, and its path printed. So is one that fills half the cap, or for which HDF5 is
denied memory that it would fill. Memory that is never touched goes unseen.
"""

import argparse
import logging
import multiprocessing
import os
import random
import resource
import sys
import tempfile
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["rtensor"]):
    from fuzz.readers import READERS, attempt
    from rtensor.data import importing  # noqa: F401 (it loads on first use, which would be too late)

MEMORY, SECONDS_PER_FILE = 3 << 30, 30


def fuzz(name, seconds):
    def mutate(data, most, seed):
        draws = random.Random(seed)
        return (atheris.Mutate(data, most) if draws.random() < 0.2 else READERS[name].mutate(data, draws))[:most]

    os.chdir(tempfile.mkdtemp(prefix=f"fuzz-{name}-"))
    logging.disable()
    Path("corpus").mkdir()
    for number, seed in enumerate(READERS[name].seeds()):
        Path("corpus", str(number)).write_bytes(seed)
    resource.setrlimit(resource.RLIMIT_DATA, (MEMORY, MEMORY))
    flags = {
        "max_total_time": seconds, "timeout": SECONDS_PER_FILE, "max_len": 1 << 17, "rss_limit_mb": MEMORY >> 21,
        "artifact_prefix": f"{os.getcwd()}/", "verbosity": 0, "print_final_stats": 1,
    }  # fmt: skip
    words = [name, "corpus", *(f"-{flag}={value}" for flag, value in flags.items())]
    atheris.Setup(words, lambda data: attempt(name, data) and None, custom_mutator=mutate)
    atheris.Fuzz()


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("readers", nargs="*")
    parser.add_argument("--seconds", type=int, default=60)
    options = parser.parse_args()
    failed = []
    for name in options.readers or READERS:
        print(f"== {name}", flush=True)
        process = multiprocessing.get_context("fork").Process(target=fuzz, args=(name, options.seconds))
        process.start()
        process.join()
        failed += [name] * bool(process.exitcode)
    sys.exit(f"Failed: {' '.join(failed)}" if failed else 0)


if __name__ == "__main__":
    main()
