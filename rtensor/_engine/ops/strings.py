"""Ops on each string of a tensor. Strings are `bytes` in arrays of objects."""

from __future__ import annotations

import base64
import binascii
from collections.abc import Callable
from typing import Any

import numpy as np

from rtensor._engine.core import attr, dtypes
from rtensor._engine.core.attr import Attr
from rtensor._engine.core.dims import Dims
from rtensor._engine.core.dtypes import DType, as_dtype, string
from rtensor._engine.core.errors import Refusal
from rtensor._engine.core.opdef import Input, OpDef, register
from rtensor._engine.core.static import Array, Static
from rtensor._engine.core.tensor import Tensor
from rtensor._engine.core.values import one_of
from rtensor._engine.ops import _regex, batch_rules
from rtensor._engine.ops._farmhash import fingerprint
from rtensor._engine.ops._hashes import murmur, siphash
from rtensor._engine.ops.build import apply, either
from rtensor._engine.ops.shape_rules import broadcast_shape, first_shape, with_rank, with_rank_from

#: What text can be parsed as.
NUMBERS = frozenset({dtypes.int32, dtypes.int64, dtypes.float32, dtypes.float64})

_UNIT, _POSITIVE = attr.string("BYTE").among(("BYTE", "UTF8_CHAR")), attr.int.among(range(1, 2**63))
_TEXT = Input("input", string)


def quoted(text: bytes) -> str:
    """The start of a string, for a message."""
    return repr(text[:80].decode(errors="replace")) + "..." * (len(text) > 80)


def number_from(text: bytes, kind: type[Any]) -> Any:
    """The NumPy scalar that `text` spells, or `None`."""
    try:
        return None if b"_" in text else kind(float(text) if issubclass(kind, np.floating) else int(text))
    except (OverflowError, ValueError):
        return None


def each(function: Callable[..., Any], *arrays: Array, dtype: Any = object) -> Array:
    together = np.broadcast(*arrays)
    return np.array([function(*items) for items in together], dtype).reshape(together.shape)


def register_mapping(
    op_type: str, function: Callable[..., Any], output: str | DType = string, reads: str = "input", **attrs: Attr
) -> None:
    """Register an op that applies `function(text, **attrs)` to each string."""

    def kernel(xp: Any, texts: Array, **settings: Any) -> Array:
        dtype = settings[output] if isinstance(output, str) else output
        return np.array([function(text, **settings) for text in texts.flat], dtype._numpy).reshape(texts.shape)

    inputs = (Input(reads, string),)
    register(OpDef(
        op_type, inputs, first_shape, kernel, (output,), attrs=attrs, allocates=True, self_checking=True,
        batch=batch_rules.ELEMENTWISE,
    ))  # fmt: skip


def _to_number(text: bytes, out_type: DType) -> Any:
    if (number := number_from(text, out_type._numpy.type)) is None:
        raise Refusal(f"could not convert the string {quoted(text)} to {out_type.name}")
    return number


def _from_base64(text: bytes) -> bytes:
    try:
        return base64.b64decode(text + b"=" * (-len(text) % 4), b"-_", validate=True)
    except binascii.Error:
        raise Refusal(f"was given {quoted(text)}, which is not web-safe base64") from None


def _recased(method: str) -> Callable[[bytes, str], bytes]:
    return lambda text, encoding: getattr(text.decode(), method)().encode() if encoding else getattr(text, method)()


def _replace(text: bytes, **attrs: Any) -> bytes:
    return _regex.replaced(_units(text, "UTF8_CHAR"), **attrs).encode(errors="surrogateescape")


def _units(text: bytes, unit: str) -> Any:
    return text if unit == "BYTE" else text.decode(errors="surrogateescape")


