"""Messages in the text format, to the character as TensorFlow 1.15 prints them.

Today's protobuf differs in two ways: it shortens floats, and it leaves text outside ASCII unescaped.
"""

from collections.abc import Iterator
from typing import Any

from google.protobuf import text_encoding
from google.protobuf.message import Message


def to_text(message: Any) -> str:
    return "".join(_lines(message, ""))


def _lines(message: Any, indent: str) -> Iterator[str]:
    for field, value in message.ListFields():
        for item in _items(field, value):
            if field.message_type:
                yield f"{indent}{field.name} {{\n"
                yield from _lines(item, indent + "  ")
                yield f"{indent}}}\n"
            else:
                yield f"{indent}{field.name}: {_scalar(field, item)}\n"


def _items(field: Any, value: Any) -> Any:
    if field.message_type and field.message_type.GetOptions().map_entry:
        return [value.GetEntryClass()(key=key, value=value[key]) for key in sorted(value)]
    return [value] if isinstance(value, Message | str | bytes | int | float) else value


def _scalar(field: Any, value: Any) -> str:
    if field.enum_type and value in field.enum_type.values_by_number:
        return str(field.enum_type.values_by_number[value].name)
    if isinstance(value, str | bytes):
        return f'"{text_encoding.CEscape(value, as_utf8=False)}"'
    return repr(value).lower()
