"""Whole scripts on TensorFlow 1.15 and under `rtensor run`, from process start to exit, with a cold cache of kernels.

python benchmarks/scripts.py FOLDER [NAME ...]

Each script is `FOLDER/NAME/main.py`, and runs in a fresh copy of its folder. Both Pythons need the other libraries that
the scripts import; `--libraries` names a folder of them for rtensor's.
"""

import argparse
import math
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import peers


def seconds(engine, folder, libraries):
    """How long the script takes, or `None` if it fails."""
    with tempfile.TemporaryDirectory() as scratch:
        copy = shutil.copytree(folder, Path(scratch, "script"), symlinks=True)
        environment = dict(os.environ, RTENSOR_CACHE_DIR=scratch, TMPDIR=scratch, MPLBACKEND="Agg", PYTHONHASHSEED="0")
        environment.pop("PYTHONDONTWRITEBYTECODE", None)  # every installed package has its bytecode
        command = [peers.python_of(engine), "main.py"]
        if engine == "rtensor":
            command[1:1] = ["-m", "rtensor", "run"]
            environment["PYTHONPATH"] = os.pathsep.join(map(str, [peers.FOLDER.parent, *libraries]))
        start = time.perf_counter()
        done = subprocess.run(command, cwd=copy, env=environment, stdin=subprocess.DEVNULL, capture_output=True)
        elapsed = time.perf_counter() - start
    if done.returncode:
        print(f"{folder.name} fails on {peers.NAMES[engine]}:", *done.stderr.splitlines()[-1:], file=sys.stderr)
    return None if done.returncode else elapsed


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("names", nargs="*", help="the scripts to time; by default, all")
    parser.add_argument("--libraries", type=os.path.abspath, action="append", default=[])
    options = parser.parse_args()
    names = options.names or sorted(path.parent.name for path in options.folder.glob("*/main.py"))
    ratios = {}

    def rows():
        for name in names:
            theirs, ours = (seconds(engine, options.folder / name, options.libraries) for engine in ("tf1", "rtensor"))
            if theirs and ours:
                ratios[name] = theirs / ours
                print(f"{name}: {ratios[name]:.2f}x", file=sys.stderr)
                yield [name, f"{theirs:.2f}", f"{ours:.2f}", f"{ratios[name]:.2f}x"]

    peers.print_table(["seconds", peers.NAMES["tf1"], "rtensor", "ratio"], rows())
    if not ratios:
        sys.exit(f"No script in {options.folder} runs on both.")
    mean, worst = math.exp(sum(map(math.log, ratios.values())) / len(ratios)), min(ratios, key=ratios.get)
    print(
        f"{len(ratios)} of {len(names)} run on both. Geometric mean {mean:.2f}x; worst {ratios[worst]:.2f}x, {worst}."
    )


if __name__ == "__main__":
    main()
