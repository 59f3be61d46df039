"""The rows that one worker holds at a time, with an account of those that it dropped."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pyarrow as pa

from .arrays import TEXT, series, whole
from .errors import InputError
from .findings import Findings
from .layout import load_layout

INTERNAL = "corpusmill:"
"""The prefix of columns that stages use and the dataset leaves out."""
DERIVED = INTERNAL + "derived:"
"""The prefix of columns that follow from the text, and are void once it changes."""
_NEEDED = INTERNAL + "input:"
KEPT = INTERNAL + "kept:"
"""The prefix under which a dropped row has the user's own columns."""
TOKEN_COLUMNS = ("input_ids", "token_type_ids", "attention_mask", "labels")
POSITION = INTERNAL + "position"
"""A row's number in the whole input. Order, file and row all follow from it."""
KEPT_POSITION = INTERNAL + "kept_position"
PRECEDENCE = INTERNAL + "precedence"
"""Set where the input came split. Of two rows that match, one with a lower number always stays."""
WHOLE_TEXT = INTERNAL + "whole_text"
"""Set once rows are cut into windows. A row's first window has its text here, and the others null."""
ANNOTATIONS = INTERNAL + "annotations"
"""A task's own column that stays with a row when it is dropped."""

DROPPED = pa.schema(
    {
        POSITION: pa.int64(),
        "reason": TEXT,
        "text": TEXT,
        "target": TEXT,
        "detail": TEXT,
        KEPT_POSITION: pa.int64(),
        "kept_file": TEXT,
        "kept_row": pa.int64(),
    }
)


def needed_column(name: str) -> str:
    """Where a batch holds an input column that a step uses. A kept column of that name will do."""
    return _NEEDED + name


def plain_name(column: str) -> str:
    return column.removeprefix(_NEEDED)


@dataclass(frozen=True)
class Batch:
    rows: pa.Table
    texts: tuple[str, ...] = ("text",)
    """The columns that hold text: one, or the two sides of a pair."""
    dropped: tuple[pa.Table, ...] = ()
    findings: Findings = field(default_factory=Findings)
    layout_file: str | None = None
    keeps_all: bool = False
    """For serving, where every text gets an answer: `drop` then does nothing, and no figures are noted."""
    metadata: dict[str, str] | None = None
    """For the schema of the dataset's files."""
    rules_by_row: dict[int, list[str]] | None = None
    """For the preview: cleaning notes here which rules changed the row at each position."""

    def __len__(self) -> int:
        return self.rows.num_rows

    def __getitem__(self, name: str) -> pa.Array:
        if name.startswith(_NEEDED) and name not in self.rows.column_names:
            name = plain_name(name)
            if name not in self.rows.column_names:
                raise InputError(
                    f'The rows have no column "{name}". Theirs are: {", ".join(self.visible)}.'
                )
        return whole(self.rows[name])

    def input_column(self, name: str) -> pa.Array:
        return self[needed_column(name)]

    @property
    def visible(self) -> list[str]:
        """The names of the columns that are not internal."""
        return [name for name in self.rows.column_names if not name.startswith(INTERNAL)]

    def describe(self, positions: np.ndarray) -> list[str]:
        """Where these rows came from, in words."""
        if self.layout_file is None:
            return [f"row {position}" for position in positions]
        return load_layout(self.layout_file).describe(positions)

    def dropped_rows(self) -> pa.Table:
        return pa.concat_tables(self.dropped, promote_options="default")

    def whole_rows(self) -> "Batch":
        """One for each row of the input, also where that was cut into windows."""
        if WHOLE_TEXT not in self.rows.column_names:
            return self
        firsts = replace(self, rows=self.rows.filter(self[WHOLE_TEXT].is_valid()))
        return firsts.with_columns({self.texts[-1]: firsts[WHOLE_TEXT]})

    def numbers(self, name: str) -> np.ndarray:
        return self[name].to_numpy(zero_copy_only=False)

    def with_columns(self, columns: dict[str, Any]) -> "Batch":
        existing = dict(zip(self.rows.column_names, self.rows.columns, strict=True))
        return replace(self, rows=pa.table(existing | columns))

    def drop(self, rows: np.ndarray, reason: str | pa.Array, **details: Any) -> "Batch":
        """Move the rows with these indices to the dropped ones: the only way that a row leaves.

        `details` are further columns of DROPPED, each one value or a value for every row.
        """
        if not len(rows) or self.keeps_all:
            return self
        columns = {
            name: self[source].take(rows)
            for name, source in zip((POSITION, "text", "target"), (POSITION, *self.texts))  # noqa: B905
        } | {"reason": reason, **details}
        gone = pa.table(
            [_column(columns.get(field.name), field.type, len(rows)) for field in DROPPED], DROPPED
        )
        if ANNOTATIONS in self.rows.column_names:
            gone = gone.append_column(ANNOTATIONS, self[ANNOTATIONS].take(rows))
        made_here = (*self.texts, *TOKEN_COLUMNS[:-1])
        for name in (name for name in self.visible if name not in made_here):
            gone = gone.append_column(KEPT + name, self[name].take(rows))
        self.findings.counts["dropped"].update(dict(series(gone["reason"]).value_counts().rows()))
        stays = np.ones(len(self), bool)
        stays[rows] = False
        return replace(self, rows=self.rows.filter(stays), dropped=(*self.dropped, gone))


def _column(values: Any, kind: pa.DataType, size: int) -> pa.Array:
    if values is None or isinstance(values, str):
        return pa.repeat(pa.scalar(values, kind), size)
    return values.cast(kind) if isinstance(values, pa.Array) else pa.array(values, kind)
