"""A dataset of the rows of a query."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from rtensor import nest
from rtensor._engine.core import attr, dtypes
from rtensor._engine.core.dtypes import DType
from rtensor._engine.core.errors import InvalidArgumentError, Refusal, UnknownError
from rtensor._engine.core.opdef import Input
from rtensor._engine.ops.build import convert
from rtensor.data._structure import Spec
from rtensor.data.dataset import Dataset, made
from rtensor.data.streams import Items, Source, each, register_dataset

_INPUTS = ("driver_name", "data_source_name", "query")


def _column(connection: Any, value: Any, dtype: DType) -> Any:
    """SQLite converts a value of another type. NULL is zero or the empty string."""
    kind, sql_type = (
        (bytes, "BLOB") if dtype == dtypes.string else (float, "REAL") if dtype.is_floating else (int, "INT")
    )
    if value is None:
        value = kind()
    elif type(value) is not kind:
        [value] = connection.execute(f"SELECT CAST(? AS {sql_type})", [value]).fetchone()
    if dtype.is_integer and not dtype.min <= value <= dtype.max:
        raise Refusal(f"SqlDataset read {value}, which is out of range for {dtype.name}")
    return value if kind is bytes else np.array(value, dtype.as_numpy_dtype)


def _rows(path: str, query: str, types: Sequence[DType]) -> Items:
    import sqlite3

    def element(row: tuple[Any, ...]) -> list[Any]:
        if len(row) != len(types):
            raise Refusal(f"The query gives {len(row)} columns, but there are {len(types)} output_types")
        return [_column(connection, value, dtype) for value, dtype in zip(row, types, strict=True)]

    address = path if path == ":memory:" else f"{Path(path).absolute().as_uri()}?mode=ro"
    try:
        connection = sqlite3.connect(address, uri=True, check_same_thread=False)
    except sqlite3.Error as error:
        yield InvalidArgumentError(None, None, f"SqlDataset cannot open {path}: {error}.")
        return
    connection.text_factory = bytes
    with contextlib.closing(connection):
        try:
            yield from each(connection.execute(query), element)
        except sqlite3.Error as error:
            yield UnknownError(None, None, f"SqlDataset cannot run {query!r} on {path}: {error}.")


def _query(driver: bytes, path: bytes, query: bytes, *, output_types: Sequence[DType]) -> Source:
    if driver != b"sqlite":
        raise Refusal(f"has only the driver 'sqlite', not {driver.decode()!r}")
    for dtype in output_types:
        if not (dtype.is_integer or dtype in (dtypes.bool, dtypes.float64, dtypes.string)):
            raise Refusal(f"reads integers, bool, float64 and string, but not {dtype.name}")
    return Source(lambda visit: _rows(os.fsdecode(path), query.decode(), output_types))


register_dataset(
    "SqlDataset",
    [Input(name, dtypes.string) for name in _INPUTS],
    _query,
    "ExperimentalSqlDataset",
    output_types=attr.types,
)


class SqlDataset(Dataset):
    """A scalar for each column of each row that a query of an SQLite file gives. The file is only read."""

    def __init__(self, driver_name: Any, data_source_name: Any, query: Any, output_types: Any) -> None:
        given = (driver_name, data_source_name, query)
        inputs = [convert(value, dtypes.string, name) for value, name in zip(given, _INPUTS, strict=True)]
        types = tuple(output_types) if isinstance(output_types, list) else output_types
        specs = nest.map_structure(lambda dtype: Spec(dtypes.as_dtype(dtype), ()), types)
        vars(self).update(vars(made("SqlDataset", specs, *inputs)))
