"""The ops that write and read checkpoints, and the part of a graph that a `Saver` makes of them."""

from __future__ import annotations

import functools
import logging
import os
import re
import uuid
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any, TypeAlias

import numpy as np

from rtensor._engine.core import attr, dtypes
from rtensor._engine.core.device import DeviceSpec
from rtensor._engine.core.dims import Dims, is_known
from rtensor._engine.core.dtypes import DType
from rtensor._engine.core.errors import Refusal
from rtensor._engine.core.opdef import Input, OpDef, register
from rtensor._engine.core.operation import Operation
from rtensor._engine.core.scopes import colocate_with, control_dependencies, device
from rtensor._engine.core.static import Array
from rtensor._engine.core.tensor import Tensor, TensorLike
from rtensor._engine.ops import dependencies, shapes, state
from rtensor._engine.ops.build import apply, convert, create
from rtensor._engine.ops.shape_rules import no_outputs, scalar_shape
from rtensor._engine.ops.string_parts import string_join
from rtensor._engine.variables.partitioned import PartitionedVariable
from rtensor._engine.variables.variable import Variable
from rtensor._formats.checkpoints import bundle_writer, v1_writer
from rtensor._formats.checkpoints.bundle import Part, region
from rtensor._formats.checkpoints.checkpoint_files import read_from
from rtensor._formats.checkpoints.saved_tensors import SavedTensors
from rtensor._formats.checkpoints.table import Damaged
from rtensor._formats.paths import local_path

#: Variables by the names that they have in a checkpoint.
Named: TypeAlias = Mapping[str, Any]

_SHARD_STEM = re.compile(rb"_temp_[0-9a-f]{32}/part")

log = logging.getLogger("tensorflow")


def _strings(*names: str) -> tuple[Input, ...]:
    return tuple(Input(name, dtypes.string) for name in names)


def _texts(strings: Array) -> list[str]:
    return [item.decode() for item in strings.flat]


def _keys(names: Array, slices: Array, count: int) -> list[tuple[str, Part | None]]:
    """The name of each tensor, and if the op has only a part of it, which."""
    if not names.size == slices.size == count:
        raise Refusal(f"has {count} tensors, but {names.size} names and {slices.size} slices")
    try:
        parts = [Part.parse(text) if text else None for text in slices.flat]
    except Damaged as fault:
        raise Refusal(f"cannot use shape_and_slices: {fault}") from None
    return list(zip(_texts(names), parts, strict=True))


def _save(
    write: Callable[..., None], xp: Any, prefix: Array, names: Array, slices: Array, *tensors: Array
) -> list[Array]:
    keyed = list(zip(_keys(names, slices, len(tensors)), map(np.asarray, tensors), strict=True))
    whole = {name: array for (name, part), array in keyed if part is None}
    parts = [(name, part, array) for (name, part), array in keyed if part is not None]
    write(local_path(prefix.item()), whole, parts)
    return []


def _register_saving(op_type: str, write: Callable[..., None], labels: str, types_attr: str) -> None:
    *texts, tensors = labels.split()
    inputs = (*_strings(*texts), Input(tensors, types_attr, is_list=True, is_mixed=True))
    kernel = functools.partial(_save, write)
    register(OpDef(
        op_type, inputs, no_outputs, kernel, outputs=(), writes_to=(texts[0],), has_effects=True, self_checking=True
    ))  # fmt: skip


_register_saving("SaveV2", bundle_writer.write, "prefix tensor_names shape_and_slices tensors", "dtypes")
_register_saving("SaveSlices", v1_writer.write, "filename tensor_names shapes_and_slices data", "T")


def _restored_shapes(*inputs: Any, dtypes: Sequence[DType]) -> list[Dims]:
    return [None] * len(dtypes)


def _restore(xp: Any, prefix: Array, names: Array, slices: Array, dtypes: Sequence[DType]) -> list[Array]:
    return read_from(local_path(prefix.item()), functools.partial(_read_all, _keys(names, slices, len(dtypes)), dtypes))


