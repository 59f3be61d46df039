"""Finds each row's earliest match among the posts that share a band with it."""

import numpy as np
import polars as pl
import pyarrow as pa

from .ranks import positions_of
from .similarity import Comparison, Posts

NO_MATCHES = pl.DataFrame(schema={"later": pl.Int64, "earlier": pl.Int64, "similarity": pl.Float64})
_ROWS_AT_ONCE = 4000
"""A row has up to 300 candidates."""
_WORDS_AT_ONCE = 2_000_000


class Matcher:
    def __init__(self, own: pa.Table, theirs: pa.Table, threshold: float) -> None:
        """Both are tables of `Posts`, sorted by their `rank`."""
        self._comparison = Comparison(Posts.from_table(own), Posts.from_table(theirs), threshold)
        self._own, self._theirs = own["rank"].to_numpy(), theirs["rank"].to_numpy()
        words = max(theirs["words"].nbytes // 8 // len(theirs), 20)
        self._pairs_at_once = max(_WORDS_AT_ONCE // words, 1)

    def earliest_matches(self, later: pl.DataFrame, earlier: pl.DataFrame) -> pl.DataFrame:
        """Takes what `shared_bands` gives. In a large group the first candidate nearly always matches."""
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
        for some in pairs.iter_slices(self._pairs_at_once):
            later = np.searchsorted(self._own, some["later"].to_numpy())
            earlier = np.searchsorted(self._theirs, some["earlier"].to_numpy())
            compared = some.with_columns(similarity=self._comparison.similarity(later, earlier))
            found.append(compared.filter(pl.col("similarity") > 0))
        return pl.concat(found)


def _pairs(later: pl.DataFrame, earlier: pl.DataFrame) -> pl.DataFrame:
    joined = later.join(earlier, on="band").select("later", "earlier")
    return joined.filter(pl.col("earlier") < pl.col("later"))
