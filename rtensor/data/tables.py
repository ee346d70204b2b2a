"""Lookup tables, such as a vocabulary. Each session fills its own, when `tables_initializer` is run."""

from __future__ import annotations

from typing import Any, NamedTuple

from rtensor._engine.core import dtypes
from rtensor._engine.core.context import executing_eagerly
from rtensor._engine.core.dtypes import as_dtype, int64, string
from rtensor._engine.core.errors import reject_unsupported
from rtensor._engine.core.operation import Operation
from rtensor._engine.core.scopes import GraphKeys, current_graph, name_scope
from rtensor._engine.core.tensor import Tensor
from rtensor._engine.ops import casts, constants, dependencies, logic, shapes, strings
from rtensor._engine.ops.build import apply, convert, create
from rtensor._engine.ops.sparse_tensor import SparseTensor
from rtensor.data.table_state import TextFileIndex as TextFileIndex


class HasherSpec(NamedTuple):
    """How unknown keys are spread over buckets. rtensor has only `FastHashSpec`."""

    hasher: str
    key: Any


FastHashSpec = HasherSpec("fasthash", None)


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
        with name_scope(self._name):
            filename = convert(self._filename, string, "asset_filepath")
            if not executing_eagerly() and filename.op.type == "Const":  # a SavedModel takes the file along
                current_graph().add_to_collection(GraphKeys.ASSET_FILEPATHS, filename)
            return create("InitializeTableFromTextFileV2", table.resource_handle, filename, **self._attrs)


class StaticHashTable:
    """Maps keys to values, and any other key to `default_value`."""

    def __init__(self, initializer: Any, default_value: Any, name: str | None = None) -> None:
        self._create(initializer, default_value, "", name)

    def _create(self, initializer: Any, default_value: Any, shared_name: str, name: str | None) -> None:
        self.key_dtype, self.value_dtype = initializer.key_dtype, initializer.value_dtype
        self.default_value = convert(default_value, self.value_dtype)
        attrs = {"key_dtype": self.key_dtype, "value_dtype": self.value_dtype, "shared_name": shared_name}
        self.resource_handle = apply("HashTableV2", name=name or "hash_table", **attrs)
        self.name = None if executing_eagerly() else self.resource_handle.op.name.rpartition("/")[2]
        self.initializer = self.init = initializer.initialize(self)
        current_graph().add_to_collection(GraphKeys.TABLE_INITIALIZERS, self.initializer)

    def size(self, name: str | None = None) -> Tensor:
        return apply("LookupTableSizeV2", self.resource_handle, name=name)

    def export(self, name: str | None = None) -> tuple[Tensor, ...]:
        """A vector of all keys, and one of their values."""
        types = {"Tkeys": self.key_dtype, "Tvalues": self.value_dtype}
        return tuple(create("LookupTableExportV2", self.resource_handle, name=name, **types).outputs)

    def lookup(self, keys: Any, name: str | None = None) -> Any:
        """The value of each element of a dense or a sparse tensor."""
        if isinstance(keys, SparseTensor):
            return keys._with_values(self.lookup(keys.values, name))
        keys, name = self._as_keys(keys), name or "hash_table_Lookup"
        return apply("LookupTableFindV2", self.resource_handle, keys, self.default_value, name=name)

    def _as_keys(self, given: Any) -> Tensor:
        keys = convert(given)
        if keys.dtype.base_dtype is not self.key_dtype and not (keys.dtype.is_integer and self.key_dtype is int64):
            raise TypeError(f"The table's keys are {self.key_dtype.name}, not {keys.dtype.name}.")
        return casts.cast(keys, self.key_dtype)


class HashTable(StaticHashTable):
    """The older class, of which those with one `shared_name` are one table in a session."""

    def __init__(
        self, initializer: Any, default_value: Any, shared_name: str | None = None, name: str | None = None
    ) -> None:
        self._create(initializer, default_value, shared_name or "", name)


class StaticVocabularyTable(StaticHashTable):
    """Maps keys to their numbers, and any other key by its hash to one of `num_oov_buckets` numbers after those."""

    def __init__(
        self, initializer: Any, num_oov_buckets: int, lookup_key_dtype: Any = None, name: str | None = None
    ) -> None:
        if num_oov_buckets <= 0:
            raise ValueError(f"num_oov_buckets must be > 0, not {num_oov_buckets}.")
        self._bucket_count, self._has_vocabulary = num_oov_buckets, initializer is not None
        wanted = as_dtype(lookup_key_dtype or getattr(initializer, "key_dtype", string))
        if initializer is None:
            self.key_dtype, self.value_dtype, self.name = int64 if wanted.is_integer else string, int64, name
        elif initializer.key_dtype.is_integer == wanted.is_integer:
            super().__init__(initializer, -1, name)
        else:
            raise TypeError(f"Keys of {initializer.key_dtype.name} cannot be looked up as {wanted.name}.")

    def _vocabulary_size(self, name: str | None = None) -> Tensor:
        return super().size(name) if self._has_vocabulary else convert(0, int64)

    def size(self, name: str | None = None) -> Tensor:
        return self._vocabulary_size(name) + self._bucket_count

    def lookup(self, keys: Any, name: str | None = None) -> Any:
        if isinstance(keys, SparseTensor):
            return super().lookup(keys, name)
        keys = self._as_keys(keys)
        texts = keys if self.key_dtype is string else strings.as_string(keys)
        buckets = strings.string_to_hash_bucket_fast(texts, self._bucket_count) + self._vocabulary_size()
        known = super().lookup(keys) if self._has_vocabulary else buckets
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
    reject_unsupported("index_table_from_tensor", hasher_spec=hasher_spec not in (None, FastHashSpec))
    with name_scope(name, "string_to_index"):
        words, numbers = _numbered(mapping)
        if words.dtype.is_integer != as_dtype(dtype).is_integer:
            raise ValueError(f"The mapping is {words.dtype.name}, but dtype is {as_dtype(dtype).name}.")
        keys = casts.cast(words, int64) if words.dtype.is_integer else words
        return _index_table(KeyValueTensorInitializer(keys, numbers), num_oov_buckets, default_value, None)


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
    reject_unsupported("index_table_from_file", hasher_spec=hasher_spec not in (None, FastHashSpec))
    key_dtype = int64 if as_dtype(key_dtype).is_integer else key_dtype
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


def initialize_all_tables(name: str = "init_all_tables") -> Any:
    """The older spelling of `tables_initializer`."""
    return tables_initializer(name)
