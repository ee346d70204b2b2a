"""Each name that rtensor lists for an internal module is in that module of TensorFlow 1.15, and is called alike."""

import inspect
import re

import pytest

from reference.harness import describe_signature, parameter_names
from rtensor._dropin.finder import _FINDER
from rtensor._dropin.internal_modules import MODULES
from rtensor._engine.core.defaults import switches
from support.recordings import recording

#: These take by position what TensorFlow's do, under the names that the public function gives its parameters.
OTHER_KEYWORDS = re.compile(
    r"as_shape|avg_pool2d|constant_value|decode_raw|device|ensure_shape|index_(to_string_)?table_from_tensor"
    r"|is_sequence|is_variable_initialized|smart_cond|string_to_number"
)


def agrees(name, item, recorded):
    if inspect.ismodule(item) or recorded in (None, "module"):
        return inspect.ismodule(item) == (recorded == "module")
    pairs = zip(parameter_names(describe_signature(item)), recorded.strip("()").split(), strict=False)
    return all(ours == theirs for ours, theirs in pairs) or bool(OTHER_KEYWORDS.fullmatch(name))


@pytest.mark.parametrize("path", [path for path, names in MODULES.items() if isinstance(names, str)])
def test_the_names_are_tensorflows(path, monkeypatch):
    monkeypatch.setattr(switches, "eager", False)  # or loading `compat.v2` would turn eager mode on for later tests
    assert path in recording("internals"), "Run: TF1_PYTHON -m reference.record internals"
    recorded = recording("internals")[path]
    module = _FINDER.create_module(_FINDER.find_spec(f"tensorflow.{path}", None))
    assert set(dir(module)) - recorded.keys() == set()
    assert [name for name in dir(module) if not agrees(name, getattr(module, name), recorded[name])] == []
