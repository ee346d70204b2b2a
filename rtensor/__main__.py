"""The command line: `rtensor run SCRIPT [ARGS]`."""

import argparse
import os
import sys

from rtensor.compat.python_scripts import run_python_script
from rtensor.compat.r_scripts import run_r_script

_RUNNERS = {".py": run_python_script, ".r": run_r_script}


def main() -> None:
    parser = argparse.ArgumentParser(prog="rtensor", description="Runs TensorFlow 1.x programs without TensorFlow.")
    run = parser.add_subparsers(required=True, metavar="COMMAND").add_parser(
        "run",
        help="run a .py or .R script, with rtensor standing in for TensorFlow",
        usage="rtensor run SCRIPT [ARGS ...]",
        description="Arguments, standard input and the exit status pass through.",
    )
    # One list for both, or argparse would drop a `--` that is meant for the script.
    run.add_argument("words", nargs=argparse.REMAINDER, metavar="SCRIPT [ARGS ...]", help="a .py or .R file")
    words = parser.parse_args().words
    if not words:
        run.error("name the script to run")
    script, *arguments = words
    if not os.path.isfile(script):
        run.error(f"there is no file {script}")
    runner = _RUNNERS.get(os.path.splitext(script)[1].lower())
    if runner is None:
        run.error(f"cannot tell the language of {script}: its name must end in .py or .R")
    sys.exit(runner(script, arguments))


if __name__ == "__main__":
    main()
