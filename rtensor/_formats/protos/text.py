"""Messages in the text format."""

import warnings
from collections.abc import Iterator
from typing import Any

from google.protobuf import text_encoding, text_format
from google.protobuf.message import Message


def from_text(text: str, kind: Any, is_strict: bool = False, skips_unknown: bool = False) -> Any:
    """A message of this kind, or a `ValueError` that starts with the line. If `is_strict`, no field is set twice."""
    parse = text_format.Parse if is_strict else text_format.Merge
    lines = text.replace("\r\n", "\n").replace("\r", "\n")
    try:
        with warnings.catch_warnings(action="ignore", category=DeprecationWarning):  # a lone backslash stays one
            return parse(lines, kind(), descriptor_pool=kind.DESCRIPTOR.file.pool, allow_unknown_field=skips_unknown)
    except text_format.ParseError as error:
        complaint = str(error).partition(" : ")[2] or str(error)
        raise ValueError(f"line {error.GetLine() or 'last'}: {complaint[:300]}") from None
    except RecursionError:
        raise ValueError("its braces are nested too deeply") from None


def to_text(message: Any) -> str:
    """To the character as TensorFlow 1.15 prints it. Today's protobuf shortens floats, and escapes less."""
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
