"""Cleans a batch and notes what each rule did."""

from collections import defaultdict

import numpy as np
import polars as pl

from ..core.arrays import series
from ..core.batch import POSITION, Batch
from ..core.findings import EXAMPLES_KEPT
from .cleaner import Observer, Step, cleaner_for
from .options import CleanOptions
from .repair import ENTITIES, ENTITY


def clean_rows(batch: Batch, options: CleanOptions, observe: Observer | None = None) -> Batch:
    cleaned, empty = clean_columns(batch, options, observe)
    return drop_empty(batch, cleaned, empty)


def clean_columns(
    batch: Batch, options: CleanOptions, observe: Observer | None = None
) -> tuple[dict[str, pl.Series], np.ndarray]:
    """Each text column, cleaned, and whether one of a row's texts is now empty."""
    fired: dict[str, np.ndarray] = defaultdict(lambda: np.zeros(len(batch), bool))

    def note(step: Step, rows: np.ndarray, before: pl.Series, after: pl.Series) -> None:
        if observe:
            observe(step, rows, before, after)
        if step is ENTITIES:
            found = before.str.extract_all(ENTITY).explode().drop_nulls().value_counts()
            batch.findings.count("entities", dict(found.iter_rows()))
        if step.gate and step.name != "gaps":
            fired[step.name][rows] = True

    raw = {name: series(batch[name]) for name in batch.texts}
    cleaned = {name: cleaner_for(options)(texts, note) for name, texts in raw.items()}
    positions = batch.numbers(POSITION)
    for rule, rows in fired.items():
        batch.findings.count("rules", {rule: rows.sum()})
        batch.findings.show(
            f"rule {rule}",
            (
                (int(positions[row]), _shown(raw, row), _shown(cleaned, row))
                for row in np.flatnonzero(rows)[:EXAMPLES_KEPT].tolist()
            ),
        )
    empty = [(~texts.str.contains(r"^\s*\S")).to_numpy() for texts in cleaned.values()]
    return cleaned, np.logical_or.reduce(empty)


def drop_empty(batch: Batch, cleaned: dict[str, pl.Series], empty: np.ndarray) -> Batch:
    """An empty row is dropped with the text that it had, which says more than nothing."""
    rows = np.flatnonzero(empty)
    raw = {kept: batch[name].take(rows) for kept, name in zip(("text", "target"), batch.texts)}  # noqa: B905
    batch = batch.with_columns({name: texts.to_arrow() for name, texts in cleaned.items()})
    return batch.drop(rows, "empty", **raw)


def _shown(columns: dict[str, pl.Series], row: int) -> str:
    return " ⇒ ".join(texts[row] for texts in columns.values())
