"""Lookup tables, such as a vocabulary. Each session fills its own, when `tables_initializer` is run."""

from __future__ import annotations

import os
from collections.abc import Iterable
from typing import Any

import numpy as np

from rtensor.core import dtypes, errors
from rtensor.core.dtypes import DType, as_dtype, int64, string
from rtensor.core.errors import Refusal, reject_unsupported
from rtensor.core.opdef import Input
from rtensor.core.operation import Operation
from rtensor.core.scopes import GraphKeys, current_graph, name_scope
from rtensor.core.tensor import Tensor
from rtensor.data._resource_ops import register_method, register_resource
from rtensor.formats import input_files
from rtensor.ops import casts, constants, dependencies, logic, shapes, strings
from rtensor.ops._build import apply, convert, create
from rtensor.ops._rules import first_shape
from rtensor.ops.sparse_tensor import SparseTensor
from rtensor.runtime.resources import Resource


class TextFileIndex:
    """In place of a column's number: what else of a line is the key or the value."""

    WHOLE_LINE = -2
    LINE_NUMBER = -1


class _Table(Resource):
    def __init__(self, key_dtype: DType, value_dtype: DType) -> None:
        super().__init__()
        self._dtypes = key_dtype, value_dtype
        self.entries: dict[Any, Any] | None = None

    def fill(self, pairs: Iterable[tuple[Any, Any]]) -> None:
        entries: dict[Any, Any] = {}
        for key, value in pairs:
            if entries.setdefault(key, value) != value:
                complaint = f"got both {entries[key]!r} and {value!r} for the key {key!r}"
                raise Refusal(complaint, kind=errors.FailedPreconditionError)
        self.entries = entries

    def load(self, filename: bytes, key_index: int, value_index: int, vocab_size: int, delimiter: str) -> None:
        lines = list(input_files.lines(path := os.fsdecode(filename)))
        if len(lines) < vocab_size:
            raise Refusal(f"needs {vocab_size} lines, but '{path}' has {len(lines)}")

        def field(number: int, index: int, dtype: DType) -> Any:
            if index == TextFileIndex.LINE_NUMBER:
                return number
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
        self.fill((field(n, key_index, self._dtypes[0]), field(n, value_index, self._dtypes[1])) for n in numbers)

    def find(self, keys: Any, default: Any) -> Any:
        if self.entries is None:
            hint = "Run tf.tables_initializer() first."
            raise Refusal("failed: Table not initialized", hint, errors.FailedPreconditionError)
        asked = np.asarray(keys, self._dtypes[0]._numpy)
        found = [self.entries.get(key, default) for key in asked.ravel().tolist()]
        return np.array(found, self._dtypes[1]._numpy).reshape(asked.shape)


def _import(table: _Table, keys: Any, values: Any) -> None:
    if np.ndim(keys) != 1 or np.shape(keys) != np.shape(values):
        raise Refusal(f"needs keys and values as vectors of one length, not {np.shape(keys)} and {np.shape(values)}")
    table.fill(zip(keys.tolist(), values.tolist(), strict=True))


register_resource("HashTableV2", _Table, "key_dtype", "value_dtype")
register_method("LookupTableImportV2", (Input("keys", "Tin"), Input("values", "Tout")), _import)
register_method(
    "InitializeTableFromTextFileV2", (Input("filename", string),), _Table.load,
    key_index=-2, value_index=-1, vocab_size=-1, delimiter="\t",
)  # fmt: skip
register_method(
    "LookupTableFindV2", (Input("keys", "Tin"), Input("default_value", "Tout")), _Table.find, ("Tout",),
    lambda table, *inputs: first_shape(*inputs),
)  # fmt: skip
register_method("LookupTableSizeV2", (), lambda table: np.int64(len(table.entries or ())), (int64,))


class KeyValueTensorInitializer:
    """Fills a table from a vector of keys and one of values."""

    def __init__(
        self, keys: Any, values: Any, key_dtype: Any = None, value_dtype: Any = None, name: str | None = None
    ) -> None:
        self._keys = convert(keys, key_dtype and as_dtype(key_dtype), "keys")
        self._values = convert(values, value_dtype and as_dtype(value_dtype), "values")
        self.key_dtype, self.value_dtype = self._keys.dtype.base_dtype, self._values.dtype.base_dtype
        self._name = name or "key_value_init"

    def initialize(self, table: StaticHashTable) -> Operation:
        return create("LookupTableImportV2", table.resource_handle, self._keys, self._values, name=self._name)


class TextFileInitializer:
    """Fills a table with an entry for each line of a file. An index is a column's number, or a `TextFileIndex`."""

    def __init__(
        self,
        filename: Any,
        key_dtype: Any,
        key_index: int,
        value_dtype: Any,
        value_index: int,
        vocab_size: int | None = None,
        delimiter: str = "\t",
        name: str | None = None,
    ) -> None:
        self.key_dtype, self.value_dtype = as_dtype(key_dtype), as_dtype(value_dtype)
        self._filename, self._name = filename, name or "text_file_init"
        self._attrs: dict[str, Any] = {"key_index": key_index, "value_index": value_index, "delimiter": delimiter}
        self._attrs["vocab_size"] = -1 if vocab_size is None else vocab_size

    def initialize(self, table: StaticHashTable) -> Operation:
        return create(
            "InitializeTableFromTextFileV2", table.resource_handle, self._filename, name=self._name, **self._attrs
        )


