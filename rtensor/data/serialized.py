"""Ops between tensors and their serialized forms."""

from __future__ import annotations

import zlib
from typing import Any

import numpy as np

from rtensor._engine.core import attr
from rtensor._engine.core.dims import Dims
from rtensor._engine.core.dtypes import DType, as_dtype, string
from rtensor._engine.core.errors import Refusal
from rtensor._engine.core.opdef import Input, OpDef, register
from rtensor._engine.core.static import Array, Static
from rtensor._engine.core.tensor import Tensor
from rtensor._engine.core.values import one_of
from rtensor._engine.ops.build import apply
from rtensor._engine.ops.shape_rules import first_shape, scalar_shape, with_rank
from rtensor._engine.ops.strings import quoted

_WINDOW_BITS = {"ZLIB": zlib.MAX_WBITS, "GZIP": zlib.MAX_WBITS + 16}


def serialize_array(xp: Any, x: Array) -> Array:
    from rtensor._formats.protos.tensors import listed_tensor, packed_tensor

    return np.array((listed_tensor if x.dtype.hasobject else packed_tensor)(np.asarray(x)).SerializeToString(), object)


def _any_shape(serialized: Static, out_type: DType) -> Dims:
    with_rank(serialized, 0, "serialized")
    return None


def parse_array(xp: Any, serialized: Array, out_type: DType) -> Array:
    from google.protobuf.message import DecodeError

    from rtensor._formats.protos.messages import TensorProto
    from rtensor._formats.protos.tensors import make_ndarray

    try:
        array = make_ndarray(TensorProto.FromString(serialized.item()))
    except (DecodeError, TypeError, ValueError):
        raise Refusal(f"could not parse {quoted(serialized.item())} as a TensorProto") from None
    if as_dtype(array.dtype) is not out_type:
        raise Refusal(f"expected {out_type.name}, but found a tensor of {as_dtype(array.dtype).name}")
    return array


def _from_json(xp: Any, texts: Array) -> Array:
    from google.protobuf import json_format

    from rtensor._formats.protos.examples import Example

    try:
        examples = [json_format.Parse(text, Example()).SerializeToString() for text in texts.flat]
    except (json_format.ParseError, UnicodeDecodeError) as error:
        raise Refusal("could not parse an Example from JSON", str(error)) from None
    return np.array(examples, object).reshape(texts.shape)


def _decompress(xp: Any, texts: Array, compression_type: str) -> Array:
    if not compression_type:
        return texts
    try:
        plain = [zlib.decompress(text, _WINDOW_BITS[compression_type]) for text in texts.flat]
    except zlib.error as error:
        raise Refusal(f"could not decompress its input as {compression_type}", str(error)) from None
    return np.array(plain, object).reshape(texts.shape)


# fmt: off
register(OpDef(
    "SerializeTensor", ("tensor",), scalar_shape, serialize_array, (string,), output_names=("serialized",),
))
register(OpDef(
    "ParseTensor", (Input("serialized", string),), _any_shape, parse_array, ("out_type",),
    attrs={"out_type": attr.type},
))
register(OpDef(
    "DecodeJSONExample", (Input("json_examples", string),), first_shape, _from_json, (string,),
    output_names=("binary_examples",),
))
register(OpDef(
    "DecodeCompressed", (Input("bytes", string),), first_shape, _decompress, (string,),
    attrs={"compression_type": attr.string.among(("", *_WINDOW_BITS))("")},
))
# fmt: on


def serialize_tensor(tensor: Any, name: str | None = None) -> Tensor:
    """A serialized `TensorProto`."""
    return apply("SerializeTensor", tensor, name=name)


def parse_tensor(serialized: Any, out_type: Any, name: str | None = None) -> Tensor:
    """The tensor in a serialized `TensorProto`, which must have this dtype."""
    return apply("ParseTensor", serialized, name=name, out_type=as_dtype(out_type))


def decode_json_example(json_examples: Any, name: str | None = None) -> Tensor:
    """Each `Example` in JSON, serialized as `parse_example` takes it."""
    return apply("DecodeJSONExample", json_examples, name=name)


def decode_compressed(bytes: Any, compression_type: str = "", name: str | None = None) -> Tensor:
    """Each string, decompressed."""
    kind = one_of("compression_type", compression_type, "", *_WINDOW_BITS)
    return apply("DecodeCompressed", bytes, name=name, compression_type=kind)
