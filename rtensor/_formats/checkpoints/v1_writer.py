"""Writing a V1 checkpoint, for the scripts that ask for one."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from rtensor._engine.core.dtypes import as_dtype
from rtensor._engine.core.static import Array
from rtensor._formats import durable
from rtensor._formats.checkpoints import bundle, bundle_writer, table
from rtensor._formats.checkpoints.turns import in_turn
from rtensor._formats.checkpoints.v1_reader import PackedFloats, Record
from rtensor._formats.protos import tensors


@in_turn
def write(path: str, whole: Mapping[str, Array], parts: Sequence[tuple[str, bundle.Part, Array]]) -> None:
    """Save tensors, and parts of others. A bundle of that prefix is deleted, since readers would prefer it."""
    as_parts = [(name, bundle.Part(x.shape, bundle.Slice(extent=[{}] * x.ndim)), x) for name, x in whole.items()]
    listed: dict[str, Any] = {}
    records = {}
    for name, part, array in [*as_parts, *parts]:
        described = {"name": name, "shape": tensors.shape_proto(part.shape), "type": as_dtype(array.dtype)._enum}
        listed.setdefault(name, {**described, "slice": []})["slice"].append(part.place)
        record = Record(data={"name": name, "slice": part.place, "data": _elements(array)})
        records[bundle.slice_key(name.encode(), part.place.extent)] = record.SerializeToString()
    header = Record(meta={"tensor": listed.values(), "versions": {"producer": bundle.VERSION}})
    with suppress(OSError):  # it is there already, or the write will say what is wrong
        os.mkdir(os.path.dirname(path))
    durable.write(path, table.encode({bundle.HEADER_KEY: header.SerializeToString(), **records}))
    bundle_writer.remove(path)


def _elements(array: Array) -> Any:
    """A serialized TensorProto that only lists them."""
    if array.dtype == np.float32:
        return PackedFloats(float_val=array.astype("<f4", copy=False).tobytes()).SerializeToString()
    listed = tensors.listed_tensor(array)
    listed.ClearField("dtype")
    listed.ClearField("tensor_shape")
    return listed.SerializeToString()
