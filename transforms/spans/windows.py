"""Gives each window of a long row the entities, or the parts of them, that lie in it."""

import numpy as np
import polars as pl
import pyarrow as pa

from ..engine.arrays import ranges, series
from ..engine.batch import Batch
from ..tokenize.windows import Windows
from .table import ENTITIES, IS_LIVE, mark, nest


def spans_in_windows(
    spans: pl.DataFrame, windows: Windows, bounds: np.ndarray
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The spans, marked where no window has them whole, and each again for every window that it meets.

    `bounds` are the rows' first tokens, in the count of the spans' `first` and `last`.
    """
    starts = bounds[windows.rows] + windows.starts
    order = np.argsort(starts, kind="stable")
    starts, ends = starts[order], (starts + windows.lengths)[order]
    live = spans.with_row_index().filter(IS_LIVE)
    earliest = np.searchsorted(ends, live["first"].to_numpy(), side="right")
    counts = np.searchsorted(starts, live["last"].to_numpy()) - earliest
    met, pieces = ranges(earliest, counts), live[np.repeat(np.arange(len(live)), counts)]
    is_whole = (starts[met] <= pieces["first"].to_numpy()) & (
        ends[met] >= pieces["last"].to_numpy()
    )
    is_cut = np.ones(len(spans), bool)
    is_cut[pieces["index"].to_numpy()[is_whole]] = False
    pieces = pieces.with_columns(row=order[met]).sort("row", maintain_order=True)
    return mark(spans, "changed", is_cut, "cut_by_window"), pieces


def entities_of_windows(pieces: pl.DataFrame, batch: Batch) -> pa.ListArray:
    """With offsets in each window's own text. `batch` has a row for each window."""
    shifts = series(batch["window_start"]).gather(pieces["row"])
    lengths = series(batch["text"]).str.len_chars().gather(pieces["row"]).cast(pl.Int64)
    moved = pieces.with_columns((pl.col("start", "end") - shifts).clip(0, lengths))
    return nest(moved.filter(pl.col("start") < pl.col("end")), len(batch), ENTITIES)
