"""What a lookup table is in a session, and the ops on it."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from rtensor._engine.core import attr, errors
from rtensor._engine.core.dims import Dims
from rtensor._engine.core.dtypes import DType, int64, string
from rtensor._engine.core.errors import Refusal
from rtensor._engine.core.opdef import Input
from rtensor._engine.core.static import Array, Static
from rtensor._engine.ops import strings
from rtensor._engine.runtime.resources import HANDLE, Resource
from rtensor._formats.paths import local_path
from rtensor._formats.records import input_files
from rtensor.data._resource_ops import register_method, register_resource


class TextFileIndex:
    """In place of a column's number: what else of a line is the key or the value."""

    WHOLE_LINE = -2
    LINE_NUMBER = -1


class _Table(Resource):
    def __init__(self, key_dtype: DType, value_dtype: DType, value_shape: tuple[int, ...] = ()) -> None:
        super().__init__()
        self._dtypes, self._value_shape = (key_dtype, value_dtype), value_shape
        self.entries: dict[Any, Any] | None = None

    def pairs(self, keys: Any, values: Any) -> Iterator[tuple[Any, Any]]:
        if np.shape(values) != (wanted := (*np.shape(keys), *self._value_shape)):
            raise Refusal(f"needs values of shape {wanted} for keys of shape {np.shape(keys)}, not {np.shape(values)}")
        return zip(_items(keys), self._rows(values), strict=True)

    def _rows(self, values: Any) -> list[Any]:
        return np.reshape(values, (-1, *self._value_shape)).tolist() if self._value_shape else _items(values)

    def restore(self, keys: Any, values: Any) -> None:
        if np.ndim(keys) != 1:
            raise Refusal(f"needs a vector of keys, not the shape {np.shape(keys)}")
        self.fill(self.pairs(keys, values))

    def fill(self, pairs: Iterable[tuple[Any, Any]], place: str = "") -> None:
        entries: dict[Any, Any] = {}
        for key, value in pairs:
            if entries.setdefault(key, value) != value:
                complaint = f"got both {entries[key]} and {value} for the key {key!r}{place}"
                raise Refusal(complaint, kind=errors.FailedPreconditionError)
        self.entries = entries

    def load(
        self, filename: bytes, key_index: int, value_index: int, vocab_size: int, delimiter: str, offset: int
    ) -> None:
        lines = list(input_files.lines(path := local_path(filename)))
        while lines and not lines[-1]:  # a line of spaces may be a word
            lines.pop()
        if len(lines) < vocab_size:
            raise Refusal(f"needs {vocab_size} lines, but '{path}' has {len(lines)}")

        def field(number: int, index: int, dtype: DType) -> Any:
            if index == TextFileIndex.LINE_NUMBER:
                return number + offset
            parts = [lines[number]] if index < 0 else lines[number].split(delimiter.encode())[index:]
            if not lines[number] or not parts:
                raise Refusal(f"finds line {number + 1} of '{path}' empty, or too short")
            value = parts[0] if dtype is string else strings.number_from(parts[0], dtype._numpy.type)
            if value is None:
                raise Refusal(
                    f"cannot read {strings.quoted(parts[0])}, in line {number + 1} of '{path}', as {dtype.name}"
                )
            return value

        numbers = range(len(lines) if vocab_size < 0 else vocab_size)
        pairs = ((field(n, key_index, self._dtypes[0]), field(n, value_index, self._dtypes[1])) for n in numbers)
        self.fill(pairs, f" in '{path}'")

    def find(self, keys: Any, default: Any, value_shape: tuple[int, ...]) -> Any:
        if self.entries is None:
            hint = "Run tf.tables_initializer() first."
            raise Refusal("failed: Table not initialized", hint, errors.FailedPreconditionError)
        if value_shape != self._value_shape:
            raise Refusal(f"expects values of shape {value_shape}, but the table's have {self._value_shape}")
        asked = np.asarray(keys, self._dtypes[0]._numpy)
        if np.size(default) == math.prod(value_shape):
            defaults = self._rows(default) * asked.size
        else:
            defaults = self._rows(np.broadcast_to(default, asked.shape + value_shape))
        found = list(map(self.entries.get, asked.ravel().tolist(), defaults))
        return np.array(found, self._dtypes[1]._numpy).reshape(asked.shape + value_shape)

    def export(self) -> list[Any]:
        entries, (key_dtype, value_dtype) = self.entries or {}, self._dtypes
        values = np.array([*entries.values()], value_dtype._numpy).reshape(len(entries), *self._value_shape)
        return [np.array([*entries], key_dtype._numpy), values]