def _read_all(wanted: list[tuple[str, Part | None]], dtypes: Sequence[DType], reader: SavedTensors) -> list[Array]:
    if any(name not in reader.entries for name, _ in wanted) and (keys := reader.keys_by_variable_name()):
        log.warning("%s is an object-based checkpoint. Matching its variables by name.", reader.prefix)
        wanted = [(keys.get(name, name), part) for name, part in wanted]
    for (key, part), dtype in zip(wanted, dtypes, strict=True):
        if reader.dtype(key) is not dtype:
            raise Refusal(f"needs {dtype.name} for {key}, but {reader.prefix} holds it as {reader.dtype(key).name}")
        if part and part.shape != reader.shape(key):
            raise Refusal(f"needs the shape {part.shape} for {key}, but {reader.prefix} has {reader.shape(key)}")
    whole = functools.lru_cache(1)(reader.read)  # the parts of a variable follow each other

    def value(key: str, part: Part | None) -> Array:
        if part is None or reader.has_part(key, part):  # the slots of an estimator's parts each have their own key
            return reader.read(key, part)
        return whole(key)[region(part.place.extent, part.shape)].copy()

    return [value(key, part) for key, part in wanted]


register(OpDef(
    "RestoreV2", _strings("prefix", "tensor_names", "shape_and_slices"), _restored_shapes, _restore,
    outputs=("dtypes", ...), attrs={"dtypes": attr.types}, output_names=("tensors",), has_effects=True, allocates=True,
    self_checking=True,
))  # fmt: skip


def _merge(xp: Any, sources: Array, prefix: Array, delete_old_dirs: bool) -> list[Array]:
    bundle_writer.merge(list(map(local_path, sources.flat)), local_path(prefix.item()))
    if delete_old_dirs:
        for source in _texts(sources):
            with suppress(OSError):  # it holds other files, or has gone already
                os.rmdir(os.path.dirname(source))
    return []


register(OpDef(
    "MergeV2Checkpoints", _strings("checkpoint_prefixes", "destination_prefix"), no_outputs, _merge, outputs=(),
    attrs={"delete_old_dirs": attr.bool(True)}, has_effects=True,
    writes_to=("checkpoint_prefixes", "destination_prefix"),
))  # fmt: skip
register(OpDef(
    "ShardedFilename", (*_strings("basename"), Input("shard", dtypes.int32), Input("num_shards", dtypes.int32)),
    scalar_shape, lambda xp, base, shard, count: b"%b-%05d-of-%05d" % (base.item(), shard, count),
    outputs=(dtypes.string,), output_names=("filename",),
))  # fmt: skip


class PartKey(str):
    """The key in `Named` of one part of a variable: the name of the whole, and the part's place."""

    name: str
    spec: str

    @classmethod
    def of(cls, name: str, part: Any) -> PartKey:
        if getattr(part, "_save_slice_info", None) is None:
            raise ValueError(f"A list under the name {name} must hold parts of a partitioned variable, not {part!r}.")
        key = cls(f"{name} {part._save_slice_info.spec}")
        key.name, key.spec = name, part._save_slice_info.spec
        return key


def _names_and_slices(variables: Named) -> tuple[list[str], list[str]]:
    return [getattr(key, "name", key) for key in variables], [getattr(key, "spec", "") for key in variables]


def _keyed(var_list: Any) -> Iterator[tuple[Any, Any]]:
    if isinstance(var_list, Mapping):
        for name, item in var_list.items():
            is_parted = isinstance(item, list | tuple | PartitionedVariable)
            yield from [(PartKey.of(name, part), part) for part in item] if is_parted else [(name, item)]
        return
    for item in var_list:
        if isinstance(item, PartitionedVariable):
            yield from ((PartKey.of(item.name, variable), variable) for variable in item)
        else:
            part = getattr(item, "_save_slice_info", None)
            yield PartKey.of(part.full_name, item) if part else _own_name(item), item


def by_name(var_list: Any) -> Named:
    """The variables of a list or a dictionary by their names in a checkpoint, in order of name."""
    if not isinstance(var_list, Mapping | list | tuple | set):
        raise TypeError(f"Variables to save should be passed in a dict or a list, not as {var_list!r}.")
    named, seen = {}, set()
    for name, variable in _keyed(var_list):
        own_name = _own_name(variable)
        if not isinstance(name, str):
            raise TypeError(f"The keys of var_list must be strings, not {name!r}.")
        if name in named:
            raise ValueError(f"At least two variables have the same name: {name}. Name them, or pass a dictionary.")
        if variable._as_graph_element() in seen:
            raise ValueError(f"The same variable would be restored with two names: {own_name}")
        named[name] = variable
        seen.add(variable._as_graph_element())
    if twice := named.keys() & {key.name for key in named if isinstance(key, PartKey)}:
        raise ValueError(f"At least two variables have the same name: {min(twice)}, one of them in parts.")
    return dict(sorted(named.items()))


