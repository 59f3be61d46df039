"""MinHash and locality-sensitive hashing: which pairs of posts are worth comparing."""

import math

import numpy as np
import polars as pl
import pyarrow as pa

from ...engine.arrays import lengths_in, mix, offsets_in, row_slices
from ..options import DedupOptions
from .similarity import MIN_WORDS, MIN_WORDS_OF_A_CUT_TEXT, Posts

BUCKET_CAP = 12
"""A post is compared with only this many of the earliest posts that share one of its bands."""
_MISSED_AT_THRESHOLD = 0.05
_MAX_BANDS = 24
_SLICE = 40_000
"""So many shingles stay in the processor's cache for all the hash functions."""


def band_shape(threshold: float) -> tuple[int, int]:
    """(bands, hashes in each): the strictest bands that still find a pair at the threshold."""
    for hashes in range(8, 0, -1):
        bands = math.ceil(
            math.log(_MISSED_AT_THRESHOLD) / math.log1p(-(min(threshold, 0.99) ** hashes))
        )
        if bands <= _MAX_BANDS:
            break
    return bands, hashes


def bands_of(posts: Posts, ranks: np.ndarray, options: DedupOptions) -> pa.Table:
    """A post's beginning is a band too, in which only a cut-off post `seeks` a match."""
    lengths = lengths_in(posts.words)
    rows = np.flatnonzero(lengths >= max(MIN_WORDS, options.near_shingle_words))
    shingles = posts.shingles(options.near_shingle_words).take(rows)
    slices = [
        _min_hashes(shingles[first:end], options.near_threshold)
        for first, end in row_slices(offsets_in(shingles), _SLICE)
    ]
    bands = (
        mix(np.concatenate(slices, axis=1) + posts.guards[rows])
        if slices
        else np.empty((0, 0), np.uint64)
    )
    long = np.flatnonzero(lengths >= MIN_WORDS_OF_A_CUT_TEXT)
    beginnings = posts.beginnings(long, np.full(len(long), MIN_WORDS_OF_A_CUT_TEXT))
    return pa.table(
        {
            "band": np.append(bands, beginnings),
            "rank": np.append(np.tile(ranks[rows], len(bands)), ranks[long]),
            "seeks": np.append(np.ones(bands.size, bool), posts.is_cut[long]),
        }
    )


def _min_hashes(shingles: pa.ListArray, threshold: float) -> np.ndarray:
    count, hashes = band_shape(threshold)
    values, starts = shingles.flatten().to_numpy().astype(np.uint32), offsets_in(shingles)[:-1]
    factors = mix(np.arange(1, count * hashes + 1, dtype=np.uint64)).astype(np.uint32) | 1
    minima = np.stack([np.minimum.reduceat(values * factor, starts) for factor in factors])
    bands = np.arange(count, dtype=np.uint64)[:, None]
    for rank in range(hashes):
        bands = mix(bands + minima[rank::hashes] + (np.uint64(rank) << np.uint64(40)))
    return bands


def shared_bands(bands: pa.Table) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The posts that share a band with an earlier one, and the posts to compare them with.

    They are `later` in the first table and `earlier` in the second, both by rank, and meet on `band`.
    The pairs themselves would be twelve times as many.
    """
    band = pl.col("band")
    shared = pl.DataFrame(bands).filter(band.is_duplicated()).sort("band", "rank")
    earliest = shared.filter(band.ne_missing(band.shift(BUCKET_CAP))).select("band", earlier="rank")
    return shared.filter(band == band.shift(), "seeks").select("band", later="rank"), earliest
