"""`Print` and `print`: showing tensors during a run."""

from __future__ import annotations

import itertools
import pprint
import sys
from collections.abc import Sequence
from typing import Any

import numpy as np

from rtensor._engine.core import attr, dtypes, nest
from rtensor._engine.core.context import executing_eagerly
from rtensor._engine.core.conversion import is_tensor_like
from rtensor._engine.core.opdef import Input, OpDef, register
from rtensor._engine.core.static import Array
from rtensor._engine.core.tensor import Tensor
from rtensor._engine.ops.build import apply, create
from rtensor._engine.ops.display import edge_entries, first_entries
from rtensor._engine.ops.shape_rules import first_shape, no_outputs, scalar_shape

_FILE = "file://"


def _show(xp: Any, calls: Array, x: Array, *data: Array, message: str, first_n: int, summarize: int) -> list[Array]:
    if first_n < 0 or calls < first_n:
        sys.stderr.write(message + "".join(first_entries(item, summarize) for item in data) + "\n")
    return [np.asarray(calls + 1), x]


register(OpDef(
    "Print", ("input", Input("data", "U", is_list=True, is_mixed=True)), first_shape, _show,
    attrs={"message": attr.string(""), "first_n": attr.int(-1), "summarize": attr.int(3)}, has_effects=True,
    self_checking=True, initial_state=lambda **attrs: np.zeros((), np.uint64),
    gradient=lambda op, upstream: (upstream, *[None] * len(op.inputs[1:])), constant_in=("data",),
    takes_sparse_gradient=True,
))  # fmt: skip


def Print(
    input_: Any,
    data: Sequence[Any],
    message: str | None = None,
    first_n: int | None = None,
    summarize: int | None = None,
    name: str | None = None,
) -> Tensor:
    """`input_`. The first `first_n` times that it is computed, `message` and `data` go to the standard error."""
    first_n, summarize = -1 if first_n is None else int(first_n), 3 if summarize is None else int(summarize)
    return apply("Print", input_, data, name=name, U=(), message=message or "", first_n=first_n, summarize=summarize)


def _format(xp: Any, *inputs: Array, template: str, placeholder: str, summarize: int) -> bytes:
    texts = [edge_entries(np.asarray(x), summarize) for x in inputs]
    return "".join(map(str.__add__, template.split(placeholder), [*texts, ""])).encode()


def _write(xp: Any, text: Array, output_stream: str, end: str) -> list[Array]:
    line = text.item().decode(errors="replace") + end
    if output_stream.startswith(_FILE):
        with open(output_stream.removeprefix(_FILE), "a", encoding="utf-8") as file:
            file.write(line)
    else:
        stream = sys.stdout if output_stream == "stdout" else sys.stderr
        stream.write(line)
        stream.flush()
    return []


register(OpDef(
    "StringFormat", (Input("inputs", is_list=True, is_mixed=True),), scalar_shape, _format, outputs=(dtypes.string,),
    attrs={"template": attr.string("%s"), "placeholder": attr.string("%s"), "summarize": attr.int(3)},
    self_checking=True,
))  # fmt: skip
register(OpDef(
    "PrintV2", (Input("input", dtypes.string),), no_outputs, _write, outputs=(),
    attrs={"output_stream": attr.string("stderr"), "end": attr.string("\n")}, has_effects=True, self_checking=True,
))  # fmt: skip


class _Gap(str):
    """Stands for a tensor in a structure, and prints without quotes."""

    __repr__ = str.__str__


def print(*inputs: Any, **kwargs: Any) -> Any:
    """An op that prints tensors, other values and structures of both.

    The keywords are `sep`, `end`, `name`, `summarize` (the entries at each end of an axis, or -1 for all) and
    `output_stream` (`sys.stderr`, `sys.stdout`, or `"file://"` and the path of a file to append to).
    """
    stream, name = _stream_name(kwargs.pop("output_stream", sys.stderr)), kwargs.pop("name", None)
    sep, end, summarize = kwargs.pop("sep", " "), kwargs.pop("end", "\n"), kwargs.pop("summarize", None)
    if kwargs:
        raise ValueError(f"Unrecognized keyword arguments for tf.print: {kwargs}")
    tensors = [x for x in nest.ANY_KEYS.flatten(inputs) if is_tensor_like(x)]
    if len(inputs) == 1 and isinstance(lone := inputs[0], Tensor) and (lone.dtype, lone._dims) == (dtypes.string, ()):
        return _printed(lone, name, stream, end)
    taken = repr(inputs) + sep
    mark = next(text for count in itertools.count() if (text := f"<{'%' * count}>") not in taken)
    numbers = {x: f"{mark}{number}{mark}" for number, x in enumerate(tensors)}
    marked = nest.ANY_KEYS.map(lambda x: _Gap(numbers[x]) if is_tensor_like(x) else x, inputs)
    pieces = sep.join(x if isinstance(x, str) else pprint.pformat(x) for x in marked).split(mark)
    shown = [tensors[int(number)] for number in pieces[1::2]]  # a dictionary prints in the order of its keys
    settings: dict[str, Any] = {
        "template": mark.join(pieces[::2]),
        "placeholder": mark,
        "summarize": int(summarize or 3),
    }
    return _printed(apply("StringFormat", shown, T=(), **settings), name, stream, end)


def string_format(
    template: str, inputs: Any, placeholder: str = "{}", summarize: int = 3, name: str | None = None
) -> Tensor:
    """The template, with each placeholder replaced by a tensor as `tf.print` shows it."""
    tensors = [inputs] if is_tensor_like(inputs) else list(inputs)
    if (count := template.count(placeholder)) != len(tensors):
        raise ValueError(f"The template has {count} placeholders, but there are {len(tensors)} tensors.")
    settings: dict[str, Any] = {"template": template, "placeholder": placeholder, "summarize": int(summarize)}
    return apply("StringFormat", tensors, name=name, T=(), **settings)


def _printed(text: Tensor, name: str | None, stream: str, end: str) -> Any:
    op = create("PrintV2", text, name=name, output_stream=stream, end=end)
    return None if executing_eagerly() else op


def _stream_name(stream: Any) -> str:
    if stream is sys.stdout or stream is sys.stderr:
        return "stderr" if stream is sys.stderr else "stdout"
    if not (isinstance(stream, str) and stream.startswith(_FILE)):
        raise ValueError(f"output_stream must be sys.stdout, sys.stderr or '{_FILE}' and a path, not {stream!r}.")
    return stream
