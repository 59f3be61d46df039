"""Cuts long rows into windows, as a tokenizer does with `return_overflowing_tokens`."""

from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa

from ..engine.arrays import TEXT, lengths_in, offsets_in, ranges, replace_rows, stretches_of
from ..engine.batch import ANNOTATIONS, WHOLE_TEXT, Batch
from .chunks import Chunks, without_chunks
from .figures import WindowFigures
from .offsets import tokens_of
from .staged import StagedTokenizer

WINDOW_COLUMNS = ("window", "window_start")


@dataclass(frozen=True)
class Windows:
    """Each array has a number for each window."""

    rows: np.ndarray
    numbers: np.ndarray
    """Within the row."""
    starts: np.ndarray
    lengths: np.ndarray
    """Like `starts`, in tokens."""

    @staticmethod
    def of(ids: pa.ListArray, room: np.ndarray | int, overlap: int, from_end: bool) -> "Windows":
        """7 tokens, with room for 4 and an overlap of 1, have windows from 0 to 4 and from 3 to 7."""
        totals = lengths_in(ids).astype(np.int64)
        room = np.broadcast_to(room, totals.shape)
        steps = np.maximum(room - overlap, 1)
        counts = 1 + -(-np.maximum(totals - room, 0) // steps)
        rows = np.repeat(np.arange(len(ids)), counts)
        numbers = ranges(np.zeros_like(counts), counts)
        starts = numbers * steps[rows]
        lengths = np.minimum(room[rows], totals[rows] - starts)
        return Windows(
            rows, numbers, totals[rows] - starts - lengths if from_end else starts, lengths
        )

    def cut(self, lists: pa.ListArray) -> pa.ListArray:
        """For the ids, or any column that runs beside them."""
        return stretches_of(lists, self.rows, self.starts, self.lengths)

    def spread(self, batch: Batch, staged: StagedTokenizer) -> Batch:
        """A row for each window, with its stretch of the batch's last text."""
        name, is_first = batch.texts[-1], self.numbers == 0
        own = np.flatnonzero(np.isin(self.rows, self.rows[~is_first]))
        starts, pieces = np.zeros(len(self.rows), np.int32), list[str]()
        if len(own):
            starts[own], pieces = self._stretches(batch[name], own, staged)
        batch.findings.add(WindowFigures(int((self.numbers == 1).sum()), len(self.rows)))
        # What is as long as the row goes with its first window alone, or it would grow by the square.
        long = [column for column in (name, ANNOTATIONS) if column in batch.rows.column_names]
        once = {column: batch[column].take(pa.array(self.rows, mask=~is_first)) for column in long}
        rows = without_chunks(batch).rows.drop_columns(long).take(self.rows)
        texts = replace_rows(once[name], own, pa.array(pieces, TEXT))
        places = dict(zip(WINDOW_COLUMNS, (self.numbers.astype(np.int32), starts), strict=True))
        return replace(batch, rows=rows).with_columns(
            once | {WHOLE_TEXT: once[name], name: texts} | places
        )

    def _stretches(
        self, texts: pa.Array, own: np.ndarray, staged: StagedTokenizer
    ) -> tuple[list[int], list[str]]:
        """Where each of these windows starts in its text, and its text. No character is left out."""
        long_rows, which = np.unique(self.rows[own], return_inverse=True)
        texts = texts.take(long_rows)
        tokens, wholes = tokens_of(texts, Chunks.cut(texts), staged), texts.to_pylist()
        bounds, starts, pieces = offsets_in(tokens.ids), [], []
        for row, start, length in zip(which, self.starts[own], self.lengths[own], strict=True):
            first, shift = bounds[row] + start, tokens.text_starts[row]
            after, end = first + length, None
            if after < bounds[row + 1]:
                end = max(tokens.ends[after - 1], tokens.starts[after]) - shift
            starts.append(tokens.starts[first] - shift if start else 0)
            pieces.append(wholes[row][starts[-1] : end].rstrip())
        return starts, pieces
