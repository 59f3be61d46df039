"""Truncates rows of ids, and adds special tokens and padding. The tokenizer holds no such state."""

from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa

from ..engine.arrays import lengths_in, lists_of, offsets_in, offsets_of, ranges
from ..engine.errors import InputError
from .options import TokenizeOptions
from .staged import StagedTokenizer

IGNORED = -100
"""The label that PyTorch's loss passes over."""
MAX_PADDED_LENGTH = 1 << 13


def length_limit(staged: StagedTokenizer, options: TokenizeOptions) -> int | None:
    return options.max_length or staged.max_length


@dataclass(frozen=True)
class Frame:
    before: tuple[int, ...]
    after: tuple[int, ...]
    max_length: int | None
    pad: int | None
    """None for no padding."""
    pads_left: bool
    truncates_left: bool

    @staticmethod
    def of(staged: StagedTokenizer, options: TokenizeOptions) -> "Frame":
        before, after = (staged.before, staged.after) if options.special_tokens else ((), ())
        length, pads = length_limit(staged, options), options.padding == "max_length"
        if length and length <= len(before + after):
            raise InputError(f"A maximum length of {length} leaves room only for special tokens.")
        if pads and not 0 < (length or 0) <= MAX_PADDED_LENGTH:
            raise InputError(f"Padding needs a tokenize.max_length of at most {MAX_PADDED_LENGTH}.")
        if options.cuts_windows and length:
            _check_windows(staged, options, length - len(before + after))
        pad = staged.padding if pads else None
        return Frame(before, after, length, pad, staged.pads_left, staged.truncates_left)

    def for_labels(self) -> "Frame":
        """Pads by position, since the pad id can also be the end-of-text id."""
        return replace(self, pad=None if self.pad is None else IGNORED)

    def filled_with(self, value: int, pad: int) -> "Frame":
        """For a column that runs beside the ids."""
        before, after = (value,) * len(self.before), (value,) * len(self.after)
        return replace(self, before=before, after=after, pad=None if self.pad is None else pad)

    @property
    def room(self) -> int:
        """For a text's own tokens."""
        return (self.max_length or 1 << 31) - len(self.before) - len(self.after)

    def __call__(self, ids: pa.ListArray) -> pa.ListArray:
        values, lengths = self._truncate(ids)
        used = lengths + len(self.before) + len(self.after)
        totals = used if self.pad is None else np.full(len(ids), self.max_length)
        offsets = offsets_of(totals)
        starts = offsets[:-1] + (totals - used if self.pads_left else 0)
        ends = starts + len(self.before) + lengths
        framed = np.full(offsets[-1], self.pad or 0, values.dtype)
        for place, id in enumerate(self.before):
            framed[starts + place] = id
        for place, id in enumerate(self.after):
            framed[ends + place] = id
        gaps = np.append(ends - lengths, offsets[-1]) - np.append(0, ends)
        framed[_alternate(gaps, lengths)] = values
        return lists_of(framed, offsets)

    def mask(self, ids: pa.ListArray) -> pa.ListArray:
        ones = lists_of(np.ones(len(ids.flatten()), np.int8), offsets_in(ids))
        return self.filled_with(1, pad=0)(ones)

    def _truncate(self, ids: pa.ListArray) -> tuple[np.ndarray, np.ndarray]:
        values, lengths = ids.flatten().to_numpy(), lengths_in(ids)
        excess = lengths.astype(np.int64) - self.room
        rows = np.flatnonzero(excess > 0)
        if not len(rows):
            return values, lengths
        starts = offsets_in(ids)[rows] + (0 if self.truncates_left else self.room)
        return np.delete(values, ranges(starts, excess[rows])), np.minimum(lengths, self.room)


def _check_windows(staged: StagedTokenizer, options: TokenizeOptions, room: int) -> None:
    if options.overlap >= room:
        raise InputError(
            f"tokenize.overlap must be less than the {room} tokens of text in a window."
        )
    if not staged.engine:
        raise InputError(
            "This tokenizer gives no offsets, which windows need. Choose a fast one, or "
            "--set tokenize.overflow=truncate"
        )


def _alternate(gaps: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """The gaps [1, 2, 1] around the lengths [2, 1] -> [F, T, T, F, F, T, F]"""
    runs = np.empty(len(gaps) + len(lengths), np.int64)
    runs[::2], runs[1::2] = gaps, lengths
    return np.repeat(np.arange(len(runs)) % 2 == 1, runs)
