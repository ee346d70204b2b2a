"""Caffe's programs: `caffe`, `convert_imageset` and `compute_image_mean`."""

from __future__ import annotations

import os
import socket
import sys
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from rtensor import caffe
from rtensor._formats.terminal import printable
from rtensor.caffe import _log
from rtensor.caffe._errors import CaffeError, blaming, require
from rtensor.caffe.commands import _data_sets, _flags, _nets
from rtensor.caffe.commands._flags import Flag

__all__ = ["main"]


class _Program(NamedTuple):
    run: Callable[..., None]
    flags: Mapping[str, Flag]
    usage: str
    argument_counts: Sequence[int]


_PROGRAMS = {
    "caffe": _Program(_nets.run, _nets.FLAGS, f"({' | '.join(_nets.ACTIONS)}) [FLAGS]", [1]),
    "convert_imageset": _Program(
        _data_sets.convert_imageset, _data_sets.CONVERSION_FLAGS, "[FLAGS] ROOT_FOLDER/ LIST_FILE DATABASE", [3]
    ),
    "compute_image_mean": _Program(
        _data_sets.compute_image_mean, _data_sets.DATABASE_FLAGS, "[FLAGS] DATABASE [MEAN_FILE]", [1, 2]
    ),
}
_GLOG_FLAGS = {
    "log_dir": Flag("", "a folder that gets a copy of the log"),
    "minloglevel": Flag(0, "1 logs only warnings and errors, and 2 only errors"),
    **dict.fromkeys(("logtostderr", "alsologtostderr", "colorlogtostderr", "stop_logging_if_full_disk"), Flag(False)),
    **dict.fromkeys(("stderrthreshold", "v", "logbuflevel", "logbufsecs", "max_log_size"), Flag(0)),
    "vmodule": Flag(""),
}


def main(words: Sequence[str]) -> int:
    """Run `caffe` with these arguments, or the other program that the first names. Returns the exit status."""
    name, *words = words if words and words[0] in _PROGRAMS else ["caffe", *words]
    program = _PROGRAMS[name]
    flags = {**program.flags, **_GLOG_FLAGS}
    usage = f"usage: {name} {program.usage}\n\n{_flags.describe(flags)}"
    variables = [f"--{flag}={value}" for flag in _GLOG_FLAGS if (value := os.environ.get(f"GLOG_{flag}"))]
    try:
        options, arguments = _flags.parse([*variables, *words], flags)
        if options.help or options.version:
            print(usage if options.help else f"{name} version {caffe.__version__}")
            return 0
        require(len(arguments) in program.argument_counts, usage)
    except CaffeError as error:
        print(printable(str(error), kept="\n"), file=sys.stderr)
        return 1
    os.environ["GLOG_minloglevel"] = str(options.minloglevel)  # noqa: SIM112 (glog's spelling)
    with _copying_log(name, "" if options.logtostderr else options.log_dir), warnings.catch_warnings():
        warnings.showwarning = lambda message, *_: _log.log(str(message), _log.WARNING)
        try:
            program.run(options, *arguments)
        except CaffeError as error:
            _log.log(printable(str(error), kept="\n"), _log.FATAL)
            return 1
    return 0


@contextmanager
def _copying_log(program: str, folder: str) -> Iterator[None]:
    """To a new file, with a link to it from `PROGRAM.INFO`."""
    if folder:
        name = f"{program}.{socket.gethostname()}.log.INFO.{datetime.now():%Y%m%d-%H%M%S}.{os.getpid()}"
        try:
            with blaming(f"The log is not copied to {folder}"):
                _log.copies.append(open(Path(folder, name), "a", encoding="utf-8", errors="backslashreplace"))  # noqa: SIM115
        except CaffeError as error:
            _log.log(str(error), _log.WARNING)
        with suppress(OSError):  # Windows keeps links for administrators
            if (link := Path(folder, f"{program}.INFO")).is_symlink():
                link.unlink()
            link.symlink_to(name)
    try:
        yield
    finally:
        while _log.copies:
            _log.copies.pop().close()
