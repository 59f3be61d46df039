"""What a format's reader is given, and how it hands back rows."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple
from zipfile import ZipFile

import pyarrow as pa

from ..engine.arrays import TEXT
from ..engine.batch import INTERNAL
from ..engine.errors import InputError
from . import columns, types
from .advice import no_text_column
from .columns import Selection
from .files import InputFile
from .options import InputOptions
from .values import text_array

REASON = INTERNAL + "reason"
DETAIL = INTERNAL + "detail"
BLOCK_BYTES = 1 << 20
SHOWN_OF_LARGE_ROW = 1000
_LEFT_OUT_NOTED = 100


class Rejected(NamedTuple):
    content: bytes | str
    detail: str
    """The cause. It quotes none of the content, which the output may have to withhold."""
    reason: str = "unreadable"


Row = Sequence[Any] | Rejected
"""One value for each text and each other column, or why there are none."""
FewRows = Callable[[], Sequence[Mapping[str, Any]]]
"""Gives a few of a file's rows, for a message."""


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
    absent: set[str] = field(default_factory=set)
    """The selection's other columns that this table surely lacks. Its reader gives no values for them."""
    left_out: dict[str, None] = field(default_factory=dict)
    """The file's columns that the selection does not name."""
    archive: ZipFile | None = None
    """The zip file that holds this one, if it is open already."""

    @property
    def others(self) -> list[str]:
        return [name for name in self.selection.others if name not in self.absent]

    def resolve(self, available: Sequence[str], sample: FewRows, hint: str = "") -> list[str]:
        """For a table: the file's column for each text, and for each of `others`."""
        texts = self.resolve_texts(available, sample, hint)
        found = {name: columns.find(own, available) for name, own in self.selection.others.items()}
        self.absent = {name for name, column in found.items() if column is None}
        self.present.update(self.others)
        if self.absent:
            self.available.update(dict.fromkeys(available, False))
        used = [*texts, *filter(None, found.values())]
        self.leave_out(available, used)
        return used

    def leave_out(self, available: Iterable[str], used: Sequence[str]) -> None:
        """A nested column counts by its top, and only if none of it is used."""
        named = (name for names in self.selection.texts.values() for name in names)
        tops = {columns.fold(name).partition(".")[0] for name in (*used, *named)}
        for top in (name.partition(".")[0] for name in available):
            if top and columns.fold(top) not in tops and len(self.left_out) < _LEFT_OUT_NOTED:
                self.left_out[top] = None

    def resolve_texts(self, available: Sequence[str], sample: FewRows, hint: str = "") -> list[str]:
        texts = columns.text_columns(self.selection, available)
        if texts is None:
            raise InputError(
                no_text_column(self.file.name, self.selection, available, sample()) + hint
            )
        self.has_names = True
        if self.selection.guesses_text and columns.fold(texts[0]) != "text":
            self.notices.add(f'No column is named "text", so "{texts[0]}" was read.')
        return texts

    def refuse(self, cause: str) -> InputError:
        return InputError(f"{self.file.name} {cause}")

    def undecodable(self, content: bytes | str) -> Rejected:
        return Rejected(content, f"not valid {self.options.encoding}")

    def too_large(self, content: bytes | str) -> Rejected:
        detail = too_large_detail(self.options.max_row_bytes)
        return Rejected(content[:SHOWN_OF_LARGE_ROW], detail, "too_large")

    def table(self, values: Sequence[pa.Array | pa.ChunkedArray]) -> pa.Table:
        texts = len(self.selection.texts)
        arrays = [*(column.cast(TEXT) for column in values[:texts]), *values[texts:]]
        given = dict(zip([*self.selection.texts, *self.others], arrays, strict=True))
        nulls = {name: pa.nulls(len(arrays[0])) for name in self.absent}
        return pa.table(given | nulls).select(self.selection.names)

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
        texts = len(self.selection.texts)
        width = texts + len(self.others)
        rejected = [row if isinstance(row, Rejected) else None for row in rows]
        if any(rejected):
            blank = (None,) * (width - 1)
            rows = [(_legible(r.content), *blank) if isinstance(r, Rejected) else r for r in rows]
        values = list(zip(*rows, strict=True))
        known = self.selection.types
        others = [
            pa.array(column, known[name]) if name in known else types.array(column)
            for name, column in zip(self.others, values[texts:], strict=True)
        ]
        table = self.table([*map(text_array, values[:texts]), *others])
        if not any(rejected):
            return table
        reasons = text_array([row and row.reason for row in rejected])
        details = text_array([row and row.detail for row in rejected])
        return table.append_column(REASON, reasons).append_column(DETAIL, details)


def too_large_detail(max_row_bytes: int) -> str:
    return f"over input.max_row_bytes ({max_row_bytes:,})"


def _legible(content: bytes | str) -> str:
    if isinstance(content, str):
        return content.encode(errors="backslashreplace").decode()
    return content.decode(errors="backslashreplace")
