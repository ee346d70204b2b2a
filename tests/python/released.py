"""Holds the public interface against `released.txt`. With `--add`, which `make api` gives, it adds what is new.

A line there is `path(parameter, parameter=default)`, or `owner: name name` for what need only exist: constants,
properties, commands and flags, and second names of a function or class. Paths start with `tf`, `R` or `rtensor`.
"""

import contextlib
import enum
import functools
import inspect
import operator
import re
import subprocess
import sys
import textwrap
from collections import defaultdict
from pathlib import Path

import rtensor as tf
from rtensor._cli import public

FILE = Path(__file__).with_name("released.txt")

_PROTOCOLS = {"__enter__", "__exit__", "__iter__", "__len__", "__next__", *vars(operator)} - {*vars(object), *vars(sys)}

_DESCRIBE_R = """
exports <- sort(getNamespaceExports("rtensor"), method = "radix")
for (name in exports) {
  item <- getExportedValue("rtensor", name)
  if (is.function(item) && environmentName(environment(item)) == "rtensor") {
    defaults <- gsub(" ", "", vapply(formals(item), deparse1, ""))
    labels <- sub("...", "*", names(defaults), fixed = TRUE)
    writeLines(paste0("R.", name, "(", toString(paste0(labels, ifelse(nzchar(defaults), "=", ""), defaults)), ")"))
  } else {
    writeLines(paste("R:", name))
  }
}
methods <- getNamespaceInfo("rtensor", "S3methods")
writeLines(paste0("R.", methods[, 2L], ": ", methods[, 1L]))
"""


def parse(text):
    """For each (owner, name), its parameters or `None`."""
    interface = {}
    for line in text.splitlines():
        if called := re.fullmatch(r"([\w.]+)\.(\w+)\((.*)\)", line):
            interface[called[1], called[2]] = called[3].split(", ") if called[3] else []
        else:
            owner, _, names = line.partition(": ")
            interface |= {(owner, name): None for name in names.split()}
    return interface


def _text(interface):
    lines, bare = [], defaultdict(list)
    for (owner, name), parameters in sorted(interface.items()):
        if parameters is None:
            bare[owner].append(name)
        else:
            lines.append(f"{owner}.{name}({', '.join(parameters)})")
    for owner, names in bare.items():
        lines += [f"{owner}: {part}" for part in textwrap.wrap(" ".join(names), 200, break_on_hyphens=False)]
    return "\n".join(sorted(lines)) + "\n"


def _is_ours(item):
    return str(item.__module__).startswith("rtensor")


def _parameters_of(item):
    """Each as text. `*` is `*args` or stands before those that must be named, and `**` is `**kwargs`."""
    if not (inspect.isroutine(item) or inspect.isclass(item)) or not _is_ours(item):
        return None
    if isinstance(item, enum.EnumType):  # its parameters are Python's, and differ between versions
        return None
    try:
        declared = public.plain_signature(item).parameters.values()
    except ValueError:  # a class that takes its constructor from C
        return None
    parameters = []
    for each in declared:
        if each.kind in (each.VAR_POSITIONAL, each.KEYWORD_ONLY) and "*" not in parameters:
            parameters.append("*")
        if each.kind is not each.VAR_POSITIONAL and each.name != "self":
            parameters.append("**" if each.kind is each.VAR_KEYWORD else str(each).replace(", ", ","))
    return parameters


def _is_compatible(old, new):
    """Whether every call that fits the `old` parameters means the same with the `new`."""
    old_defaults, new_defaults = (dict(each.partition("=")[::2] for each in side) for side in (old, new))
    by_position = list(old_defaults)[: old.index("*") + 1 if "*" in old else len(old) - ("**" in old)]
    return (
        list(new_defaults)[: len(by_position)] == by_position
        and all(name in new_defaults and default in ("", new_defaults[name]) for name, default in old_defaults.items())
        and all(default or name in old_defaults or "*" in name for name, default in new_defaults.items())
    )


def _fields(kind):
    return dict.fromkeys(getattr(getattr(kind, "DESCRIPTOR", None), "fields_by_name", ()))


def _class_members(kind):
    """The fields of a message, or what rtensor defines of another class."""
    own = {name for base in kind.__mro__ if _is_ours(base) for name in vars(base)}
    return _fields(kind) or {name: getattr(kind, name) for name in sorted(own) if name[0] != "_" or name in _PROTOCOLS}


def _depth(item):
    return len(item.__mro__) if inspect.isclass(item) else 0


def _python_interface():
    interface, seen = {}, set()

    def visit(owner, members):
        """Base classes go first, so that a method's line names the class that defines it."""
        for name, item in sorted(members.items(), key=lambda member: _depth(member[1])):
            is_first = callable(item) and (identity := getattr(item, "__func__", item)) not in seen
            interface[owner, name] = _parameters_of(item) if is_first else None
            if is_first:
                seen.add(identity)
                visit(f"{owner}.{name}", _class_members(item) if inspect.isclass(item) else {})

    for path, module, first_path in public.namespaces():
        if path == first_path and module is not tf.compat.v1:
            visit(path, public.members(module))
    return interface


def _output(*command):
    return subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True, timeout=300).stdout


def _other_interfaces():
    """R's, and the command line's."""
    interface = parse(_output("Rscript", "-e", _DESCRIBE_R))
    pending = [[]]
    for words in pending:
        page = _output(sys.executable, "-m", "rtensor", *words, "--help")
        commands = re.findall(r"^    (\w+)", page, re.MULTILINE)
        pending += [[*words, command] for command in commands]
        owner = ".".join(["rtensor", *words])
        interface |= {(owner, name): None for name in commands + re.findall(r"(?:^  |, )(--?[\w-]+)", page, re.M)}
    return interface


def _look_up(owner, name):
    """By its path, because a new alias can change where the walk first meets it."""
    with contextlib.suppress(AttributeError):
        holder = functools.reduce(getattr, owner.split(".")[1:], tf)
        return {(owner, name): None if name in _fields(holder) else _parameters_of(getattr(holder, name))}
    return {}


def breaks(released, current):
    for (owner, name), old in released.items():
        if (owner, name) not in current:
            yield f"{owner}.{name} is gone."
        elif old is not None and ((new := current[owner, name]) is None or not _is_compatible(old, new)):
            yield f"{owner}.{name} took ({', '.join(old)}), and now takes ({', '.join(new or ['?'])})."


def main():
    released, others = parse(FILE.read_text()), _other_interfaces()
    current = dict(others)
    for owner, name in released:
        if owner.partition(".")[0] == "tf":
            current |= _look_up(owner, name)
    if found := list(breaks(released, current)):
        sys.exit("\n".join([*found, "Programs may rely on these. Bring them back; `make api` only adds to the list."]))
    if "--add" in sys.argv:
        FILE.write_text(_text(dict.fromkeys(released) | _python_interface() | others))


if __name__ == "__main__":
    main()
