"""Cleans annotated texts, moving each span with the edits that the rules make."""

from bisect import bisect_left, bisect_right
from dataclasses import replace
from itertools import accumulate

import numpy as np
import polars as pl
import pyarrow as pa

from ..clean import hiding
from ..clean.cleaner import Cleaner, CleaningStep
from ..clean.options import CleanOptions
from ..clean.pseudonyms import with_pseudonyms
from ..clean.rows import clean_columns, cleaning_step, drop_empty
from ..clean.rule import Edit
from ..engine.arrays import offsets_in
from ..engine.batch import ANNOTATIONS, Batch
from ..engine.step import Step
from .table import IS_LIVE, SIGNATURE, covered_text, flatten, mark, nest


class Mover:
    """Maps offsets over one rule's edits. An offset inside an edit goes to the edit's outer edge."""

    def __init__(self, edits: list[Edit]) -> None:
        self._starts, self._ends = [e.start for e in edits], [e.end for e in edits]
        self._shifts = list(accumulate((len(e.text) - e.end + e.start for e in edits), initial=0))

    def start(self, at: int) -> int:
        passed = bisect_right(self._ends, at)
        return min([at, *self._starts[passed : passed + 1]]) + self._shifts[passed]

    def end(self, at: int) -> int:
        begun = bisect_left(self._starts, at)
        return max([at, *self._ends[max(begun - 1, 0) : begun]]) + self._shifts[begun]


def span_cleaning_step(options: CleanOptions) -> Step:
    return replace(
        cleaning_step(options),
        name="clean with spans",
        function=clean_with_spans,
        needs=(ANNOTATIONS,),
        gives=(SIGNATURE,),
    )


def clean_with_spans(batch: Batch, cleaner: Cleaner) -> Batch:
    batch = with_pseudonyms(batch, cleaner.options, cleaner.key_check)
    spans, offsets = flatten(batch[ANNOTATIONS]), offsets_in(batch[ANNOTATIONS])
    starts, ends, bounds = spans["start"].to_list(), spans["end"].to_list(), offsets.tolist()

    def follow(step: CleaningStep, rows: np.ndarray, before: pl.Series, _: pl.Series) -> None:
        annotated = offsets[rows + 1] > offsets[rows]
        all_edits = step.edits(before.filter(pl.Series(annotated)))
        for row, edits in zip(rows[annotated].tolist(), all_edits, strict=True):
            mover = Mover(edits)
            for span in range(bounds[row], bounds[row + 1]):
                starts[span] = mover.start(starts[span])
                ends[span] = max(mover.end(ends[span]), starts[span])

    cleaned = clean_columns(batch, cleaner, follow)
    moved = spans.with_columns(
        start=pl.Series(starts, dtype=pl.Int64), end=pl.Series(ends, dtype=pl.Int64)
    )
    spans = _settle_overlaps(_trim(moved, cleaned.texts["text"]))
    if hiding.hides_names(cleaner.options):
        # A span can cover `ana` of `@ana`, so only what cleaning left of it may be reported.
        found = pl.col("input_start").is_not_null() & (pl.col("covered") != "")
        quote = pl.when(found).then("covered").otherwise(pl.lit(hiding.WITHHELD))
        spans = spans.with_columns(input_text=quote)
        batch = replace(batch, dropped=tuple(map(_withhold_spans, batch.dropped)))
    live = (
        spans.filter(IS_LIVE)
        .group_by("row")
        .agg(signature=(pl.col("label") + ": " + pl.col("covered")).str.join("; "))
    )
    signatures = pl.repeat("", len(batch), eager=True).scatter(live["row"], live["signature"])
    batch = batch.with_columns(
        {ANNOTATIONS: nest(spans, len(batch)), SIGNATURE: signatures.to_arrow()}
    )
    return drop_empty(hiding.withhold_dropped(batch, cleaner.options), cleaned)


def _withhold_spans(dropped: pa.Table) -> pa.Table:
    spans = flatten(dropped[ANNOTATIONS]).with_columns(input_text=pl.lit(hiding.WITHHELD))
    return dropped.drop_columns(ANNOTATIONS).append_column(ANNOTATIONS, nest(spans, len(dropped)))


def _trim(spans: pl.DataFrame, texts: pl.Series) -> pl.DataFrame:
    covered = covered_text(spans, texts)
    trimmed = covered.str.strip_chars()
    start = (
        pl.col("start") + covered.str.len_chars() - covered.str.strip_chars_start().str.len_chars()
    )
    spans = spans.with_columns(start=start, end=start + trimmed.str.len_chars(), covered=trimmed)
    spans = mark(spans, "lost", pl.col("covered") == "", "cleaned_away")
    spans = mark(spans, "changed", pl.col("covered") != pl.col("input_text"), "trimmed")
    return mark(
        spans, "changed", pl.col("covered") != pl.col("input_text").str.strip_chars(), "cleaned"
    )


def _settle_overlaps(spans: pl.DataFrame) -> pl.DataFrame:
    """The longest wins; of equals, the one that starts first, then the one listed first."""
    spans = spans.sort("row", "start", maintain_order=True).with_row_index()
    live = spans.filter(IS_LIVE)
    touches = (pl.col("row") == pl.col("row").shift()) & (pl.col("start") < pl.col("end").shift())
    crowded = live.filter(pl.col("row").is_in(live.filter(touches)["row"].implode()))
    by_length = crowded.sort("row", pl.col("start") - pl.col("end"), "index")
    loses, taken, current = np.zeros(len(spans), bool), set[int](), -1
    for index, row, start, end in by_length.select("index", "row", "start", "end").iter_rows():
        if row != current:
            taken, current = set(), row
        # A shorter span that overlaps a longer one has an end inside it.
        loses[index] = start in taken or end - 1 in taken
        if not loses[index]:
            taken.update(range(start, end))
    return mark(spans.drop("index"), "lost", loses, "overlap")
