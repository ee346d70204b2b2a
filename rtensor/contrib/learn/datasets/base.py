"""`tf.contrib.learn.datasets.base`: tables of features and targets, from files on this machine."""

from __future__ import annotations

import csv
import os
from typing import Any, NamedTuple

import numpy as np

from rtensor._engine.core.errors import NotFoundError
from rtensor._engine.core.namespaces import declare_names
from rtensor._engine.core.static import Array
from rtensor._formats.durable import op_errors

__all__ = [
    "Dataset", "Datasets", "load_boston", "load_csv_with_header", "load_csv_without_header", "load_iris",
    "maybe_download",
]  # fmt: skip


class Dataset(NamedTuple):
    data: Array
    target: Array


class Datasets(NamedTuple):
    train: Any
    validation: Any
    test: Any


def _rows(filename: Any) -> list[list[str]]:
    """Those that are not blank."""
    with op_errors(f"read {filename}"), open(filename, newline="", encoding="utf-8-sig") as file:
        return [row for row in csv.reader(file) if "".join(row).strip()]


def _table(rows: list[list[str]], filename: Any, target_dtype: Any, features_dtype: Any, target_column: int) -> Dataset:
    if len(widths := set(map(len, rows))) != 1:
        raise ValueError(f"{filename} needs rows of one length, but has {sorted(widths) or 'no rows'}.")
    targets = [row.pop(target_column) for row in rows]
    try:
        return Dataset(np.array(rows, features_dtype), np.array(targets, target_dtype))
    except ValueError as error:
        raise ValueError(f"{filename} is not a table of numbers between commas: {error}") from None


def load_csv_without_header(filename: Any, target_dtype: Any, features_dtype: Any, target_column: int = -1) -> Dataset:
    """One column as the target, and the others as the data."""
    return _table(_rows(filename), filename, target_dtype, features_dtype, target_column)


def load_csv_with_header(filename: Any, target_dtype: Any, features_dtype: Any, target_column: int = -1) -> Dataset:
    """The same, after a line that starts with the number of rows and the number of features."""
    rows = _rows(filename)
    table = _table(rows[1:], filename, target_dtype, features_dtype, target_column)
    if [item.strip() for item in rows[0][:2]] != list(map(str, table.data.shape)):
        raise ValueError(f"{filename} has rows and features of {table.data.shape}, but its header says {rows[0][:2]}.")
    return table


def _given(data_path: Any, name: str) -> Any:
    if data_path is None:
        raise NotFoundError(None, None, f"rtensor comes without data. Pass the path of {name} as data_path.")
    return data_path


def load_iris(data_path: Any = None) -> Dataset:
    """Fisher's irises, from a file for `load_csv_with_header`."""
    return load_csv_with_header(_given(data_path, "iris.csv"), int, float)


def load_boston(data_path: Any = None) -> Dataset:
    """Boston's house prices, from a file for `load_csv_with_header`."""
    return load_csv_with_header(_given(data_path, "boston_house_prices.csv"), float, float)


def maybe_download(filename: str, work_directory: Any, source_url: str) -> str:
    """The path of a file that must be there already."""
    if not os.path.exists(path := os.path.join(work_directory, filename)):
        raise NotFoundError(None, None, f"rtensor does not download data. Save {source_url} as {path}.")
    return path


declare_names(__name__)