class StaticHashTable:
    """Maps keys to values, and any other key to `default_value`."""

    def __init__(self, initializer: Any, default_value: Any, name: str | None = None) -> None:
        self.key_dtype, self.value_dtype = initializer.key_dtype, initializer.value_dtype
        self.default_value = convert(default_value, self.value_dtype)
        types = {"key_dtype": self.key_dtype, "value_dtype": self.value_dtype}
        self.resource_handle = apply("HashTableV2", name=name or "hash_table", **types)
        self.initializer = self.init = initializer.initialize(self)
        current_graph().add_to_collection(GraphKeys.TABLE_INITIALIZERS, self.initializer)

    def size(self, name: str | None = None) -> Tensor:
        return apply("LookupTableSizeV2", self.resource_handle, name=name)

    def lookup(self, keys: Any, name: str | None = None) -> Any:
        """The value of each element of a dense or a sparse tensor."""
        if isinstance(keys, SparseTensor):
            return keys._with_values(self.lookup(keys.values, name))
        if (keys := convert(keys)).dtype.base_dtype is not self.key_dtype:
            raise TypeError(f"The table's keys are {self.key_dtype.name}, not {keys.dtype.name}.")
        return apply(
            "LookupTableFindV2", self.resource_handle, keys, self.default_value, name=name or "hash_table_Lookup"
        )


class StaticVocabularyTable(StaticHashTable):
    """Maps keys to their numbers, and any other key by its hash to one of `num_oov_buckets` numbers after those."""

    def __init__(
        self, initializer: Any, num_oov_buckets: int, lookup_key_dtype: Any = None, name: str | None = None
    ) -> None:
        reject_unsupported("tf.lookup.StaticVocabularyTable", lookup_key_dtype=lookup_key_dtype)
        if num_oov_buckets <= 0:
            raise ValueError(f"num_oov_buckets must be > 0, not {num_oov_buckets}.")
        super().__init__(initializer, -1, name)
        self._bucket_count = num_oov_buckets

    def size(self, name: str | None = None) -> Tensor:
        return super().size(name) + self._bucket_count

    def lookup(self, keys: Any, name: str | None = None) -> Any:
        if isinstance(keys, SparseTensor):
            return super().lookup(keys, name)
        known = super().lookup(keys := convert(keys))
        texts = keys if self.key_dtype is string else strings.as_string(keys)
        buckets = strings.string_to_hash_bucket_fast(texts, self._bucket_count) + super().size()
        return logic.where_v2(known >= 0, known, buckets, name=name)


def _index_table(initializer: Any, num_oov_buckets: int, default_value: int, name: str | None) -> StaticHashTable:
    if num_oov_buckets:
        return StaticVocabularyTable(initializer, num_oov_buckets, name=name)
    return StaticHashTable(initializer, default_value, name)


def _numbered(mapping: Any) -> tuple[Tensor, Tensor]:
    return (words := convert(mapping)), casts.cast(constants.range(shapes.size(words)), int64)


def index_table_from_tensor(
    mapping: Any,
    num_oov_buckets: int = 0,
    default_value: int = -1,
    hasher_spec: Any = None,
    dtype: Any = string,
    name: str | None = None,
) -> StaticHashTable:
    """A table from each item of a vector to its position."""
    reject_unsupported("index_table_from_tensor", hasher_spec=hasher_spec)
    with name_scope(name, "string_to_index"):
        return _index_table(
            KeyValueTensorInitializer(*_numbered(mapping), as_dtype(dtype)), num_oov_buckets, default_value, None
        )


def index_to_string_table_from_tensor(
    mapping: Any, default_value: str = "UNK", name: str | None = None
) -> StaticHashTable:
    with name_scope(name, "index_to_string"):
        words, numbers = _numbered(mapping)
        return StaticHashTable(KeyValueTensorInitializer(numbers, words), default_value)


def index_table_from_file(
    vocabulary_file: Any = None,
    num_oov_buckets: int = 0,
    vocab_size: int | None = None,
    default_value: int = -1,
    hasher_spec: Any = None,
    key_dtype: Any = dtypes.string,
    name: str | None = None,
    key_column_index: int = TextFileIndex.WHOLE_LINE,
    value_column_index: int = TextFileIndex.LINE_NUMBER,
    delimiter: str = "\t",
) -> StaticHashTable:
    """A table from each line of a file to its number, from 0."""
    reject_unsupported("index_table_from_file", hasher_spec=hasher_spec)
    lines = TextFileInitializer(
        vocabulary_file, key_dtype, key_column_index, int64, value_column_index, vocab_size, delimiter
    )
    return _index_table(lines, num_oov_buckets, default_value, name)


def index_to_string_table_from_file(
    vocabulary_file: Any,
    vocab_size: int | None = None,
    default_value: str = "UNK",
    name: str | None = None,
    key_column_index: int = TextFileIndex.LINE_NUMBER,
    value_column_index: int = TextFileIndex.WHOLE_LINE,
    delimiter: str = "\t",
) -> StaticHashTable:
    lines = TextFileInitializer(
        vocabulary_file, int64, key_column_index, string, value_column_index, vocab_size, delimiter
    )
    return StaticHashTable(lines, default_value, name)


def tables_initializer(name: str = "init_all_tables") -> Operation:
    """An op that fills all tables of the default graph."""
    return dependencies.group(*current_graph().get_collection(GraphKeys.TABLE_INITIALIZERS), name=name)
