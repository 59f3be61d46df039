"""Tells whether one post has an ordinary word where the other has another, as `für` for `gegen`."""

from typing import NamedTuple

import numpy as np
import polars as pl
import pyarrow as pa

from ...engine.arrays import lengths_in, lists_of, mix, offsets_in, series


class PostWords(NamedTuple):
    """A list of hashes for each post."""

    every: pa.ListArray
    ordinary: pa.ListArray


def has_another_word(first: PostWords, second: PostWords) -> np.ndarray:
    """For each pair of posts. Words that only one of them adds do not count."""
    each_has_its_own = _lacks_some(second, first) & _lacks_some(first, second)
    # A word can also take another's place and occur elsewhere in both, as when two are swapped.
    (a_gaps, a_filled), (b_gaps, b_filled) = _places(first.ordinary), _places(second.ordinary)
    return each_has_its_own | (_shared(a_gaps, b_gaps) > _shared(a_filled, b_filled))


def _lacks_some(post: PostWords, other: PostWords) -> np.ndarray:
    lacking = series(other.ordinary).list.set_difference(series(post.every))
    return lacking.list.len().to_numpy() > 0


def _places(words: pa.ListArray) -> tuple[pl.Series, pl.Series]:
    """For each word, a hash of its two neighbours, and one of them with the word."""
    values, offsets = words.flatten().to_numpy(), offsets_in(words)
    before, after = np.roll(values, 1), np.roll(values, -1)
    has_words = lengths_in(words) > 0
    before[offsets[:-1][has_words]] = after[offsets[1:][has_words] - 1] = 0
    gaps = mix(mix(before) + after)
    return series(lists_of(gaps, offsets)), series(lists_of(gaps + values, offsets))


def _shared(first: pl.Series, second: pl.Series) -> np.ndarray:
    return first.list.set_intersection(second).list.len().to_numpy()
