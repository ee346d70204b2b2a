"""Records of CSV, as RFC 4180 has them: `decode_csv`, and the reading of whole files."""

from __future__ import annotations

import functools
import operator
import re
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from rtensor._engine.core import attr, dtypes
from rtensor._engine.core.dims import Dims, element_count
from rtensor._engine.core.errors import InvalidArgumentError, Refusal
from rtensor._engine.core.opdef import Input, OpDef, register
from rtensor._engine.core.static import Array, Static
from rtensor._engine.core.tensor import Tensor
from rtensor._engine.core.values import as_ints
from rtensor._engine.ops import batch_rules
from rtensor._engine.ops.build import create
from rtensor._engine.ops.strings import NUMBERS, number_from, quoted
from rtensor._formats.records import input_files

_OTHER_DELIMITERS = {b",": "','", b";": "';'", b"\t": r"'\t'", b"|": "'|'"}
_NOT_A_NUMBER = "If that line is a header, skip it. If the field marks a missing value, pass it as na_value."


class Parser:
    """From a record to a scalar for each column. A default without elements marks a column as required."""

    def __init__(
        self, defaults: Sequence[Any], delimiter: bytes, use_quotes: bool, missing: bytes, selected: Sequence[int]
    ) -> None:
        if len(delimiter) != 1:
            raise Refusal(f"needs one character for field_delim, but got {quoted(delimiter)}")
        if selected and (len(selected) != len(defaults) or selected[0] < 0 or list(selected) != sorted(set(selected))):
            raise Refusal(f"needs one increasing column number for each of record_defaults, but got {list(selected)}")
        arrays = [np.asarray(x, object if isinstance(x, bytes) else None) for x in defaults]
        self._columns = [(None if x.dtype.hasobject else x.dtype.type, x.flat[0] if x.size else None) for x in arrays]
        self._kinds: list[Any] = [kind or bytes for kind, _ in self._columns]
        self._delimiter, self._missing, self._selected = delimiter, missing, selected
        self.use_quotes = use_quotes

    def is_blank(self, line: bytes) -> bool:
        """Whether the line has nothing, not even the delimiters of a record of missing values."""
        has_delimiters = len(self._columns) > 1 or any(self._selected)
        return has_delimiters and not line.strip(b" ") and self._delimiter not in line

    def split(self, record: bytes) -> list[bytes]:
        return self._split_quoted(record) if self.use_quotes and b'"' in record else record.split(self._delimiter)

    def __call__(self, record: bytes) -> list[Any]:
        fields = self.split(record)
        if self._selected:
            fields = [fields[number] for number in self._selected if number < len(fields)]
        if len(fields) != len(self._columns):
            others = [name for mark, name in _OTHER_DELIMITERS.items() if mark != self._delimiter and mark in record]
            hint = f"If its fields are separated by {others[0]}, pass that as field_delim." if others else ""
            raise Refusal(f"expects {len(self._columns)} fields, but found {len(fields)} in {quoted(record)}", hint)
        if b"_" not in record and b"" not in fields and self._missing not in fields:
            try:
                return list(map(operator.call, self._kinds, fields))
            except (OverflowError, ValueError):
                pass  # the long way finds out which field it was
        return self._with_defaults(fields, record)

    def _with_defaults(self, fields: list[bytes], record: bytes) -> list[Any]:
        values: list[Any] = []
        for field, (kind, default) in zip(fields, self._columns, strict=True):
            if not field or field == self._missing:
                value, fault = default, "is required, but missing"
            else:
                value, fault = number_from(field, kind) if kind else field, "is not a valid"
            if value is None:
                wanted = f" {kind.__name__}: {quoted(field)}" if kind and fault.endswith("valid") else ""
                hint = _NOT_A_NUMBER if wanted and not field[:1].isdigit() else ""
                raise Refusal(f"cannot read {quoted(record)}: field {len(values)} {fault}{wanted}", hint)
            values.append(value)
        return values

    def _split_quoted(self, record: bytes) -> list[bytes]:
        fields: list[bytes] = []
        position, pattern = 0, _field_pattern(self._delimiter)
        while position <= len(record):
            if (match := pattern.match(record, position)) is None:
                raise Refusal(
                    f"found a stray or unclosed quote in field {len(fields)} of {quoted(record)}",
                    "Quote the whole field and double the quotes inside it, or pass use_quote_delim=False.",
                )
            fields.append(match[2] if match[1] is None else match[1].replace(b'""', b'"'))
            position = match.end() + 1
        return fields


