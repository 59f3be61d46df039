"""Excel workbooks. Every sheet that has the text column is read."""

import zipfile
from collections.abc import Iterator
from itertools import chain, islice
from typing import Any

import pyarrow as pa

from .. import columns
from ..reading import Reading
from ..values import as_text
from .columnar import open_seekable
from .delimited import no_header
from .shape import TITLE_ROWS, header_row

MAX_UNPACKED_BYTES = 1 << 30
"""A sheet is parsed in memory."""


def read_xlsx(reading: Reading) -> Iterator[pa.Table]:
    from python_calamine import CalamineError, CalamineWorkbook

    if reading.start:
        return
    with open_seekable(reading) as source:
        if sum(item.file_size for item in zipfile.ZipFile(source).infolist()) > MAX_UNPACKED_BYTES:
            raise reading.refuse("unpacks to over 1 GB. Save it as CSV.")
        source.seek(0)
        try:
            yield from _read_sheets(reading, CalamineWorkbook.from_filelike(source))
        except CalamineError as error:
            raise reading.refuse(f"cannot be read as a workbook: {error}") from None


def _read_sheets(reading: Reading, book: Any) -> Iterator[pa.Table]:
    passed_over: dict[str, list[list[str]]] = {}
    found = False
    for name in book.sheet_names:
        sheet = book.get_sheet_by_name(name, load_merged_cells=False)
        cells = ([_value(c) for c in row] for row in (sheet.iter_rows() if sheet.height else ()))
        rows = (row for row in cells if any((as_text(c) or "").strip() for c in row))
        top = list(islice(rows, TITLE_ROWS))
        labels = [[(as_text(cell) or "").strip() for cell in row] for row in top]
        header = _header(reading, labels)
        if header is None:
            if top:
                passed_over[name] = labels[labels.index(max(labels, key=_filled)) :]
            continue
        found, (names, first) = True, header
        picks = [names.index(column) for column in reading.resolve(names, list)]
        texts = len(reading.selection.texts)
        yield from reading.tables(
            [as_text(row[at]) if n < texts else row[at] for n, at in enumerate(picks)]
            for row in chain(top[first:], rows)
        )
    for name, labels in passed_over.items():
        if not found:
            raise no_header(reading, labels)
        reading.notices.add(f'The sheet "{name}" of {reading.file.name} has no text column.')


def _header(reading: Reading, rows: list[list[str]]) -> tuple[list[str], int] | None:
    """The columns' names and the index of the first row of data."""
    if names := list(reading.options.columns):
        if not rows or len(rows[0]) < len(names):
            return None
        return names, int([*map(columns.fold, rows[0])] == [*map(columns.fold, names)])
    index = header_row(rows, reading)
    return None if index is None else (rows[index], index + 1)


def _filled(cells: list[str]) -> int:
    return sum(map(bool, cells))


def _value(cell: Any) -> Any:
    """A workbook stores every number as a float."""
    if isinstance(cell, float) and cell.is_integer():
        return int(cell)
    return None if cell == "" else cell
