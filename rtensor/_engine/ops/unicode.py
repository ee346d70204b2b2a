"""The ops between encoded strings and their code points."""

from __future__ import annotations

import codecs
import itertools
from typing import Any

import numpy as np

from rtensor._engine.core import attr, dtypes
from rtensor._engine.core.dims import Dims
from rtensor._engine.core.dtypes import DType, int32, int64, string
from rtensor._engine.core.errors import Refusal
from rtensor._engine.core.opdef import Input, OpDef, OtherName, indices, register
from rtensor._engine.core.static import Array, Static
from rtensor._engine.core.tensor import Tensor
from rtensor._engine.core.values import one_of
from rtensor._engine.ops.build import apply
from rtensor._engine.ops.shape_rules import with_rank
from rtensor._engine.ops.strings import quoted, register_mapping

ENCODINGS, POLICIES = ("UTF-8", "UTF-16-BE", "UTF-32-BE"), ("ignore", "replace", "strict")
#: The marks of byte order. Without one, these encodings are big-endian.
_MARKS = {"utf-16": (codecs.BOM_UTF16_BE, codecs.BOM_UTF16_LE), "utf-32": (codecs.BOM_UTF32_BE, codecs.BOM_UTF32_LE)}


def _characters(text: bytes, encoding: str) -> list[tuple[int, int]]:
    """The offset and the code point of each character. A malformed sequence has -1 for its code point."""
    try:
        name = codecs.lookup(encoding).name
    except LookupError:
        raise Refusal(f"does not know the encoding {encoding!r}") from None
    is_unmarked = name in _MARKS and not text.startswith(_MARKS[name])
    decoder = codecs.getincrementaldecoder(f"{name}-be" if is_unmarked else name)()
    found, start, end = list[tuple[int, int]](), 0, 0
    while end < len(text):
        end += 1
        try:
            characters = decoder.decode(text[end - 1 : end], final=end == len(text))
        except UnicodeDecodeError as error:
            found.append((start, -1))
            start = end = end - len(error.object) + error.end
            decoder.setstate((b"", decoder.getstate()[1]))
        else:
            found += [(start, ord(character)) for character in characters]
            start = end if characters else start
    return found


def _decoded(
    text: bytes, input_encoding: str, errors: str, replacement_char: int, replace_control_characters: bool
) -> list[tuple[int, int]]:
    characters, lowest = _characters(text, input_encoding), 0x20 if replace_control_characters else 0
    if errors == "strict" and any(code < 0 for _, code in characters):
        raise Refusal(f"was given {quoted(text)}, which is not valid {input_encoding}")
    kept = [(offset, code) for offset, code in characters if code >= lowest or errors != "ignore"]
    return [(offset, replacement_char if code < lowest else code) for offset, code in kept]


def _encoded(codes: list[int], output_encoding: str, errors: str, replacement_char: int) -> bytes:
    def valid(code: int) -> str:
        if 0 <= code < 0xD800 or 0xE000 <= code <= 0x10FFFF:
            return chr(code)
        if errors == "strict":
            raise Refusal(f"was given {code}, which is the code point of no character")
        return chr(replacement_char) * (errors == "replace")

    return "".join(map(valid, codes)).encode(output_encoding)


def _transcode(text: bytes, output_encoding: str, **attrs: Any) -> bytes:
    codes = [code for _, code in _decoded(text, **attrs)]
    return _encoded(codes, output_encoding, attrs["errors"], attrs["replacement_char"])


def _decode(xp: Any, texts: Array, Tsplits: DType, **attrs: Any) -> list[Array]:
    rows = [_decoded(text, **attrs) for text in texts.flat]
    offsets, codes = np.array([pair for row in rows for pair in row], np.int64).reshape(-1, 2).T
    return [np.cumsum([0, *map(len, rows)]).astype(Tsplits._numpy), codes.astype(np.int32), offsets.copy()]


def _decoded_shapes(texts: Static, **attrs: Any) -> list[Dims]:
    size = None if texts.dims is None or None in texts.dims else int(np.prod(texts.dims)) + 1  # type: ignore[arg-type]
    return [(size,), (None,), (None,)]


def _encoded_shape(codes: Static, splits: Static, **attrs: Any) -> Dims:
    with_rank(codes, 1, "input_values")
    [size] = with_rank(splits, 1, "input_splits")
    return (size and size - 1,)


def _encode(xp: Any, codes: Array, splits: Array, **attrs: Any) -> Array:
    return np.array([_encoded(codes[a:b].tolist(), **attrs) for a, b in itertools.pairwise(splits)], object)


_OUTPUT = attr.string.among(ENCODINGS)
_ERRORS, _REPLACEMENT = attr.string.among(POLICIES)("replace"), attr.int.among(range(0x110000))(0xFFFD)
_READING = {"errors": _ERRORS, "replacement_char": _REPLACEMENT, "replace_control_characters": attr.bool(False)}
register_mapping(
    "UnicodeTranscode", _transcode, string, "input", input_encoding=attr.string, output_encoding=_OUTPUT, **_READING
)
register(OpDef(
    "UnicodeDecodeWithOffsets", (Input("input", string),), _decoded_shapes, _decode, ("Tsplits", int32, int64),
    attrs={"input_encoding": attr.string, **_READING, "Tsplits": attr.index_type(dtypes.int64)},
    output_names=("row_splits", "char_values", "char_to_byte_starts"), allocates=True,
    other_names=(OtherName("UnicodeDecode", output_names=("row_splits", "char_values")),),
))  # fmt: skip
register(OpDef(
    "UnicodeEncode", (Input("input_values", int32), indices("input_splits", "Tsplits")), _encoded_shape, _encode,
    (string,), attrs={"errors": _ERRORS, "output_encoding": _OUTPUT, "replacement_char": _REPLACEMENT}, allocates=True,
))  # fmt: skip


def error_attrs(errors: str, replacement_char: int) -> dict[str, Any]:
    if not 0 <= replacement_char <= 0x10FFFF:
        raise ValueError(f"replacement_char must be a code point, not {replacement_char}.")
    return {"errors": one_of("errors", errors, *POLICIES), "replacement_char": replacement_char}


def unicode_transcode(
    input: Any,
    input_encoding: str,
    output_encoding: str,
    errors: str = "replace",
    replacement_char: int = 65533,
    replace_control_characters: bool = False,
    name: str | None = None,
) -> Tensor:
    """Each string in another encoding."""
    return apply(
        "UnicodeTranscode", input, name=name, input_encoding=input_encoding,
        output_encoding=one_of("output_encoding", output_encoding, *ENCODINGS),
        replace_control_characters=replace_control_characters, **error_attrs(errors, replacement_char),
    )  # fmt: skip