register_mapping(
    "StringToNumber", _to_number, "out_type", "string_tensor", out_type=attr.type(dtypes.float32).among(dtypes.REAL)
)
register_mapping("StringLength", lambda text, unit: len(_units(text, unit)), dtypes.int32, unit=_UNIT)
register_mapping(
    "StringToHashBucketFast", lambda x, num_buckets: fingerprint(x) % num_buckets, dtypes.int64, num_buckets=_POSITIVE
)
register_mapping(
    "StringToHashBucket", lambda x, num_buckets: murmur(x) % num_buckets, dtypes.int64, "string_tensor",
    num_buckets=_POSITIVE,
)  # fmt: skip
register_mapping(
    "StringToHashBucketStrong", lambda x, num_buckets, key: siphash(x, *key) % num_buckets, dtypes.int64,
    num_buckets=_POSITIVE, key=attr.ints,
)  # fmt: skip
register_mapping("StringStrip", bytes.strip)
register_mapping("StringLower", _recased("lower"), encoding=attr.string(""))
register_mapping("StringUpper", _recased("upper"), encoding=attr.string(""))
register_mapping(
    "EncodeBase64", lambda x, pad: base64.urlsafe_b64encode(x).rstrip(b"" if pad else b"="), pad=attr.bool(False)
)
register_mapping("DecodeBase64", _from_base64)
register_mapping(
    "StaticRegexReplace", _replace, pattern=attr.string, rewrite=attr.string, replace_global=attr.bool(True)
)
register_mapping(
    "StaticRegexFullMatch", lambda text, pattern: bool(_regex.compiled(pattern).fullmatch(_units(text, "UTF8_CHAR"))),
    dtypes.bool, pattern=attr.string,
)  # fmt: skip


def string_to_number(
    string_tensor: Any = None, out_type: Any = dtypes.float32, name: str | None = None, input: Any = None
) -> Tensor:
    """The number that each string spells."""
    if as_dtype(out_type) not in NUMBERS:
        raise TypeError(f"Strings convert to int32, int64, float32 or float64, not {as_dtype(out_type).name}.")
    texts = either("input", input, "string_tensor", string_tensor)
    return apply("StringToNumber", texts, name=name, out_type=as_dtype(out_type))


def _bucket_count(num_buckets: Any) -> int:
    if num_buckets is None or num_buckets < 1:
        raise ValueError(f"num_buckets must be at least 1, not {num_buckets}.")
    return int(num_buckets)


def string_to_hash_bucket_fast(input: Any, num_buckets: int, name: str | None = None) -> Tensor:
    """For each string, a number below `num_buckets` that depends on nothing else."""
    return apply("StringToHashBucketFast", input, name=name, num_buckets=_bucket_count(num_buckets))


def string_to_hash_bucket(
    string_tensor: Any = None, num_buckets: int | None = None, name: str | None = None, input: Any = None
) -> Tensor:
    """`string_to_hash_bucket_fast`, with an older hash function."""
    texts = either("input", input, "string_tensor", string_tensor)
    return apply("StringToHashBucket", texts, name=name, num_buckets=_bucket_count(num_buckets))


def string_to_hash_bucket_strong(input: Any, num_buckets: int, key: Any, name: str | None = None) -> Tensor:
    """`string_to_hash_bucket_fast`, with a hash function that two secret integers choose."""
    if len(key) != 2:
        raise ValueError(f"key must be two integers, not {key!r}.")
    attrs: dict[str, Any] = {"num_buckets": _bucket_count(num_buckets), "key": tuple(map(int, key))}
    return apply("StringToHashBucketStrong", input, name=name, **attrs)


def _fingerprint_shape(data: Static, method: Static) -> Dims:
    with_rank(method, 0, "method")
    return (with_rank_from(data, 1, "data") or (None,))[0], 8


def _fingerprints(xp: Any, data: Array, method: Array) -> Array:
    def of_row(row: Array) -> int:
        if not row.dtype.hasobject:
            return fingerprint(row.tobytes())
        parts = [fingerprint(text) for text in row.flat]
        return parts[0] if len(parts) == 1 else fingerprint(np.array(parts, "<u8").tobytes())

    if method.item() != b"farmhash64":
        raise Refusal(f"knows only the method 'farmhash64', not {quoted(method.item())}")
    return np.array([of_row(data[row, ...]) for row in range(len(data))], "<u8").view(np.uint8).reshape(-1, 8)


register(OpDef(
    "Fingerprint", ("data", Input("method", string)), _fingerprint_shape, _fingerprints, (dtypes.uint8,),
    output_names=("fingerprint",), allocates=True,
))  # fmt: skip


def fingerprints(data: Any, method: Any = "farmhash64", name: str | None = None) -> Tensor:
    """Eight bytes for each row of `data`, which are the same on every machine."""
    return apply("Fingerprint", data, method, name=name)


def length(input: Any, name: str | None = None, unit: str = "BYTE") -> Tensor:
    return apply("StringLength", input, name=name, unit=one_of("unit", unit, "BYTE", "UTF8_CHAR"))


