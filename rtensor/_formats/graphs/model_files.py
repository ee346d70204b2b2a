"""Files that hold one GraphDef, MetaGraphDef or SavedModel, in binary or as text."""

from __future__ import annotations

import os
import re
from contextlib import suppress
from typing import Any

from google.protobuf.message import DecodeError

from rtensor._engine.core.errors import DataLossError, allocating
from rtensor._formats import durable
from rtensor._formats.graphs import other_formats
from rtensor._formats.protos.messages import GraphDef
from rtensor._formats.protos.model_messages import MetaGraphDef, SavedModel
from rtensor._formats.protos.schema import SIZE_LIMIT
from rtensor._formats.protos.text import from_text, to_text
from rtensor._formats.records.framing import read_up_to

KINDS = (GraphDef, MetaGraphDef, SavedModel)

#: The text form escapes these bytes, and the binary form of any node has some.
_BINARY = re.compile(rb"[\x00-\x08\x0e-\x19]")
#: Text with one of these is TensorFlow 2's. It has fields that nothing here reads, which the binary form skips too.
_LATER_FIELD = re.compile(
    r"^ *(experimental_type|experimental_full_type|object_graph_def|debug_info|handle_data|function_aliases"
    r"|resource_arg_unique_id|is_distributed_communication)\b",
    re.MULTILINE,
)


def write(path: str, message: Any, as_text: bool) -> None:
    """Replace the file in one step, and make its folder if need be."""
    contents = to_text(message).encode() if as_text else message.SerializeToString(deterministic=True)
    with durable.op_errors(f"write {path}"):
        os.makedirs(os.path.dirname(path) or os.curdir, exist_ok=True)
    durable.write(path, contents)


@allocating
def read(path: str, *kinds: Any) -> Any:
    """The message in a file, which must be of one of these kinds."""
    contents = b""
    try:
        with durable.op_errors(f"read {path}"):
            contents = contents_of(path)
        message = (_from_binary if _BINARY.search(contents) else _from_text)(contents)
    except ValueError as error:
        other = other_formats.identify(contents)
        raise _unreadable(path, kinds, f"it is {other}" if other else str(error)) from None
    if not isinstance(message, kinds):
        raise _unreadable(path, kinds, f"it holds a {message.DESCRIPTOR.name}")
    return message


def contents_of(path: str | os.PathLike[str]) -> bytes:
    """The bytes of a file that holds one message."""
    with open(path, "rb") as file:
        if os.fstat(file.fileno()).st_size > SIZE_LIMIT:
            raise ValueError("it is over the limit of 2 GiB")
        return read_up_to(file, SIZE_LIMIT)


def _unreadable(path: str, kinds: tuple[Any, ...], reason: str) -> DataLossError:
    wanted = " or ".join(kind.DESCRIPTOR.name for kind in kinds)
    return DataLossError(None, None, f"Cannot read {path} as a {wanted}: {reason.rstrip('.')}.")


def graphs_in(message: Any) -> list[Any]:
    """The GraphDefs in a message of any of the `KINDS`."""
    if isinstance(message, SavedModel):
        return [meta_graph.graph_def for meta_graph in message.meta_graphs]
    return [message.graph_def if isinstance(message, MetaGraphDef) else message]


def _from_binary(contents: bytes) -> Any:
    """The binary form does not name its kind, but no message makes a graph of named ops when read as another."""
    for kind in KINDS:
        with suppress(DecodeError):
            message = kind.FromString(contents)
            graphs = graphs_in(message)
            if graphs and all(map(_is_plausible, graphs)):
                return message
    raise ValueError("it is cut short, damaged, or another kind of file. A model as text must be in UTF-8")


def _is_plausible(graph: Any) -> bool:
    if not graph.node:
        return bool(graph.versions.producer)
    return all(node.name and node.op.isidentifier() for node in graph.node)


def _from_text(contents: bytes) -> Any:
    text = contents.decode("utf-8-sig")
    first = re.search(r"(?:^|[\r\n])[ \t]*(\w+)", text)
    kind = next((kind for kind in KINDS if first and first[1] in kind.DESCRIPTOR.fields_by_name), None)
    if kind is None:
        raise ValueError(f"no model starts with {text.strip()[:40]!r}" if text.strip() else "it is empty")
    return from_text(text, kind, skips_unknown=bool(_LATER_FIELD.search(text)))
