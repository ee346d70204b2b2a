"""No argument is ignored, apart from those that the manual lists, and rare ones do what they do in TensorFlow 1.15."""

import functools
import inspect
import re

import pytest

import rtensor as tf
from reference import arguments, harness
from support.paths import ROOT
from support.public_names import public_items, public_methods
from support.recordings import assert_same, recording

PAGE = (ROOT / "docs" / "arguments.md").read_text()
#: These become attributes, which only the program that passed them reads.
KEPT_FOR_THE_CALLER = {"error_code", "original_args", "supports_serialize"}
#: It is compared as a whole.
KEPT_WHOLE = {"HasherSpec(hasher=)"}
#: The library passes these, for the sake of subclasses.
FOR_SUBCLASSES = {"call(kwargs=)", "finalize(sequence_lengths=)", "on_train_batch_end(batch=)"}


@functools.cache
def ignored():
    """Each parameter that makes no difference, as `path(name=)`."""
    from support.parameter_uses import ignored_fields, ignored_parameters  # it parses the whole package

    found = set()
    for path, item in public_items().items():
        if inspect.isclass(item):
            found.update(f"{path}({name}=)" for name in ignored_fields(item))
            for method_name, method in public_methods(item).items():
                where = f"{path}.{method_name}".removesuffix(".__init__")
                found.update(f"{where}({name}=)" for name in ignored_parameters(method, item))
        elif callable(item):
            found.update(f"{path}({name}=)" for name in ignored_parameters(item))
    return found


def listed():
    section = PAGE.partition("## Arguments without effect")[2].partition("\n## ")[0]
    rows = [line for line in section.splitlines() if line.startswith("|")]
    return set(re.findall(r"`(.+?)`", "".join(rows))) | KEPT_FOR_THE_CALLER | KEPT_WHOLE | FOR_SUBCLASSES


def covers(entry, parameter):
    return f".{parameter}".endswith(f".{entry}" if "(" in entry else f"({entry}=)")


def test_every_ignored_argument_is_listed():
    entries = listed()
    assert {parameter for parameter in ignored() if not any(covers(entry, parameter) for entry in entries)} == set()


def test_every_listed_argument_is_ignored():
    assert {entry for entry in listed() if not any(covers(entry, parameter) for parameter in ignored())} == set()


@pytest.mark.parametrize("call", arguments.CALLS)
def test_call(call):
    assert_same(harness.encode(harness.attempt(arguments.observe, tf, call)), recording("arguments")[call])
