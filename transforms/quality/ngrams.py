"""How much of each text lies in runs of words that it repeats.

A run can only repeat where the two shorter runs in it do. So few places are left after the pairs.
"""

import numpy as np
import pyarrow as pa

from ..engine.arrays import distinct_of, mix, offsets_of, row_slices, run_hashes
from ..tokenize.chunks import Chunks
from .rules import REPEATED_LENGTHS, TOP_LENGTHS

_WORDS_AT_ONCE = 1 << 15
"""Their arrays stay in the processor's cache."""


def ngram_characters(words: Chunks, lengths: np.ndarray) -> dict[str, np.ndarray]:
    """By rule, the characters in each text's commonest run, or in its runs that came before."""
    rules = {n: f"top_{n}_gram" for n in TOP_LENGTHS}
    rules |= {n: f"repeated_{n}_grams" for n in REPEATED_LENGTHS}
    found = {n: np.zeros(len(words.offsets) - 1) for n in rules}
    for first, end in row_slices(words.offsets, _WORDS_AT_ONCE):
        offsets = words.offsets[first : end + 1]
        own = words.indices[offsets[0] : offsets[-1]]
        for n, characters in _of_some_rows(own, np.diff(offsets), lengths).items():
            found[n][first:end] = characters
    return {rule: found[n] for n, rule in rules.items()}


def _of_some_rows(
    words: np.ndarray, sizes: np.ndarray, lengths: np.ndarray
) -> dict[int, np.ndarray]:
    rows, before = np.repeat(np.arange(len(sizes)), sizes), offsets_of(lengths[words])
    singles = rows * len(lengths) + words
    places = _likely_repeated(run_hashes(singles.view(np.uint64), 2))
    places = places[rows[places] == rows[places + 1]]
    runs, found = singles[places], {}
    for n in range(2, REPEATED_LENGTHS[-1] + 1):
        # Runs are numbered in the order in which they first come, and no two rows share a number.
        longer = runs.astype(np.int64) * len(lengths) + words[places + n - 1]
        _, runs = distinct_of(pa.array(longer))
        counts = np.bincount(runs)[runs]
        repeated = np.flatnonzero(counts > 1)
        places, runs, counts = places[repeated], runs[repeated], counts[repeated]
        if not len(places):
            break
        characters = before[places + n] - before[places]
        if n in TOP_LENGTHS:
            tops = _first_of_the_highest(counts, rows[places])
            covered = (characters[tops] + n - 1) * counts[tops]  # With the spaces between.
            found[n] = np.bincount(rows[places[tops]], covered, len(sizes))
        elif n in REPEATED_LENGTHS:
            again = np.flatnonzero(np.diff(np.maximum.accumulate(runs), prepend=-1) == 0)
            again = again[_end_to_end(places[again], n)]
            found[n] = np.bincount(rows[places[again]], characters[again], len(sizes))
        goes_on = np.flatnonzero((np.diff(places) == 1) & (np.diff(rows[places]) == 0))
        places, runs = places[goes_on], runs[goes_on]
    return found


def _likely_repeated(hashes: np.ndarray) -> np.ndarray:
    """The places of all hashes that come twice, and of a few others."""
    low_bits = np.uint64((1 << len(hashes).bit_length()) - 1)
    packed = np.sort(mix(hashes) & ~low_bits | np.arange(len(hashes), dtype=np.uint64))
    pairs = np.flatnonzero(packed[1:] ^ packed[:-1] <= low_bits)
    is_repeated = np.zeros(len(hashes), bool)
    is_repeated[packed[pairs] & low_bits] = is_repeated[packed[pairs + 1] & low_bits] = True
    return np.flatnonzero(is_repeated)


def _first_of_the_highest(counts: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """The counts [2, 3, 3, 2] in the rows [0, 0, 0, 1] -> [1, 3]"""
    size = len(counts)
    ranks = counts * size + np.arange(size)[::-1]
    return size - 1 - np.maximum.reduceat(ranks, np.flatnonzero(np.diff(rows, prepend=-1))) % size


def _end_to_end(places: np.ndarray, n: int) -> np.ndarray:
    """Of neighbouring runs, those that do not overlap: [4, 5, 6, 9] with n = 2 -> [T, F, T, T]"""
    starts = np.maximum.accumulate(np.where(np.diff(places, prepend=-2) != 1, places, 0))
    return (places - starts) % n == 0
