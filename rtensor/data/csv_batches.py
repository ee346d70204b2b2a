"""`make_csv_dataset`: batches of named columns from CSV files."""

from __future__ import annotations

import itertools
from collections import OrderedDict
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from rtensor import gfile
from rtensor._engine.core import dtypes
from rtensor._engine.core.dtypes import DType
from rtensor._engine.ops.build import convert
from rtensor.data._file_datasets import CsvDataset
from rtensor.data.csv import read_fields
from rtensor.data.dataset import Dataset, made

_LARGEST = float(np.finfo(np.float32).max)
#: From the narrowest. A column gets the first that holds all of the values that are looked at.
_INFERRED = (dtypes.int32, dtypes.int64, dtypes.float32, dtypes.float64, dtypes.string)


def _narrowest(field: str) -> DType:
    try:
        number = int(field)
        return next(dtype for dtype in _INFERRED[:2] if dtype.min <= number <= dtype.max)
    except (ValueError, StopIteration):
        pass
    try:
        return dtypes.float32 if abs(float(field)) <= _LARGEST else dtypes.float64
    except ValueError:
        return dtypes.string


def _inferred_dtypes(rows: Iterator[list[str]], width: int, selected: Sequence[int], na_value: str) -> list[DType]:
    found: list[set[DType]] = [set() for _ in selected]
    for row in rows:
        if len(row) != width:
            raise ValueError(f"A row has {len(row)} fields, but there are {width} columns: {row}")
        for kinds, column in zip(found, selected, strict=True):
            if row[column] not in ("", na_value):
                kinds.add(_narrowest(row[column]))
    return [max(kinds, key=_INFERRED.index, default=dtypes.string) for kinds in found]


def _column_numbers(wanted: Sequence[Any], names: Sequence[str]) -> list[int]:
    if unknown := [item for item in wanted if item not in names and item not in range(len(names))]:
        raise ValueError(f"select_columns has {unknown[0]!r}, but the columns are {list(names)}.")
    numbers = sorted(names.index(item) if isinstance(item, str) else int(item) for item in wanted)
    if len(set(numbers)) < len(numbers):
        raise ValueError(f"select_columns names a column twice: {wanted}")
    return numbers


def make_csv_dataset(
    file_pattern: Any,
    batch_size: int,
    column_names: Sequence[str] | None = None,
    column_defaults: Sequence[Any] | None = None,
    label_name: str | None = None,
    select_columns: Sequence[Any] | None = None,
    field_delim: str = ",",
    use_quote_delim: bool = True,
    na_value: str = "",
    header: bool = True,
    num_epochs: int | None = None,
    shuffle: bool = True,
    shuffle_buffer_size: int = 10000,
    shuffle_seed: int | None = None,
    prefetch_buffer_size: int | None = None,
    num_parallel_reads: int | None = None,
    sloppy: bool = False,
    num_rows_for_inference: int | None = 100,
    compression_type: str | None = None,
    ignore_errors: bool = False,
) -> Dataset:
    """Dictionaries with a batch of each column; or with `label_name`, pairs of the other columns and that one.

    The names come from the header, and the dtypes from the first rows, unless they are given.
    """
    if isinstance(file_pattern, list | tuple):
        paths = [path for pattern in file_pattern for path in sorted(gfile.Glob(pattern))]
    else:
        paths = sorted(gfile.Glob(file_pattern))
    if not paths:
        raise ValueError(f"No files match {file_pattern}.")

    def rows_of(path: str) -> Iterator[list[str]]:
        return read_fields(path, compression_type or "", field_delim, use_quote_delim)

    if column_names is None:
        if not header:
            raise ValueError("Without a header, make_csv_dataset needs column_names.")
        column_names, *others = (next(rows_of(path), []) for path in paths)
        if not column_names or any(other != column_names for other in others):
            raise ValueError("All the files must start with the same header.")
    if len(set(column_names)) < len(column_names):
        raise ValueError(f"The names of the columns must differ, but are {column_names}.")
    selected = _column_numbers(column_names if select_columns is None else select_columns, column_names)
    names = [column_names[number] for number in selected]
    if label_name is not None and label_name not in names:
        raise ValueError(f"label_name is {label_name!r}, but the columns are {names}.")
    if column_defaults is None:
        rows = (row for path in paths for row in itertools.islice(rows_of(path), int(header), None))
        kinds = _inferred_dtypes(itertools.islice(rows, num_rows_for_inference), len(column_names), selected, na_value)
        column_defaults = [convert(["" if kind is dtypes.string else 0], kind) for kind in kinds]
    if len(column_defaults) != len(names):
        raise ValueError(f"column_defaults has {len(column_defaults)} entries, but there are {len(names)} columns.")

    def records_of(path: Any) -> Dataset:
        columns = None if select_columns is None else selected
        records = CsvDataset(
            path, column_defaults, compression_type, None, header, field_delim, use_quote_delim, na_value, columns
        )
        return made("IgnoreErrorsDataset", records.element_spec, records) if ignore_errors else records

    def named(*columns: Any) -> Any:
        features = OrderedDict(zip(names, columns, strict=True))
        return features if label_name is None else (features, features.pop(label_name))

    dataset = Dataset.from_tensor_slices(paths)
    if shuffle:
        dataset = dataset.shuffle(len(paths), shuffle_seed)
    dataset = dataset.interleave(records_of, max(num_parallel_reads or 1, 1))
    if shuffle:
        dataset = dataset.shuffle(shuffle_buffer_size, shuffle_seed)
    return dataset.repeat(num_epochs).batch(batch_size, drop_remainder=num_epochs is None).map(named)
