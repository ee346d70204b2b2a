"""Datasets of the lines or records of files."""

from __future__ import annotations

import functools
import os
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from rtensor._engine.core import dtypes
from rtensor._engine.core.errors import OpError
from rtensor._engine.core.opdef import Input, OtherName, mixed
from rtensor._engine.core.tensor import Tensor
from rtensor._engine.ops import shapes
from rtensor._engine.ops.build import convert
from rtensor._formats.paths import local_path
from rtensor._formats.records import input_files
from rtensor.data import csv
from rtensor.data._structure import Spec
from rtensor.data.dataset import Dataset, made
from rtensor.data.streams import PRIVATE_ELEMENT, PRIVATE_TYPES, Items, Source, counts, positive, register_dataset

_TEXT = Spec(dtypes.string, ())
_NAMES, _COMPRESSION = Input("filenames", dtypes.string), Input("compression_type", dtypes.string)
_FILES = [_NAMES, _COMPRESSION, *counts("buffer_size")]


def _reading(names: Any, compression: bytes, read: Callable[[str, str], Iterator[Any]]) -> Source:
    """The elements of each file in turn. One that is damaged gives an error, and then comes the next."""

    def elements(name: bytes) -> Items:
        try:
            yield from read(local_path(name), compression.decode())
        except OpError as error:
            yield error

    listed = [names] if isinstance(names, bytes) else names.ravel().tolist()
    return Source(lambda visit: (element for name in listed for element in elements(name)))


def _fixed(names: Any, header: int, size: int, footer: int, buffer_size: int, compression: bytes) -> Source:
    sizes = positive(size, "record_bytes"), int(header), int(footer)
    return _reading(
        names, compression, lambda path, kind: zip(input_files.fixed_records(path, kind, *sizes, is_strict=True))
    )


def _whole_records(read: Callable[[str, str], Iterator[bytes]], names: Any, compression: bytes, buffer: int) -> Source:
    return _reading(names, compression, lambda path, kind: zip(read(path, kind)))


def _table(names: Any, compression: bytes, buffer_size: int, header: bool, *settings: Any) -> Source:
    delimiter, use_quotes, missing, selected, *defaults = settings
    parser = csv.Parser(defaults, delimiter, use_quotes, missing, selected.tolist())
    return _reading(names, compression, lambda path, kind: csv.read_table(path, kind, header, parser))


register_dataset("TextLineDataset", _FILES, functools.partial(_whole_records, input_files.lines), **PRIVATE_ELEMENT)
register_dataset(
    "TFRecordDataset", _FILES, functools.partial(_whole_records, input_files.tf_records), **PRIVATE_ELEMENT
)
register_dataset(
    "FixedLengthRecordDatasetV2",
    [_NAMES, *counts("header_bytes", "record_bytes", "footer_bytes", "buffer_size"), _COMPRESSION],
    _fixed,
    OtherName("FixedLengthRecordDataset", given={"compression_type": ""}),
    **PRIVATE_ELEMENT,
)
register_dataset(
    "CSVDataset",
    [
        *_FILES, Input("header", dtypes.bool), Input("field_delim", dtypes.string),
        Input("use_quote_delim", dtypes.bool), Input("na_value", dtypes.string), *counts("select_cols"),
        mixed("record_defaults", "Tdefaults"),
    ],
    _table,
    "ExperimentalCSVDataset",
    is_internal=True,
    Tdefaults=PRIVATE_TYPES,
)  # fmt: skip


def _names(filenames: Any, name: str | None = None) -> Tensor:
    paths = filenames if isinstance(filenames, list | tuple) else [filenames]
    if any(isinstance(path, os.PathLike) for path in paths):
        filenames = list(map(os.fspath, paths))
    return convert(filenames, dtypes.string, name)


class _Files(Dataset):
    def _read(self, op_type: str, filenames: Any, compression: Any, at_once: int | None, *sizes: Any) -> None:
        def read(name: Tensor) -> Dataset:
            kind = "" if compression is None else compression
            return made(op_type, _TEXT, name, *((*sizes, 0, kind) if sizes else (kind, 0)))  # 0 is the buffer's size

        files = filenames
        if not isinstance(files, Dataset):
            files = made("TensorSliceDataset", _TEXT, [shapes.reshape(_names(filenames), [-1], "flat_filenames")])
        elif files.element_spec not in (_TEXT, Spec(dtypes.string, None)):
            raise TypeError(f"A dataset of file names must have scalar strings, not {files.element_spec}.")
        vars(self).update(vars(files.flat_map(read) if at_once is None else files.interleave(read, at_once)))


class TextLineDataset(_Files):
    """The lines of text files, without their endings."""

    def __init__(
        self,
        filenames: Any,
        compression_type: Any = None,
        buffer_size: int | None = None,
        num_parallel_reads: int | None = None,
    ) -> None:
        self._read("TextLineDataset", filenames, compression_type, num_parallel_reads)


class TFRecordDataset(_Files):
    """The records of TFRecord files."""

    def __init__(
        self,
        filenames: Any,
        compression_type: Any = None,
        buffer_size: int | None = None,
        num_parallel_reads: int | None = None,
    ) -> None:
        self._read("TFRecordDataset", filenames, compression_type, num_parallel_reads)


class FixedLengthRecordDataset(_Files):
    """The runs of `record_bytes` between the header and the footer of each file."""

    def __init__(
        self,
        filenames: Any,
        record_bytes: int,
        header_bytes: int | None = None,
        footer_bytes: int | None = None,
        buffer_size: int | None = None,
        compression_type: Any = None,
        num_parallel_reads: int | None = None,
    ) -> None:
        sizes = [0 if size is None else size for size in (header_bytes, record_bytes, footer_bytes)]
        self._read("FixedLengthRecordDatasetV2", filenames, compression_type, num_parallel_reads, *sizes)


class CsvDataset(Dataset):
    """A tuple of scalars for each record of CSV files. A dtype among `record_defaults` marks a required column."""

    def __init__(
        self,
        filenames: Any,
        record_defaults: Sequence[Any],
        compression_type: Any = None,
        buffer_size: int | None = None,
        header: bool = False,
        field_delim: str = ",",
        use_quote_delim: bool = True,
        na_value: str = "",
        select_cols: Sequence[int] | None = None,
    ) -> None:
        files = [_names(filenames, "filenames"), convert(compression_type or "", name="compression_type")]
        given = [convert([], x) if isinstance(x, dtypes.DType) else x for x in record_defaults]
        defaults = [convert(x, name=f"record_defaults_{index}") for index, x in enumerate(given)]
        settings = [
            convert(buffer_size or 0, dtypes.int64, "buffer_size"),
            convert(header, name="header"),
            convert(field_delim, name="field_delim"),
            convert(use_quote_delim, name="use_quote_delim"),
            convert(na_value, name="na_value"),
            convert([] if select_cols is None else select_cols, dtypes.int64, "select_cols"),
        ]
        specs = tuple(Spec(x.dtype.base_dtype, ()) for x in defaults)
        vars(self).update(vars(made("CSVDataset", specs, *files, *settings, defaults)))
