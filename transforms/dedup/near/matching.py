"""Finds each row's earliest match among the posts that share a band with it."""

import numpy as np
import polars as pl
import pyarrow as pa

from ...engine.arrays import lengths_in, offsets_of, row_slices, whole
from ..options import DedupOptions
from .ranks import positions_of
from .similarity import Comparison, Posts

NO_MATCHES = pl.DataFrame(schema={"later": pl.Int64, "earlier": pl.Int64, "similarity": pl.Float64})
_ROWS_AT_ONCE = 4000
"""A row has up to 300 candidates."""
_WORDS_AT_ONCE, _COST_OF_A_PAIR = 2_000_000, 10


class Matcher:
    def __init__(self, own: pa.Table, theirs: pa.Table, options: DedupOptions) -> None:
        """Both are tables of `Posts`, sorted by their `rank`."""
        self._comparison = Comparison(Posts.from_table(own), Posts.from_table(theirs), options)
        self._own, self._theirs = own["rank"].to_numpy(), theirs["rank"].to_numpy()
        self._their_words = lengths_in(whole(theirs["words"])) + _COST_OF_A_PAIR

    def earliest_matches(self, later: pl.DataFrame, earlier: pl.DataFrame) -> pl.DataFrame:
        """Takes what `shared_bands` gives. In a large group the first candidate nearly always matches."""
        earlier = earlier.filter(pl.col("earlier").is_in(pl.Series(self._theirs).implode()))
        firsts = earlier.group_by("band").agg(pl.col("earlier").min())
        found = [self._matches(_pairs(later, firsts).group_by("later").min())]
        rest = later.join(found[0], on="later", how="anti")
        slices = rest.with_columns(slice=positions_of(pl.col("later")) // _ROWS_AT_ONCE)
        for rows in slices.partition_by("slice", include_key=False):
            pairs = _pairs(rows, earlier).unique()
            untried = pairs.filter(pl.col("earlier") > pl.col("earlier").min().over("later"))
            found.append(self._matches(untried).sort("earlier").unique("later", keep="first"))
        return pl.concat(found)

    def _matches(self, pairs: pl.DataFrame) -> pl.DataFrame:
        found = [NO_MATCHES]
        later = np.searchsorted(self._own, pairs["later"].to_numpy())
        earlier = np.searchsorted(self._theirs, pairs["earlier"].to_numpy())
        for first, end in row_slices(offsets_of(self._their_words[earlier]), _WORDS_AT_ONCE):
            similarity = self._comparison.similarity(later[first:end], earlier[first:end])
            compared = pairs[first:end].with_columns(similarity=similarity)
            found.append(compared.filter(pl.col("similarity") > 0))
        return pl.concat(found)


def _pairs(later: pl.DataFrame, earlier: pl.DataFrame) -> pl.DataFrame:
    joined = later.join(earlier, on="band").select("later", "earlier")
    return joined.filter(pl.col("earlier") < pl.col("later"))
