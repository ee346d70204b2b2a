"""Declares protocol buffer messages from the names and numbers of their fields.

A field is a line in the notation of a .proto file, and the nesting is Python's:

    Shape = declare(
        message(
            "Shape",
            message("Dim", "int64 size = 1"),
            "repeated Dim dim = 2",
            oneof("label", "string name = 3", "int32 code = 4"),
            "map<string, Dim> extras = 5",
        )
    ).Shape

The pool of descriptors is private, so TensorFlow's, TensorBoard's and Caffe's own classes can share the process.
"""

import re
import threading
from collections.abc import Callable
from types import SimpleNamespace
from typing import Any, Literal

from google.protobuf import descriptor_pb2, descriptor_pool, message_factory
from google.protobuf.internal.enum_type_wrapper import EnumTypeWrapper
from google.protobuf.message import Message

from rtensor._engine.core.locks import held_during_fork
from rtensor._formats.protos.text import to_text

#: No serialized message is larger.
SIZE_LIMIT = 2**31 - 1

#: Adds itself to the descriptor of the file or message that holds it.
Part = Callable[[Any], None]

_Field = descriptor_pb2.FieldDescriptorProto
_SCALAR_TYPES = {name.removeprefix("TYPE_").lower(): number for name, number in _Field.Type.items()}
_FIELD = re.compile(
    r"(?:(?P<label>optional|required|repeated) )?(?:map<(?P<key>\w+), (?P<value>[\w.]+)>|(?P<type>[\w.]+)) "
    r'(?P<name>\w+) = (?P<number>\d+)(?: \[(?:default = "?(?P<default>.*?)"?|packed = (?P<packed>true))\])?'
)

_pool = descriptor_pool.DescriptorPool()
_files: list[str] = []
_lock = held_during_fork(threading.RLock())  # threads may import two modules of messages at once
_classes: list[type] = []  # held, or protobuf could collect a class and make it again without our methods


def declare(*parts: Part, package: str = "tensorflow", syntax: Literal["proto2", "proto3"] = "proto3") -> Any:
    """The classes of these messages and enums, as attributes.

    They may refer to each other in any order, and to those of any earlier declaration.
    """
    with _lock:
        name = f"{package}/{len(_files)}.proto"
        file = descriptor_pb2.FileDescriptorProto(name=name, package=package, syntax=syntax, dependency=_files)
        for part in parts:
            part(file)
        descriptor = _pool.AddSerializedFile(file.SerializeToString())
        _files.append(name)
        return SimpleNamespace(
            **{name: _message_class(kind) for name, kind in descriptor.message_types_by_name.items()},
            **{name: EnumTypeWrapper(kind) for name, kind in descriptor.enum_types_by_name.items()},
        )


def _message_class(descriptor: Any) -> Any:
    for nested in descriptor.nested_types:
        _message_class(nested)
    kind = message_factory.GetMessageClass(descriptor)
    kind.__str__ = kind.__repr__ = to_text
    _classes.append(kind)
    return kind


def is_message(value: Any, *names: str) -> bool:
    """Whether `value` is a message with one of these names. Its class may be another library's."""
    return isinstance(value, Message) and value.DESCRIPTOR.name in names


def as_own(value: Any, kind: Any) -> Any:
    """A message as one of our class `kind`, if it is another library's."""
    if not is_message(value, kind.DESCRIPTOR.name):
        raise TypeError(f"Expected a {kind.DESCRIPTOR.name}, not a {type(value).__name__}.")
    return value if isinstance(value, kind) else kind.FromString(value.SerializeToString())


def message(name: str, *members: str | Part) -> Part:
    """A message with these fields, oneofs, and nested messages and enums."""

    def add(parent: Any) -> None:
        siblings = parent.nested_type if isinstance(parent, descriptor_pb2.DescriptorProto) else parent.message_type
        descriptor = siblings.add(name=name)
        for member in members:
            if isinstance(member, str):
                _add_field(descriptor, member)
            else:
                member(descriptor)

    return add


def enum(name: str, /, **numbers: int) -> Part:
    """An enum, whose first value is its default."""

    def add(parent: Any) -> None:
        parent.enum_type.add(name=name, value=[{"name": key, "number": number} for key, number in numbers.items()])

    return add


def oneof(name: str, *fields: str) -> Part:
    """Fields of which at most one is set."""

    def add(parent: Any) -> None:
        for field in fields:
            _add_field(parent, field).oneof_index = len(parent.oneof_decl)
        parent.oneof_decl.add(name=name)

    return add


def _add_field(parent: Any, line: str) -> Any:
    match = _FIELD.fullmatch(line)
    if match is None:
        raise ValueError(f"Cannot read {line!r}, a field of {parent.name}. Expected the form 'repeated int32 dim = 1'.")
    label, kind = match["label"] or "optional", match["type"]
    if match["key"]:  # a map is a repeated message of a key and a value
        label, kind = "repeated", match["name"].title().replace("_", "") + "Entry"
        message(kind, f"{match['key']} key = 1", f"{match['value']} value = 2")(parent)
        parent.nested_type[-1].options.map_entry = True
    return parent.field.add(
        name=match["name"],
        number=int(match["number"]),
        label=f"LABEL_{label.upper()}",
        default_value=match["default"],
        options={"packed": True} if match["packed"] else None,
        **({"type": _SCALAR_TYPES[kind]} if kind in _SCALAR_TYPES else {"type_name": kind}),
    )
