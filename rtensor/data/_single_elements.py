"""Reading a dataset without an error at its end: optional values, a lone element, and writing all to a file."""

from __future__ import annotations

import itertools
from dataclasses import dataclass
from typing import Any

import numpy as np

from rtensor._engine.core import attr, dtypes
from rtensor._engine.core.errors import OpError, OutOfRangeError, Refusal
from rtensor._engine.core.opdef import Input, mixed
from rtensor._engine.core.specs import CompositeTensor, TypeSpec
from rtensor._engine.core.static import Array
from rtensor._engine.core.tensor import Tensor
from rtensor._engine.ops.build import apply, convert, create
from rtensor._engine.runtime.resources import HANDLE, OPAQUE, boxed
from rtensor.data import _structure
from rtensor.data._specs import component_specs, type_specs
from rtensor.data._structure import Spec, carrier_attrs
from rtensor.data.dataset import Dataset
from rtensor.data.iterators import EagerIterator, register_reading
from rtensor.data.streams import DATASET, Items, Visit, optimized, owned, shared
from rtensor.python_io import TFRecordWriter as RecordFile


@dataclass(eq=False)
class _Held:
    element: list[Any] | None


def _elements(source: Array) -> Items:
    for item in optimized(source.item()).elements(Visit()):
        if isinstance(item, OpError):
            raise item
        yield item


def _only_element(xp: Any, source: Array, **spec: Any) -> list[Any]:
    found = list(map(shared, itertools.islice(_elements(source), 2)))
    if len(found) != 1:
        raise Refusal(f"needs a dataset of one element, but it has {'more' if found else 'none'}")
    return owned(found[0])


def _write(xp: Any, source: Array, filename: Array, compression: Array) -> list[Any]:
    with RecordFile(filename.item(), compression.item().decode()) as file:
        for [record] in _elements(source):
            file.write(np.asarray(record, object).item())
    return []


def _next_if_any(xp: Any, cursor: Array, **spec: Any) -> Array:
    try:
        return boxed(_Held(shared(cursor.item().next())))
    except Refusal as refusal:
        if refusal.kind is not OutOfRangeError:
            raise
        return boxed(_Held(None))


def _value(xp: Any, held: Array, **spec: Any) -> list[Any]:
    if held.item().element is None:
        raise Refusal("was given an optional that has no value")
    return owned(held.item().element)


_SPEC, _ELEMENT = {"output_types": attr.types, "output_shapes": attr.shapes}, ("output_types", ...)
_OPTIONAL, _FILE = (Input("optional", OPAQUE),), (Input(x, dtypes.string) for x in ("filename", "compression_type"))
# fmt: off
register_reading(
    "DatasetToSingleElement", (Input("dataset", OPAQUE),), _only_element, _ELEMENT, attrs=_SPEC,
    output_names=("components",),
)
register_reading("DatasetToTFRecord", (DATASET, *_FILE), _write, (), writes_to=("filename",))
register_reading(
    "IteratorGetNextAsOptional", (Input("iterator", HANDLE),), _next_if_any, (OPAQUE,), attrs=_SPEC,
    output_names=("optional",), supplies_input=True,
)
register_reading(
    "OptionalFromValue", (mixed("components", "Toutput_types"),),
    lambda xp, *parts: boxed(_Held(shared(x[()] for x in parts))), (OPAQUE,), output_names=("optional",),
)
register_reading("OptionalNone", (), lambda xp: boxed(_Held(None)), (OPAQUE,), output_names=("optional",))
register_reading(
    "OptionalHasValue", _OPTIONAL, lambda xp, held: np.bool_(held.item().element is not None), (dtypes.bool,),
    output_names=("has_value",),
)
register_reading("OptionalGetValue", _OPTIONAL, _value, _ELEMENT, attrs=_SPEC, output_names=("components",))
# fmt: on


class Optional(CompositeTensor):
    """An element of a dataset, or none. Use `from_value`, `none_from_structure` or `get_next_as_optional`."""

    _held: Tensor
    _specs: Any

    @staticmethod
    def from_value(value: Any) -> Optional:
        specs, carriers = _structure.encoded(value)
        return _optional(apply("OptionalFromValue", carriers), specs)

    @staticmethod
    def none_from_structure(value_structure: Any) -> Optional:
        return _optional(apply("OptionalNone"), component_specs(value_structure))

    @property
    def value_structure(self) -> Any:
        return type_specs(self._specs)

    @property
    def _type_spec(self) -> OptionalSpec:
        return OptionalSpec.from_value(self)

    def has_value(self, name: str | None = None) -> Tensor:
        return apply("OptionalHasValue", self._held, name=name)

    def get_value(self, name: str | None = None) -> Any:
        """The element. Without one, the run fails."""
        op = create("OptionalGetValue", self._held, name=name, **carrier_attrs(self._specs))
        return _structure.decoded(self._specs, op.outputs)


class OptionalSpec(TypeSpec):
    """The specs of an `Optional`'s value."""

    def __init__(self, value_structure: Any) -> None:
        self._value_structure = value_structure

    @staticmethod
    def from_value(value: Any) -> OptionalSpec:
        return OptionalSpec(value.value_structure)

    @property
    def value_type(self) -> type:
        return Optional

    def _serialize(self) -> tuple[Any, ...]:
        return (self._value_structure,)


def _optional(held: Tensor, specs: Any) -> Optional:
    optional = Optional()
    optional._held, optional._specs = held, specs
    return optional


def get_next_as_optional(iterator: Any) -> Optional:
    """The next element, or at the end an `Optional` without a value."""
    specs = iterator.element_spec
    if not isinstance(iterator, EagerIterator):
        return _optional(apply("IteratorGetNextAsOptional", iterator._iterator_resource, **carrier_attrs(specs)), specs)
    try:
        return Optional.from_value(iterator.get_next())
    except OutOfRangeError:
        return _optional(apply("OptionalNone"), specs)


def get_single_element(dataset: Dataset) -> Any:
    """The one element of a dataset, which each run makes anew."""
    op = create("DatasetToSingleElement", dataset._variant_tensor, **carrier_attrs(dataset.element_spec))
    return _structure.decoded(dataset.element_spec, op.outputs)


class TFRecordWriter:
    """Writes a dataset of strings to a TFRecord file."""

    def __init__(self, filename: Any, compression_type: Any = None) -> None:
        self._file = [convert("" if x is None else x, dtypes.string) for x in (filename, compression_type)]

    def write(self, dataset: Dataset) -> Any:
        """An op that writes the file."""
        if getattr(dataset, "element_spec", None) not in (Spec(dtypes.string, ()), Spec(dtypes.string, None)):
            raise TypeError(f"A file of records takes a dataset of scalar strings, not {dataset!r}.")
        return create("DatasetToTFRecord", dataset._variant_tensor, *self._file)
