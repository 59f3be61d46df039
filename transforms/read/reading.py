"""What a format's reader is given, and how it hands back rows."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import pyarrow as pa

from ..engine.arrays import TEXT
from ..engine.batch import INTERNAL
from ..engine.errors import InputError
from . import columns, types
from .columns import Selection
from .files import InputFile
from .options import InputOptions
from .values import text_array

REASON = INTERNAL + "reason"
DETAIL = INTERNAL + "detail"
BLOCK_BYTES = 1 << 20
_SHOWN_OF_LARGE_ROW = 1000


class Rejected(NamedTuple):
    content: bytes | str
    detail: str
    """The cause. It quotes none of the content, which the output may have to withhold."""
    reason: str = "unreadable"


Row = Sequence[Any] | Rejected
"""One value for each of the selection's names, or why there are none."""


@dataclass
class Reading:
    """One worker's share of one file: the rows that start between two byte offsets."""

    file: InputFile
    options: InputOptions
    selection: Selection
    start: int
    end: int
    notices: set[str] = field(default_factory=set)
    present: set[str] = field(default_factory=set)
    """The selection's other columns that the file turned out to have."""
    available: dict[str, bool] = field(default_factory=dict)
    """Some of the paths that JSON records have, for a message, and whether each is likely meant."""
    has_names: bool = False
    """Whether the text was found by a column's or a key's name."""

    def resolve(self, available: Sequence[str], hint: str = "") -> list[str]:
        """For a table: the file's column for each of the selection's names."""
        texts = self.resolve_texts(available, hint)
        others = columns.resolve_others(self.selection, available, self.file.name)
        self.present.update(others)
        return [*texts, *others.values()]

    def resolve_texts(self, available: Sequence[str], hint: str = "") -> list[str]:
        texts = columns.resolve_texts(self.selection, available, self.file.name, hint)
        self.has_names = True
        for name, found in texts.items():
            if self.selection.texts[name] is None and columns.fold(found) != name:
                self.notices.add(f'No column is named "{name}", so "{found}" was read.')
        return list(texts.values())

    def refuse(self, cause: str) -> InputError:
        return InputError(f"{self.file.name} {cause}")

    def undecodable(self, content: bytes | str) -> Rejected:
        return Rejected(content, f"not valid {self.options.encoding}")

    def too_large(self, content: bytes | str) -> Rejected:
        detail = f"over input.max_row_bytes ({self.options.max_row_bytes:,})"
        return Rejected(content[:_SHOWN_OF_LARGE_ROW], detail, "too_large")

    def table(self, values: Sequence[pa.Array | pa.ChunkedArray]) -> pa.Table:
        texts = len(self.selection.texts)
        arrays = [*(column.cast(TEXT) for column in values[:texts]), *values[texts:]]
        return pa.table(arrays, self.selection.names)

    def tables(self, rows: Iterable[Row]) -> Iterator[pa.Table]:
        """Gather rows made in Python into tables of about a block."""
        pending: list[Row] = []
        size = 0
        for row in rows:
            pending.append(row)
            size += 50 + len(row[0] or "")
            if size >= BLOCK_BYTES:
                yield self._from_rows(pending)
                pending, size = [], 0
        if pending:
            yield self._from_rows(pending)

    def _from_rows(self, rows: list[Row]) -> pa.Table:
        width, texts = len(self.selection.names), len(self.selection.texts)
        rejected = [row if isinstance(row, Rejected) else None for row in rows]
        if any(rejected):
            blank = (None,) * (width - 1)
            rows = [(_legible(r.content), *blank) if isinstance(r, Rejected) else r for r in rows]
        values = list(zip(*rows, strict=True))
        known = self.selection.types
        others = [
            pa.array(column, known[name]) if name in known else types.array(column)
            for name, column in zip(self.selection.others, values[texts:], strict=True)
        ]
        table = self.table([*map(text_array, values[:texts]), *others])
        if not any(rejected):
            return table
        reasons = text_array([row and row.reason for row in rejected])
        details = text_array([row and row.detail for row in rejected])
        return table.append_column(REASON, reasons).append_column(DETAIL, details)


def _legible(content: bytes | str) -> str:
    if isinstance(content, str):
        return content.encode(errors="backslashreplace").decode()
    return content.decode(errors="backslashreplace")
