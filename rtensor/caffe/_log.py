"""Log lines in glog's form, which the scripts that plot Caffe's training parse."""

from __future__ import annotations

import os
import sys
import threading
from contextlib import suppress
from datetime import datetime
from typing import TextIO

INFO, WARNING, ERROR, FATAL = range(4)

#: Files that get every line too.
copies: list[TextIO] = []


def log(message: str, level: int = INFO) -> None:
    """Write a line to stderr, unless `GLOG_minloglevel` is above its level."""
    least = os.environ.get("GLOG_minloglevel", "")  # noqa: SIM112 (glog's spelling)
    if least.isdecimal() and level < int(least):
        return
    caller = sys._getframe(1)
    place = f"{os.path.basename(caller.f_code.co_filename)}:{caller.f_lineno}"
    line = f"{'IWEF'[level]}{datetime.now():%m%d %H:%M:%S.%f} {threading.get_native_id():5} {place}] {message}"
    for file in (sys.stderr, *copies):
        with suppress(OSError):  # Ctrl-C ends the `tee` behind a pipe too, and the snapshot must still be written
            print(line, file=file, flush=True)


def with_share(name: str, value: float, weight: float) -> str:
    """An output of a net, and what it adds to the loss."""
    return f"{name} = {value:g}" + (f" (* {weight:g} = {weight * value:g} loss)" if weight else "")