@functools.cache
def _field_pattern(delimiter: bytes) -> re.Pattern[bytes]:
    return re.compile(rb'(?:"((?:[^"]++|"")*+)"|([^"%b]*+))(?=%b|\Z)' % ((re.escape(delimiter),) * 2))


def _records(lines: Iterator[bytes], use_quotes: bool) -> Iterator[tuple[int, bytes]]:
    """Each record and the number of its first line. A quoted field may go on over several."""
    held: list[bytes] = []
    is_quoted, number = False, 0
    for number, line in enumerate(lines, 1):
        held.append(line)
        is_quoted ^= bool(use_quotes and line.count(b'"') % 2)
        if not is_quoted:
            yield number + 1 - len(held), b"\n".join(held)
            held = []
    if held:
        yield number + 1 - len(held), b"\n".join(held)


def read_table(path: str, compression: str, has_header: bool, parser: Parser) -> Iterator[Any]:
    """The values of each record of a file, or an error in the place of a bad one."""
    records = _records(input_files.without_blank_end(input_files.lines(path, compression)), parser.use_quotes)
    if has_header and next(records, None) is None:
        raise InvalidArgumentError(None, None, f"'{path}' is empty, but should start with a header.")
    for number, record in records:
        if parser.is_blank(record):
            continue
        try:
            yield parser(record)
        except Refusal as refusal:
            message = f"At line {number} of '{path}', CsvDataset {refusal.complaint}. {refusal.hint}"
            yield InvalidArgumentError(None, None, message.rstrip())


def read_fields(path: str, compression: str, delimiter: str, use_quotes: bool) -> Iterator[list[str]]:
    """The fields of each record of a file that is not blank, as text."""
    try:
        parser = Parser([], delimiter.encode(), use_quotes, b"", ())
        for _, record in _records(input_files.lines(path, compression), use_quotes):
            if record.strip():
                yield [field.decode(errors="replace") for field in parser.split(record)]
    except Refusal as refusal:
        raise ValueError(f"The reader of '{path}' {refusal.complaint}. {refusal.hint}".rstrip()) from None


def _columns_shape(records: Static, *defaults: Static, **attrs: Any) -> list[Dims]:
    for default in defaults:
        if (default.rank or 0) > 1 or (element_count(default.dims) or 0) > 1:
            raise Refusal(f"needs one value or none in each of record_defaults, but got shape {default}")
    return [records.dims] * len(defaults)


def _decode(
    xp: Any, records: Array, *defaults: Array, field_delim: str, use_quote_delim: bool, na_value: str, select_cols: Any
) -> list[Array]:
    parser = Parser(defaults, field_delim.encode(), use_quote_delim, na_value.encode(), select_cols)
    columns = zip(*map(parser, records.flat), strict=True) if records.size else [()] * len(defaults)
    return [np.array(column, x.dtype).reshape(records.shape) for column, x in zip(columns, defaults, strict=True)]


register(OpDef(
    "DecodeCSV", (Input("records", dtypes.string), Input("record_defaults", "OUT_TYPE", is_list=True, is_mixed=True)),
    _columns_shape, _decode, outputs=("OUT_TYPE", ...), dtypes=NUMBERS | {dtypes.string}, allocates=True,
    attrs={
        "field_delim": attr.string(","), "use_quote_delim": attr.bool(True), "na_value": attr.string(""),
        "select_cols": attr.ints(()),
    },
    batch=batch_rules.first_input(vectorize=batch_rules.unchanged),
))  # fmt: skip


def decode_csv(
    records: Any,
    record_defaults: Sequence[Any],
    field_delim: str = ",",
    use_quote_delim: bool = True,
    name: str | None = None,
    na_value: str = "",
    select_cols: Sequence[int] | None = None,
) -> list[Tensor]:
    """A tensor for each column, in the shape of `records`. Each default gives a dtype; an empty one needs a value."""
    selected = () if select_cols is None else as_ints(select_cols)
    is_increasing = list(selected) == sorted({number for number in selected if number >= 0})
    if select_cols is not None and (len(selected) != len(record_defaults) or not is_increasing):
        raise ValueError(f"select_cols must increase, and have a column for each of record_defaults: {select_cols}")
    attrs = {
        "field_delim": field_delim,
        "use_quote_delim": use_quote_delim,
        "na_value": na_value,
        "select_cols": selected,
    }
    return create("DecodeCSV", records, record_defaults, name=name, **attrs).outputs[:]
