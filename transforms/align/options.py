"""The keys of a config for `corpusmill align`."""

from typing import Literal

from pydantic import Field

from ..engine.options import Location, Options


class DescentOptions(Options):
    learning_rate: float | None = Field(default=None, gt=0)
    """The size of a step in `gradient_descent`. Unset: the largest with which the loss is sure to fall."""
    max_steps: int = Field(default=10_000, gt=0)
    """The most steps of `gradient_descent`, which also ends once the loss no longer falls."""
    loss_threshold: float = Field(default=0, ge=0)
    """`gradient_descent` ends at a loss this low."""


class LshOptions(Options):
    tables: int = Field(default=20, gt=0, le=256)
    """For `search: lsh`, in how many of its nearest clusters a word is looked up. More are slower and miss less."""
    bits: int = Field(default=8, gt=0, le=16)
    """For `search: lsh`, 2 to this power is the most clusters for about 100 MB of vectors. One more halves the work."""


class AlignOptions(Options):
    source: Location
    """The vectors to map: word2vec text or binary, fastText `.vec`, or GloVe."""
    target: Location
    """The other language's vectors."""
    dictionary: Location
    """Word pairs to learn from, one a line."""
    test: Location | None = None
    """Word pairs on which to measure precision."""
    words: Location | None = None
    """Translate only these: a word a line, or a run's `vocabulary.parquet`. Unset: all."""
    method: Literal["whitened", "procrustes", "least_squares", "gradient_descent"] = "whitened"
    """How the mapping is learned."""
    descent: DescentOptions = DescentOptions()
    measure: Literal["csls", "cosine"] = "csls"
    """How near two words are. CSLS marks down the words that are near to everything."""
    search: Literal["exact", "lsh"] = "exact"
    """How neighbours are found. `lsh` is approximate and faster, and the manifest gives its recall."""
    lsh: LshOptions = LshOptions()
    top_k: int = Field(default=5, gt=0, le=100)
    """How many translations to list for each word."""
