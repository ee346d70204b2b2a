"""Running a case or a rule on either engine, and putting the outcome in a form that JSON can hold."""

import importlib
import inspect
import itertools
import json
import re
import zlib
from pathlib import Path
from typing import NamedTuple

import numpy as np

FOLDER = Path(__file__).parent

#: How much of each operand's shape its placeholder declares.
DECLARED = {
    "shapes": lambda array: array.shape,
    "ranks": lambda array: [None] * array.ndim,
    "nothing": lambda array: None,
}


class Case(NamedTuple):
    expression: str
    operands: dict
    smooth: bool
    tolerance: float

    @property
    def id(self):
        parts = [f"{name}={x.dtype.name}{list(x.shape)}" for name, x in self.operands.items()]
        contents = json.dumps(encode(list(self.operands.values()))).encode()
        return " ".join([self.expression, *parts, f"#{zlib.crc32(contents):08x}"])


def case(expression, smooth=True, tolerance=2e-5, **operands):
    """A row. The operands are fed, so that nothing is folded away. `smooth=False` is for kinks, Inf and NaN."""
    return Case(expression, {name: np.asarray(value) for name, value in operands.items()}, smooth, tolerance)


def floats(*shape, seed=0, low=-2.0, high=2.0, dtype=np.float32):
    """Distinct values, well apart from each other and from 0, in a fixed shuffled order."""
    count = int(np.prod(shape))
    grid = low + (high - low) * (np.arange(count) + 0.3 + 0.07 * (seed % 5)) / max(count, 1)
    return np.random.RandomState(seed).permutation(grid).reshape(shape).astype(dtype)


def fractions(*shape, seed=0, dtype=np.float32):
    return floats(*shape, seed=seed, low=0.1, high=0.9, dtype=dtype)


def complexes(*shape, seed=0):
    return (floats(*shape, seed=seed) + 1j * fractions(*shape, seed=seed + 1)).astype(np.complex64)


def strings(values):
    return np.array(values, object)


def leaves(structure):
    return [x for item in structure for x in leaves(item)] if isinstance(structure, (list, tuple)) else [structure]


def build(tf, row, declared="shapes", operands=None):
    """The row's outputs in the default graph, and the feed that goes with them."""
    operands = row.operands if operands is None else operands
    inputs = {
        name: tf.placeholder(tf.as_dtype(x.dtype), DECLARED[declared](x), name.upper()) for name, x in operands.items()
    }
    outputs = leaves(eval(row.expression, dict(inputs, tf=tf, np=np)))
    return outputs, {inputs[name]: x for name, x in operands.items()}


def weighted_gradients(tf, outputs, values, inputs):
    """The gradients of the outputs, each weighted by a fixed pattern in the shape of its value."""
    pairs = [(y, np.asarray(value)) for y, value in zip(outputs, values) if y.dtype.is_floating or y.dtype.is_complex]
    if not pairs or not inputs:
        return []
    weights = [np.cos(1 + np.arange(value.size)).reshape(value.shape).astype(value.dtype) for _, value in pairs]
    found = tf.gradients([y for y, _ in pairs], list(inputs), weights)
    return [None if gradient is None else tf.convert_to_tensor(gradient) for gradient in found]


def observe_building(tf, row, declared):
    """The ops that the row adds and its static shapes, or the error."""
    with tf.Graph().as_default() as graph:
        try:
            outputs, feed = build(tf, row, declared)
        except Exception as error:
            return failure(error)
        ops = " ".join(f"{op.name}:{op.type}" for op in graph.get_operations()[len(feed) :])
        return {"ops": ops, "shapes": [y.shape.as_list() if y.shape else None for y in outputs]}


def observe_running(tf, row, declared):
    """The row's values and gradients, or the error."""
    with tf.Graph().as_default(), tf.Session() as session:
        try:
            outputs, feed = build(tf, row, declared)
            session.run(tf.global_variables_initializer())
            values = session.run(outputs, feed)
        except Exception as error:
            return failure(error)
        try:
            gradients = weighted_gradients(tf, outputs, values, list(feed))
            computed = iter(session.run([gradient for gradient in gradients if gradient is not None], feed))
            gradients = encode([None if gradient is None else next(computed) for gradient in gradients])
        except Exception as error:
            gradients = failure(error)
        return {"values": encode(values), "gradients": gradients}


def observe_rule(tf, rule):
    with tf.Graph().as_default():
        return encode(rule(tf))


def attempt(function, *arguments, **keywords):
    """For rules: the result of a call, or the class of its error."""
    try:
        return function(*arguments, **keywords)
    except Exception as error:
        return failure(error)


def failure(error):
    """The first class that the two engines have in common: a built-in one, or one of `tf.errors`."""
    kinds = type(error).__mro__
    is_public = (kind.__module__ == "builtins" or hasattr(error, "error_code") for kind in kinds)
    return {"error": next(kind.__name__ for kind, public in zip(kinds, is_public) if public)}


def encode(value):
    """Plain data, with arrays, bytes and the types of containers spelled out."""
    if isinstance(value, bytes):
        return {"bytes": value.decode("latin-1")}
    if isinstance(value, (np.ndarray, np.generic)):
        flat = value.ravel()
        if value.dtype.kind in "fc":
            items = [
                float(str(x)) for x in (np.stack([flat.real, flat.imag], -1) if flat.dtype.kind == "c" else flat).flat
            ]
        else:
            items = encode(flat.tolist())
        return {
            "dtype": value.dtype.name,
            "shape": list(value.shape) if isinstance(value, np.ndarray) else None,
            "items": items,
        }
    if isinstance(value, dict):
        items = {str(key): encode(item) for key, item in value.items()}
        return items if type(value) is dict else {type(value).__name__: items}
    if isinstance(value, (list, tuple)):
        items = [encode(item) for item in value]
        return items if type(value) is list else {type(value).__name__: items}
    return value


def tables(kind):
    """The names of the modules of `ops` or of `rules`."""
    return sorted(path.stem for path in FOLDER.glob(f"{kind}_*.py"))


def cases_of(table):
    return importlib.import_module(f"reference.{table}").CASES


def rules_of(table):
    module = importlib.import_module(f"reference.{table}")
    functions = inspect.getmembers(module, inspect.isfunction)
    homes = module.__name__, getattr(module, "ALSO_RUNS", module).__name__
    functions += inspect.getmembers(getattr(module, "ALSO_RUNS", None), inspect.isfunction)
    return {name: rule for name, rule in functions if rule.__module__ in homes and not name.startswith("_")}


def recording_path(table):
    return FOLDER / "recorded" / f"{table}.json"


def parameter_names(signature):
    """From the text that `describe_signature` gives, the names before any star."""
    names = [part.partition("=")[0] for part in re.split(r", (?![^(\[]*[)\]])", signature) if part]
    return list(itertools.takewhile(str.isidentifier, names))


def describe_signature(function):
    """A signature as text, without annotations, `self`, or what differs between two runs."""
    parameters = [item for item in inspect.signature(function).parameters.values() if item.name not in ("self", "cls")]
    parts = []
    for item in parameters:
        stars = {item.VAR_POSITIONAL: "*", item.VAR_KEYWORD: "**"}.get(item.kind, "")
        default = repr(item.default).split(" at 0x")[0]
        parts.append(stars or item.name + ("" if item.default is item.empty else f"={default}"))
    return ", ".join(parts)
