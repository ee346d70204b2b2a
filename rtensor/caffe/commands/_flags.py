"""Command lines as gflags reads them."""

from __future__ import annotations

import difflib
import os
import re
from collections import deque
from collections.abc import Mapping, Sequence
from types import SimpleNamespace
from typing import NamedTuple

from rtensor._formats.terminal import in_columns
from rtensor.caffe import _files
from rtensor.caffe._errors import require


class Flag(NamedTuple):
    """Its type is that of its default. One without a description is accepted, and is not listed."""

    default: bool | int | str
    description: str = ""
    choices: Sequence[str] = ()


_TRUTHS = dict.fromkeys(("1", "t", "true", "y", "yes"), True) | dict.fromkeys(("0", "f", "false", "n", "no"), False)
_MOST_INCLUSIONS = 100
_OF_EVERY_COMMAND = {
    "help": Flag(False, "print this"),
    "version": Flag(False, "print the version"),
    "flagfile": Flag("", "files with a flag on each line, separated by commas"),
    "fromenv": Flag("", "flags to take from the variables FLAGS_name"),
    "tryfromenv": Flag("", "the same, for variables that may be unset"),
    "undefok": Flag("", "flags that may be unknown"),
}
_SYNONYMS = dict.fromkeys(("h", "helpfull", "helpshort"), "help")


def _converted(name: str, flag: Flag, text: str) -> bool | int | str:
    if isinstance(flag.default, bool):
        require(text.lower() in _TRUTHS, f"--{name} is true or false, not {text!r}.")
        return _TRUTHS[text.lower()]
    if isinstance(flag.default, int):
        require(re.fullmatch(r"\s*[-+]?\d+|0[xX][\da-fA-F]+", text), f"--{name} is a whole number, not {text!r}.")
        return int(text, 16 if "x" in text.lower() else 10)
    is_allowed = not flag.choices or text in (*flag.choices, flag.default)
    require(is_allowed, f"--{name} is {' or '.join(flag.choices)}, not {text!r}.")
    return text


def _included(flag: str, names: str) -> list[str]:
    """The words that a flag of gflags' own stands for."""
    words = []
    for name in filter(None, names.split(",")):
        if flag == "flagfile":
            words += [line for line in map(str.strip, _files.read_text(name).splitlines()) if line.startswith("-")]
        elif (value := os.environ.get(f"FLAGS_{name}")) is not None:
            words.append(f"--{name}={value}")
        else:
            require(flag == "tryfromenv", f"--fromenv asks for FLAGS_{name}, which is not set.")
    return words


def parse(words: Sequence[str], own: Mapping[str, Flag]) -> tuple[SimpleNamespace, list[str]]:
    """The values of the flags, and the other words. Flags may stand anywhere before a `--`."""
    flags, pending = {**own, **_OF_EVERY_COMMAND}, deque(words)
    values = SimpleNamespace(**{name: flag.default for name, flag in flags.items()})
    others, unknown, inclusions = [], [], 0
    while pending and (word := pending.popleft()) != "--":
        if not word.startswith("-") or word == "-":
            others.append(word)
            continue
        name, has_value, text = word[1:].removeprefix("-").partition("=")
        name = _SYNONYMS.get(name, name.replace("-", "_"))
        if name.startswith("no") and name[2:] in flags and isinstance(flags[name[2:]].default, bool):
            name, text = name[2:], "false"
        elif name not in flags:
            unknown.append(name)
            continue
        elif not has_value:
            is_switch = isinstance(flags[name].default, bool)
            require(is_switch or pending, f"--{name} needs a value.")
            text = "true" if is_switch else pending.popleft()
        setattr(values, name, _converted(name, flags[name], text))
        if name in ("flagfile", "fromenv", "tryfromenv"):
            require((inclusions := inclusions + 1) <= _MOST_INCLUSIONS, f"--{name}={text} includes itself.")
            pending.extendleft(reversed(_included(name, text)))
    for name in unknown:
        hint = "".join(f" Did you mean --{close}?" for close in difflib.get_close_matches(name, flags, 1))
        require({name, name.removeprefix("no")} & set(values.undefok.split(",")), f"Unknown flag --{name}.{hint}")
    return values, [*others, *pending]


def describe(own: Mapping[str, Flag]) -> str:
    """A line for each flag."""
    rows = [
        (f"  --{name}", flag.description + f": {', '.join(flag.choices)}" * bool(flag.choices) + default)
        for name, flag in {**own, **_OF_EVERY_COMMAND}.items()
        if flag.description
        for default in [f" (default {flag.default})" * bool(flag.default)]
    ]
    return "\n".join(in_columns(rows))