def string_strip(input: Any, name: str | None = None) -> Tensor:
    return apply("StringStrip", input, name=name)


def lower(input: Any, encoding: str = "", name: str | None = None) -> Tensor:
    return apply("StringLower", input, name=name, encoding=one_of("encoding", encoding, "", "utf-8"))


def upper(input: Any, encoding: str = "", name: str | None = None) -> Tensor:
    return apply("StringUpper", input, name=name, encoding=one_of("encoding", encoding, "", "utf-8"))


def encode_base64(input: Any, pad: bool = False, name: str | None = None) -> Tensor:
    return apply("EncodeBase64", input, name=name, pad=pad)


def decode_base64(input: Any, name: str | None = None) -> Tensor:
    return apply("DecodeBase64", input, name=name)


def _pattern_text(value: Any) -> str:
    if not isinstance(value, str | bytes):
        raise NotImplementedError(f"rtensor takes a pattern and its replacement as Python strings, not as {value!r}.")
    return value if isinstance(value, str) else value.decode()


def regex_replace(
    input: Any, pattern: Any, rewrite: Any, replace_global: bool = True, name: str | None = None
) -> Tensor:
    r"""Replace matches of `pattern`. In `rewrite`, `\1` is the first group."""
    attrs: dict[str, Any] = {"pattern": _pattern_text(pattern), "rewrite": _pattern_text(rewrite)}
    return apply("StaticRegexReplace", input, name=name, replace_global=replace_global, **attrs)


def regex_full_match(input: Any, pattern: Any, name: str | None = None) -> Tensor:
    return apply("StaticRegexFullMatch", input, name=name, pattern=_pattern_text(pattern))


def _format(xp: Any, x: Array, precision: int, scientific: bool, shortest: bool, width: int, fill: str) -> Array:
    if x.dtype.kind != "f" and (scientific or shortest or precision >= 0):
        raise Refusal(f"cannot apply scientific, shortest or precision to {x.dtype}")
    if x.dtype.kind == "b":
        return each(lambda item: b"true" if item else b"false", x)
    if fill not in ("", " ", "0", "+", "-", "#"):
        raise Refusal(f"cannot fill with {fill!r}")
    kind = "d" if x.dtype.kind != "f" else "g" if shortest else "e" if scientific else "f"
    template = f"%{f'{fill}{width}' * (width >= 0)}{f'.{precision}' * (precision >= 0)}{kind}".encode()
    padded_by_spaces = template.replace(b"%0", b"%", 1) if width > 0 else template  # as C pads "nan" and "inf"
    return each(lambda item: (template if np.isfinite(item) else padded_by_spaces) % item, x)


register(OpDef(
    "AsString", ("input",), first_shape, _format, (string,), dtypes.REAL | dtypes.BOOL,
    attrs={
        "precision": attr.int(-1), "scientific": attr.bool(False), "shortest": attr.bool(False), "width": attr.int(-1),
        "fill": attr.string(""),
    },
))  # fmt: skip


def as_string(
    input: Any,
    precision: int = -1,
    scientific: bool = False,
    shortest: bool = False,
    width: int = -1,
    fill: str = "",
    name: str | None = None,
) -> Tensor:
    """Each number as C's `printf` writes it."""
    return apply(
        "AsString", input, name=name, precision=precision, scientific=scientific, shortest=shortest, width=width,
        fill=fill,
    )  # fmt: skip


def _substring(text: bytes, position: int, count: int, unit: str) -> bytes:
    units = _units(text, unit)
    if not -len(units) <= position <= len(units):
        raise Refusal(f"got position {position}, which is out of range for {quoted(text)}")
    part = units[position:][: None if count < 0 else count]
    return part if isinstance(part, bytes) else part.encode(errors="surrogateescape")


register(OpDef(
    "Substr", (_TEXT, Input("pos", is_integer=True), Input("len", is_integer=True)), broadcast_shape,
    lambda xp, *arrays, unit: each(lambda *items: _substring(*items, unit=unit), *arrays),  # type: ignore[misc]
    (string,), attrs={"unit": _UNIT},
))  # fmt: skip


def substr(input: Any, pos: Any, len: Any, name: str | None = None, unit: str = "BYTE") -> Tensor:
    return apply("Substr", input, pos, len, name=name, unit=one_of("unit", unit, "BYTE", "UTF8_CHAR"))
