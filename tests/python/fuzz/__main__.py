"""Fuzz the readers with atheris, one after another. From `tests/python`, with rtensor and atheris installed:

python -m fuzz [--seconds 60] [READER ...]

Each has a process of its own, with a cap on memory and on the time for one file. The first file that gives anything
but a result or a clear error is kept, and its path printed.
"""

import argparse
import logging
import os
import random
import resource
import subprocess
import sys
import tempfile
from pathlib import Path

import atheris

MEMORY, SECONDS_PER_FILE = 3 << 30, 20
#: Coverage of the rest of the engine would only slow the search.
WATCHED = [f"rtensor.{name}" for name in ("caffe", "contrib.learn", "data", "formats", "saved_model", "tools", "train")]


def fuzz(name, seconds):
    with atheris.instrument_imports(include=WATCHED):
        from fuzz.readers import READERS, attempt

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
    if len(options.readers) == 1:
        fuzz(*options.readers, options.seconds)
    from fuzz.readers import READERS

    failed = []
    for name in options.readers or READERS:
        print(f"== {name}", flush=True)
        if subprocess.run([sys.executable, "-m", "fuzz", f"--seconds={options.seconds}", name], check=False).returncode:
            failed.append(name)
    sys.exit(f"Failed: {' '.join(failed)}" if failed else 0)


if __name__ == "__main__":
    main()
