"""The command line: `rtensor run`, `rtensor stand-in`, `rtensor check`, `rtensor inspect` and `rtensor caffe`."""

import argparse
import os
import sys

from rtensor._dropin.python_scripts import run_python_module, run_python_script
from rtensor._dropin.r_scripts import run_r_script
from rtensor._engine.core.errors import OpError
from rtensor._formats.terminal import printable

_RUNNERS = {".py": run_python_script, ".r": run_r_script}

#: What reading a script or a model raises, with a text for the user.
_UNREADABLE = (ImportError, OpError, OSError, RuntimeError, SyntaxError, ValueError)


def _run(parser: argparse.ArgumentParser, words: list[str], module_words: list[str] | None) -> int:
    if module_words is not None:
        words = module_words + words  # argparse ends the first list at a `--`
        if not words:
            parser.error("name the module to run")
        return run_python_module(words[0], words[1:])
    if not words:
        parser.error("name the script to run")
    script, *arguments = words
    if not os.path.isfile(script):
        parser.error(f"there is no file {script}")
    runner = _RUNNERS.get(os.path.splitext(script)[1].lower())
    if runner is None:
        parser.error(f"cannot tell the language of {script}: its name must end in .py or .R")
    return runner(script, arguments)


def _stand_in(undo: bool) -> int:
    from rtensor._dropin import environment

    try:
        print(environment.uninstall() if undo else environment.install())
    except (OSError, RuntimeError) as error:
        print("rtensor:", error, file=sys.stderr)
        return 1
    return 0


def _check(paths: list[str]) -> int:
    from rtensor._cli import checking

    statuses = []
    for path in (file for given in paths for file in checking.files_in(given)):
        try:
            problems, caveats = checking.report(path)
        except _UNREADABLE as error:
            statuses.append(_complain(path, error))
        else:
            print(*map(printable, problems + caveats or [f"{path}: nothing is missing"]), sep="\n")
            statuses.append(int(bool(problems)))
    return max(statuses, default=0)


def _inspect(path: str) -> int:
    from rtensor._cli import inspection

    try:
        print(printable(inspection.describe(path), kept="\n"))
    except _UNREADABLE as error:
        return _complain(path, error)
    return 0


def _complain(path: str, error: Exception) -> int:
    complaint = str(error) if path in str(error) else f"{path}: {error}"
    print("rtensor:", printable(complaint, kept="\n"), file=sys.stderr)
    return 2


def main() -> None:
    if sys.argv[1:2] == ["caffe"]:  # its flags follow gflags' rules, not argparse's
        from rtensor.caffe import commands as caffe_commands

        sys.exit(caffe_commands.main(sys.argv[2:]))

    parser = argparse.ArgumentParser(prog="rtensor", description="Runs TensorFlow 1.x programs without TensorFlow.")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    run = commands.add_parser(
        "run",
        help="run a .py or .R script, with rtensor standing in for TensorFlow",
        usage="rtensor run (SCRIPT | -m MODULE) [ARGS ...]",
        description="Arguments, standard input and the exit status pass through.",
    )
    # One list for both, or argparse would drop a `--` that is meant for the script.
    run.add_argument("words", nargs=argparse.REMAINDER, metavar="SCRIPT [ARGS ...]", help="a .py or .R file")
    run.add_argument("-m", nargs=argparse.REMAINDER, help="run a module, as python -m does")
    run.set_defaults(command=lambda options: _run(run, options.words, options.m))

    stand_in = commands.add_parser(
        "stand-in",
        help="make `tensorflow` mean rtensor in this virtual environment",
        description="Plain python then imports rtensor as tensorflow, and pip counts TensorFlow 1.15.5 as installed.",
    )
    stand_in.add_argument("--undo", action="store_true", help="remove the stand-in")
    stand_in.set_defaults(command=lambda options: _stand_in(options.undo))

    check = commands.add_parser(
        "check",
        help="list the names and ops that scripts or models use and rtensor lacks",
        description="Nothing is run. The exit status is 1 if something is missing, and 2 if a file cannot be read.",
    )
    check.add_argument(
        "paths", nargs="+", metavar="PATH", help="a .py, .ipynb or .R file, a model, or a folder of those"
    )
    check.set_defaults(command=lambda options: _check(options.paths))

    inspect = commands.add_parser("inspect", help="print a model's inputs, outputs, variables and sizes")
    inspect.add_argument(
        "path", metavar="PATH", help="a checkpoint, a graph, a SavedModel, or a file of Keras or Caffe"
    )
    inspect.set_defaults(command=lambda options: _inspect(options.path))

    commands.add_parser("caffe", help="Caffe's train, test, time, device_query, convert_imageset, compute_image_mean")

    options = parser.parse_args()
    sys.exit(options.command(options))
