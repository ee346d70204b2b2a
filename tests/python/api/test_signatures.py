"""Each public name is one of TensorFlow 1.15's, takes the same arguments, and as a class has the same members."""

import functools
import inspect
import re

import pytest

from reference.harness import describe_signature
from support.paths import ROOT
from support.public_names import public_items, public_methods
from support.recordings import recording

RECORDED = recording("signatures")
PAGE = (ROOT / "docs" / "arguments.md").read_text()
#: `test_raw_ops.py` checks those of `raw_ops`.
OUR_OWN = re.compile(r"explain|float|use_as_tensorflow|(caffe|distributed|raw_ops)\..*|.*mnist\.Datasets")
#: Keras 2 has these, and so has TensorFlow under `tensorflow.python`, where `test_internal_modules.py` checks them.
FURTHER_KERAS = re.compile(r"(contrib\.|compat\.v2\.)?keras\.backend\.\w+")
KNOWN = {id(item) for path, item in public_items().items() if path in RECORDED}
#: Without the further names under which rtensor offers one of TensorFlow's.
ITEMS = {
    path: item
    for path, item in public_items().items()
    if path in RECORDED or not (id(item) in KNOWN or OUR_OWN.fullmatch(path) or FURTHER_KERAS.fullmatch(path))
}
#: What is recorded for a method that TensorFlow lacks, or whose arguments one of its decorators hides.
HIDDEN = (None, "*, **", "instance, input_shape")
#: Where rtensor's arguments are not TensorFlow's, and why.
DIFFERENT = {
    r".*nest\.is_sequence": "it is written in C, and takes no keyword",
    r"(.*\.)?(DType|Operation|Dataset)\.__init__": "programs get these from the library, and do not construct them",
    r"(compat\.v2|contrib\.eager)\.Variable\..*": "there is one class of variables, with the arguments of tf.Variable",
    r"compat\.v2\.random_\w+_initializer": "a function stands for the class",
    r"(app\.)?flags\.[A-Z]\w+(\..*)?": "they are absl's, whichever version is installed",
    r".*\.read_data_sets": "no address is a default",
    r".*\.(LSTMBlock|CudnnCompatible\w+)Cell\.build": "the library calls it",
    r".*keras\.metrics\.\w+\.__call__": "it takes what `update_state` does, where the record shows a layer's arguments",
    r".*\.(Model\.__init__|(Model|Sequential)\.compute_mask)": "a model also takes tensors, and needs no mask",
    r".*\.ImageDataGenerator\.__init__": "it takes `interpolation_order` too, as Keras-Preprocessing's does",
    r".*\.make_batched_features_dataset": "the default of `reader` is a class, which shows where it is defined",
    r".*\.load_weights": "it takes `skip_mismatch` and `reshape` too, as that of Keras 2 does",
    r".*TrainingHelper\..*": "all helpers take the same arguments, by keyword",
    r".*\.(EagerVariableStore\.__init__|Network\.add_variable)": "they take those of their base classes",
}


def parameters_of(signature):
    """Each name and default. That of an object or a function shows where it is defined, which is no promise."""
    plain = re.sub(r"<[\w.]+\.(\w+ object)|<(function \w+)(\.<locals>\.\w+)?", r"<\1\2", signature)
    return [part.partition("=")[::2] for part in re.split(r", (?![^(\[]*[)\]])", plain) if part]


def extends(found, expected):
    """Whether every call that suits `expected` suits `found`, in which a default of `None` may stand for any."""
    named = [pair for pair in expected if pair[0] != "**"]
    pairs = zip(found, named, strict=False)
    return len(found) >= len(named) and all(
        name == wanted and (default.lower() == theirs.lower() or "None" in (default, theirs) or not theirs)
        for (name, default), (wanted, theirs) in pairs
    )


def agree(path, function, expected):
    """Outside the main namespaces, one function may serve under several names, and so take more than each does."""
    if any(re.fullmatch(pattern, path) for pattern in DIFFERENT):
        return True
    found, expected = parameters_of(describe_signature(function)), parameters_of(expected)
    return found == expected or (path.startswith(("compat.v2.", "contrib.")) and extends(found, expected))


def disagreements(path):
    """TensorFlow's signature for each function or method at this path whose own is another."""
    item, expected = ITEMS[path], RECORDED[path]
    if not inspect.isclass(item):
        return {} if (agree(path, item, expected) if callable(item) else expected is None) else {path: expected}
    methods = {name: method for name, method in public_methods(item).items() if expected.get(name) not in HIDDEN}
    return {
        f"{path}.{name}": expected[name]
        for name in methods
        if not agree(f"{path}.{name}", methods[name], expected[name])
    }


def test_every_name_is_one_of_tensorflows():
    assert ITEMS.keys() - RECORDED.keys() == set(), "For a new module, extend NAMESPACES in reference/record.py."


@pytest.mark.parametrize("namespace", sorted({path.rpartition(".")[0] for path in ITEMS}))
def test_signatures(namespace):
    paths = [path for path in ITEMS if path in RECORDED and path.rpartition(".")[0] == namespace]
    assert [found for path in paths if (found := disagreements(path))] == []


@functools.cache
def attributes_set_by(kind):
    is_ours = str(kind.__module__).startswith("rtensor.") and not hasattr(kind, "DESCRIPTOR")
    try:
        return set(re.findall(r"\bself\.(\w+)(?![\w(])", inspect.getsource(kind))) if is_ours else set()
    except OSError:  # it was made by a call, and has no source
        return set()


def lacking(path):
    """The members of TensorFlow's class that ours does not have, either on the class or on its instances."""
    kind = ITEMS[path]
    present = {name for name in RECORDED[path] if hasattr(kind, name)}.union(*map(attributes_set_by, kind.__mro__))
    return RECORDED[path].keys() - present - getattr(kind, "__annotations__", {}).keys()


def listed_as_missing():
    """The members that the manual lists, by the class that has them in TensorFlow."""
    rows = re.findall(r"^\| `(.+?)` \| (.+) \|$", PAGE.partition("## Missing members")[2], re.MULTILINE)
    return {path: set(re.findall(r"`(.+?)`", members)) for path, members in rows}


def test_the_manual_lists_exactly_the_missing_members():
    listed = listed_as_missing()
    classes = [path for path, item in ITEMS.items() if inspect.isclass(item) and RECORDED.get(path)]

    def unlisted(path):
        inherited = [members for base, members in listed.items() if issubclass(ITEMS[path], ITEMS[base])]
        return lacking(path).difference(*inherited)

    assert {path: members for path in classes if (members := unlisted(path))} == {}
    assert {path: members - lacking(path) for path, members in listed.items()} == {path: set() for path in listed}