def _own_name(variable: Any) -> str:
    if isinstance(variable, Variable):
        return variable._shared_name
    if isinstance(variable, TensorLike) and variable._is_mutable and variable.op.type == "VariableV2":
        return variable.op.name
    raise TypeError(f"Variable to save is not a Variable: {variable!r}")


def save(prefix: Any, variables: Named, is_v1: bool = False) -> Tensor:
    """`prefix`, once the variables have been saved under it."""
    refs = [variable._as_graph_element() for variable in variables.values()]
    op_type, name = ("SaveSlices", "save") if is_v1 else ("SaveV2", None)
    op = create(op_type, prefix, *_names_and_slices(variables), refs, name=name)
    return dependencies.after([op], prefix)


def read(prefix: Any, variables: Named, name: str | None = None) -> list[Tensor]:
    """The saved value of each variable."""
    types = tuple(variable.dtype.base_dtype for variable in variables.values())
    with device("/cpu:0"):
        return create("RestoreV2", prefix, *_names_and_slices(variables), name=name, dtypes=types).outputs


def assign(variable: Any, value: Tensor, reshape: bool = False) -> Tensor:
    """Put a saved value into its variable."""
    ref = variable._as_graph_element()
    if reshape:
        value = shapes.reshape(value, list(ref._dims) if is_known(ref._dims) else shapes.shape(ref))
    with colocate_with(ref):
        return state.assign(ref, value, validate_shape=not reshape and is_known(ref._dims))


def restore(prefix: Tensor, variables: Named, reshape: bool, name: str = "restore_all") -> Operation:
    """An op that gives every variable its saved value."""
    pairs = zip(variables.values(), read(prefix, variables), strict=True)
    return dependencies.group([assign(variable, value, reshape) for variable, value in pairs], name=name)


def restore_eagerly(prefix: str, variables: Named, reshape: bool) -> None:
    """Give every variable its saved value now, once it is certain that all will fit."""
    values = []
    for (name, variable), value in zip(variables.items(), read(prefix, variables), strict=True):
        values.append(shapes.reshape(value, variable._dims) if reshape else value)
        if not variable.shape.is_compatible_with(values[-1].shape):
            raise ValueError(f"{name} has shape {value.shape} in {prefix}, but the variable has {variable.shape}.")
    for variable, value in zip(variables.values(), values, strict=True):
        variable.assign(value)


def new_shard_folder() -> str:
    """Added to a prefix, a folder in which the shards of a sharded save wait until all are written."""
    return f"_temp_{uuid.uuid4().hex}"


def shard_feed(prefix: Tensor, folder: str) -> dict[Tensor, str]:
    """What puts the shards of one save in a folder of their own, where no other save to the prefix can meet them."""
    endings = (op.inputs[-1] for op in prefix.consumers() if op.type == "StringJoin")
    constants = (x for x in endings if x.op.type == "Const" and x._dims == ())
    return {x: f"{folder}/part" for x in constants if _SHARD_STEM.fullmatch(x.op._attrs["value"].item())}


def save_sharded(prefix: Tensor, variables: Named) -> Tensor:
    """Like `save`, with a shard for each device."""
    groups = _by_device(variables)
    stem = string_join([prefix, f"{new_shard_folder()}/part"])
    count = convert(len(groups), name="num_shards")
    parts, saves = [], []
    for shard, (place, members) in enumerate(groups.items()):
        host = DeviceSpec.from_string(place).replace(device_type="CPU", device_index=0).to_string()
        with device(host):
            parts.append(apply("ShardedFilename", stem, shard, count))
            saves.append(save(parts[-1], members))
    with control_dependencies(saves), device(host), control_dependencies([create("MergeV2Checkpoints", parts, prefix)]):
        return dependencies.identity(prefix)


def restore_sharded(prefix: Tensor, variables: Named, reshape: bool) -> Operation:
    """Like `restore`, with a read for each device."""
    restores = []
    for place, members in _by_device(variables).items():
        with device(place):
            restores.append(restore(prefix, members, reshape, "restore_shard"))
    return dependencies.group(restores, name="restore_all")


def _by_device(variables: Named) -> dict[str, Named]:
    groups: dict[str, dict[str, Any]] = {}
    for name, variable in variables.items():
        groups.setdefault(variable.device, {})[name] = variable
    return dict(sorted(groups.items()))