class _MutableTable(_Table):
    """It starts empty, and the last value for a key holds."""

    entries: dict[Any, Any]

    def __init__(self, **attrs: Any) -> None:
        super().__init__(**attrs)
        self.entries = {}

    def fill(self, pairs: Iterable[tuple[Any, Any]], place: str = "") -> None:
        self.entries = dict(pairs)


class _DenseTable(_MutableTable):
    """A checkpoint has a row for each of its buckets. The reserved keys mark those that are empty or deleted."""

    def __init__(self, reserved_keys: Array, **attrs: Any) -> None:
        super().__init__(**attrs)
        self._reserved = set(_items(reserved_keys))

    def restore(self, keys: Any, values: Any) -> None:
        pairs = self.pairs(np.ravel(keys), np.reshape(values, (-1, *self._value_shape)))
        self.fill(pair for pair in pairs if pair[0] not in self._reserved)

    def export(self) -> list[Any]:
        raise Refusal("cannot lay out the buckets of a DenseHashTable", kind=errors.UnimplementedError)


def _changeable(table: _Table) -> dict[Any, Any]:
    if not isinstance(table, _MutableTable):
        raise Refusal("cannot change a table that is not mutable")
    return table.entries


def _items(tensor: Any) -> list[Any]:
    return list(np.asarray(tensor, object).flat)


def _insert(table: _Table, keys: Any, values: Any) -> None:
    _changeable(table).update(table.pairs(keys, values))


def _remove(table: _Table, keys: Any) -> None:
    for key in _items(keys):
        _changeable(table).pop(key, None)


def _found_shape(table: Static, keys: Static, default: Static, value_shape: tuple[int, ...]) -> Dims:
    return None if keys.dims is None else (*keys.dims, *value_shape)


_ATTRS = {
    **attr.SHARING,
    "use_node_name_sharing": attr.bool(False).node_only,
    "key_dtype": attr.type,
    "value_dtype": attr.type,
}
register_resource("HashTableV2", _Table, "table_handle", **_ATTRS)
register_resource("MutableHashTableV2", _MutableTable, "table_handle", **_ATTRS)
register_resource("MutableHashTableOfTensorsV2", _MutableTable, "table_handle", **_ATTRS, value_shape=attr.shape(()))
register_resource(
    "_DenseHashTable", _DenseTable, "table_handle", **_ATTRS, value_shape=attr.shape(()), reserved_keys=attr.tensor
)
_TABLE, _KEYS = Input("table_handle", HANDLE), Input("keys", "Tin")
register_method(
    "LookupTableImportV2", (_TABLE, _KEYS, Input("values", "Tout")), lambda table, *saved: table.restore(*saved)
)
register_method("LookupTableInsertV2", (_TABLE, _KEYS, Input("values", "Tout")), _insert)
register_method("LookupTableRemoveV2", (_TABLE, _KEYS), _remove)
register_method(
    "InitializeTableFromTextFileV2", (_TABLE, Input("filename", string)), _Table.load,
    key_index=attr.int, value_index=attr.int, vocab_size=attr.int(-1), delimiter=attr.string("\t"),
    offset=attr.int(0).later,
)  # fmt: skip
register_method(
    "LookupTableFindV2", (_TABLE, _KEYS, Input("default_value", "Tout")), _Table.find, ("Tout",), ("values",),
    _found_shape, value_shape=attr.shape(()).private,
)  # fmt: skip
register_method(
    "LookupTableExportV2", (_TABLE,), lambda table, value_shape: table.export(), ("Tkeys", "Tvalues"),
    ("keys", "values"), lambda table, value_shape: [(None,), (None, *value_shape)],
    Tkeys=attr.type.node_only, Tvalues=attr.type.node_only, value_shape=attr.shape(()).private,
)  # fmt: skip
register_method("LookupTableSizeV2", (_TABLE,), lambda table: np.int64(len(table.entries or ())), (int64,), ("size",))
