"""Encodes two texts as one input, as a tokenizer does with `text_pair`."""

from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa

from ..engine.arrays import join_lists, lengths_in, lists_of, offsets_of, stretches_of
from ..engine.batch import Batch
from ..engine.errors import InputError
from .frame import Frame
from .options import TokenizeOptions
from .rows import input_columns, note_lengths, text_ids
from .staged import FIRST, SECOND, StagedTokenizer
from .windows import Windows


@dataclass(frozen=True)
class PairFrame:
    outer: Frame
    template: tuple[int, ...]
    """From the first text to the second."""
    types: tuple[int, ...]
    """For what is before the template, for it and for what is after it. Empty if there are none."""

    @staticmethod
    def of(staged: StagedTokenizer, options: TokenizeOptions) -> "PairFrame":
        if not staged.pair:
            raise InputError("This tokenizer does not encode pairs. Leave out input.pair_column.")
        places = [at for at, id in enumerate(staged.pair) if id < 0 or options.special_tokens]
        ids = tuple(staged.pair[at] for at in places)
        first, end = ids.index(FIRST), ids.index(SECOND) + 1
        outer = replace(Frame.of(staged, options), before=ids[:first], after=ids[end:])
        types = tuple(staged.pair_types[at] for at in places if staged.pair_types)
        frame = PairFrame(outer, ids[first:end], types)
        if frame.room < 2:
            raise InputError(
                f"A maximum length of {outer.max_length} leaves no room for two texts."
            )
        return frame

    @property
    def room(self) -> int:
        """For the tokens of both texts."""
        return self.outer.room - (len(self.template) - 2)

    def __call__(self, first: pa.ListArray, second: pa.ListArray) -> dict[str, pa.ListArray]:
        ones = np.ones(len(first), np.int64)
        between = [_repeated(id, ones, np.int32) for id in self.template[1:-1]]
        pieces = [first, *between, second]
        columns = input_columns(_side_by_side(pieces), self.outer)
        if self.types:
            start, end = len(self.outer.before), len(self.types) - len(self.outer.after)
            own = zip(self.types[start:end], pieces, strict=True)
            types = _side_by_side([_repeated(kind, lengths_in(ids), np.int8) for kind, ids in own])
            frame = self.outer.filled_with(0, pad=0)
            frame = replace(frame, before=self.types[:start], after=self.types[end:])
            columns["token_type_ids"] = frame(types)
        return columns


def _repeated(value: int, lengths: np.ndarray, kind: type) -> pa.ListArray:
    return lists_of(np.full(lengths.sum(), value, kind), offsets_of(lengths))


def _side_by_side(columns: list[pa.ListArray]) -> pa.ListArray:
    """[[1], [2]] and [[3], [4]] -> [[1, 3], [2, 4]]"""
    order = np.arange(len(columns) * len(columns[0])).reshape(len(columns), -1).T.ravel()
    joined = pa.concat_arrays(columns).take(order)
    return join_lists(joined, np.arange(0, len(joined) + 1, len(columns)))


def tokenize_sentence_pairs(
    batch: Batch, staged: StagedTokenizer, options: TokenizeOptions
) -> Batch:
    frame = PairFrame.of(staged, options)
    sides = [text_ids(batch, name, staged) for name in batch.texts]
    if options.cuts_windows:
        return _with_windows(batch, sides, frame, options.overlap, staged)
    lengths, rows = [lengths_in(ids).astype(np.int64) for ids in sides], np.arange(len(batch))
    kept = []
    for name, ids, own, left in zip(
        batch.texts, sides, lengths, _longest_first(lengths[0], lengths[1], frame.room), strict=True
    ):
        note_lengths(batch, name, own, left, frame.outer)
        kept.append(stretches_of(ids, rows, (own - left) * staged.truncates_left, left))
    return batch.with_columns(frame(kept[0], kept[1]))


def _longest_first(first: np.ndarray, second: np.ndarray, room: int) -> list[np.ndarray]:
    """The lengths that stay. The shorter text keeps up to half the room, and the longer gets the rest."""
    shorter = np.minimum(np.minimum(first, second), room // 2)
    longer = np.minimum(np.maximum(first, second), room - shorter)
    return [np.where(first > second, longer, shorter), np.where(first > second, shorter, longer)]


def _with_windows(
    batch: Batch, sides: list[pa.ListArray], frame: PairFrame, overlap: int, staged: StagedTokenizer
) -> Batch:
    """Each window has the whole first text, as with `truncation="only_second"`."""
    room = frame.room - lengths_in(sides[0]).astype(np.int64)
    fits = (room > overlap) | (room >= lengths_in(sides[1]))
    batch = batch.drop(np.flatnonzero(~fits), "too_long", detail="its first text fills a window")
    first, second = (ids.filter(fits) for ids in sides)
    for name, ids in zip(batch.texts, (first, second), strict=True):
        note_lengths(batch, name, lengths_in(ids), lengths_in(ids), frame.outer)
    windows = Windows.of(second, room[fits], overlap, staged.truncates_left)
    columns = frame(first.take(windows.rows), windows.cut(second))
    return windows.spread(batch, staged).with_columns(columns)
