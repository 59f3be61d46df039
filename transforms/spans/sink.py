"""Beside each shard: the report of its lost and changed spans, and its spaCy files."""

import contextlib
from collections import Counter
from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq

from ..engine import storage
from ..engine.arrays import groups_by_size, series
from ..engine.batch import ANNOTATIONS, POSITION
from ..engine.checkpoint import Checkpoint
from ..engine.findings import EXAMPLES_KEPT, Findings
from ..write.shards import Extra
from .docbin import to_docbin
from .figures import AffectedSpans, SpanFigures
from .options import NerOptions
from .table import IS_LIVE, covered_text, flatten, mark

DOCBIN_BYTES = 2 << 20
"""Of text in one file, since spaCy loads a file whole."""


def span_sink(options: NerOptions, writes_spacy: bool) -> Extra:
    return partial(_open, options=options, writes_spacy=writes_spacy)


@contextlib.contextmanager
def _open(
    checkpoint: Checkpoint, name: str, split: str | None, options: NerOptions, writes_spacy: bool
) -> Iterator[Callable[[pa.Table, Findings], None]]:
    reports: list[pl.DataFrame] = []

    def write(rows: pa.Table, findings: Findings) -> None:
        for some in _slices(rows) if writes_spacy and split else [rows]:
            spans, texts = flatten(some[ANNOTATIONS]), series(some["text"])
            if split is None:
                reasons = "row_" + series(some["reason"]).gather(spans["row"])
                spans = spans.with_columns(lost=reasons)
            elif writes_spacy and options.language:
                content, fitted = to_docbin(
                    texts.to_list(), spans, options.language, options.cut_tokens
                )
                storage.write(
                    checkpoint.output_path(f"spacy/{split}/{name}-{len(reports):04}.spacy"), content
                )
                differs = (fitted["lost"] != spans["lost"]) | (
                    fitted["changed"] != spans["changed"]
                )
                spans = mark(spans, "changed", differs, "cuts_spacy_token")
            reports.append(_report(spans, texts, some[POSITION].to_numpy(), checkpoint, findings))

    yield write
    report = pl.concat(reports).to_arrow()
    if len(report):
        with storage.create(checkpoint.output_path(f"spans/{name}.parquet")) as file:
            pq.write_table(report, file)


def _slices(rows: pa.Table) -> Iterator[pa.Table]:
    groups = np.fromiter(groups_by_size(series(rows["text"]).str.len_bytes(), DOCBIN_BYTES), int)
    starts = np.flatnonzero(np.diff(groups, prepend=-1, append=-1))
    return (rows.slice(start, size) for start, size in zip(starts, np.diff(starts), strict=False))


def _report(
    spans: pl.DataFrame,
    texts: pl.Series,
    positions: np.ndarray,
    checkpoint: Checkpoint,
    findings: Findings,
) -> pl.DataFrame:
    live = spans.filter(IS_LIVE)
    findings.add(SpanFigures(len(spans), Counter(dict(live["label"].value_counts().iter_rows()))))
    spans = spans.filter(~IS_LIVE | (pl.col("changed") != ""))
    places = positions[spans["row"].to_numpy()]
    files, rows = checkpoint.layout.places(places)
    report = spans.select(
        source_file=series(files.dictionary_decode()),
        source_row=pl.Series(rows),
        fate=pl.when(IS_LIVE).then(pl.lit("changed")).otherwise(pl.lit("lost")),
        reason=pl.when(IS_LIVE).then("changed").otherwise("lost"),
        label="label",
        start="input_start",
        end="input_end",
        text="input_text",
        now=pl.when(IS_LIVE).then(covered_text(spans, texts)),
    )
    for (fate, reason), group in report.with_columns(position=pl.Series(places)).group_by(
        "fate", "reason"
    ):
        shown = group.head(EXAMPLES_KEPT).select(
            "position", "label", "text", pl.col("now").fill_null("")
        )
        findings.add(AffectedSpans(Counter({fate: len(group)}), shown.rows()), reason)
    return report
