"""The rows that one worker holds at a time, with an account of those that it dropped."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pyarrow as pa

from .arrays import TEXT, whole
from .findings import Findings

INTERNAL = "corpusmill:"
"""The prefix of columns that stages use and the dataset leaves out."""
POSITION = INTERNAL + "position"
"""A row's number in the whole input. Order, file and row all follow from it."""
KEPT_POSITION = INTERNAL + "kept_position"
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


@dataclass(frozen=True)
class Batch:
    rows: pa.Table
    texts: tuple[str, ...] = ("text",)
    """The columns that hold text: one, or the two sides of a pair."""
    dropped: tuple[pa.Table, ...] = ()
    findings: Findings = field(default_factory=Findings)

    def __len__(self) -> int:
        return self.rows.num_rows

    def __getitem__(self, name: str) -> pa.Array:
        return whole(self.rows[name])

    def numbers(self, name: str) -> np.ndarray:
        return self[name].to_numpy(zero_copy_only=False)

    def with_columns(self, columns: dict[str, Any]) -> "Batch":
        existing = dict(zip(self.rows.column_names, self.rows.columns, strict=True))
        return replace(self, rows=pa.table(existing | columns))

    def drop(self, rows: np.ndarray, reason: str | pa.Array, **details: Any) -> "Batch":
        """Move the rows with these indices to the dropped ones: the only way that a row leaves.

        `details` are further columns of DROPPED, each one value or a value for every row.
        """
        if not len(rows):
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
        reasons = gone["reason"].value_counts().flatten()
        self.findings.count("dropped", dict(zip(*(c.to_pylist() for c in reasons), strict=True)))
        stays = np.ones(len(self), bool)
        stays[rows] = False
        return replace(self, rows=self.rows.filter(stays), dropped=(*self.dropped, gone))


def _column(values: Any, kind: pa.DataType, size: int) -> pa.Array:
    if values is None or isinstance(values, str):
        return pa.repeat(pa.scalar(values, kind), size)
    return values.cast(kind) if isinstance(values, pa.Array) else pa.array(values, kind)
