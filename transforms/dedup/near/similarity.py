"""The rule by which two posts match, on hashes of their words."""

from dataclasses import dataclass

import numpy as np
import polars as pl
import pyarrow as pa

from ...engine.arrays import (
    lengths_in,
    lists_of,
    mix,
    offsets_in,
    offsets_of,
    ranges,
    run_hashes,
    series,
    sums_of,
    whole,
)
from ...engine.characters import UNSPACED
from ...tokenize.chunks import Chunks
from ..keys import hash_texts
from ..options import DedupOptions
from .substitution import PostWords, has_another_word

MIN_WORDS = 4
MIN_WORDS_OF_A_CUT_TEXT = 8
MAX_WORDS_OF_A_SHORT_POST = 60

_WORD = rf"[{UNSPACED}]|#?[\w--{UNSPACED}]+(?:['’.,:][0-9t]+(?-u:\b))*"
_HANDLE = r"@\w+"
_GO_WITH_A_HANDLE = ("rt", "via", "cc")
_CUT_END = r"\w*\s*(?:…|\.\.\.)$"
NEGATIONS = (
    "nicht", "nichts", "nie", "niemals", "niemand", "niemanden", "niemandem", "nirgends",
    "nirgendwo", "kein", "keine", "keinen", "keinem", "keiner", "keines", "keins", "keinesfalls",
    "keineswegs", "nein", "nix", "ohne", "weder", "no", "not", "never", "none", "nobody",
    "nothing", "nowhere", "neither", "nor", "without", "cannot", "dont", "doesnt", "didnt",
    "isnt", "arent", "wasnt", "werent", "cant", "wont",
)  # fmt: skip


@dataclass(frozen=True)
class Posts:
    words: pa.ListArray
    """A hash of each word, in lower case and without handles."""
    is_ordinary: pa.ListArray
    """For each word, whether putting another for it makes a difference: not so for a hashtag."""
    guards: np.ndarray
    """A hash of a post's numbers and negations, in order. Posts that differ in it never match."""
    is_cut: np.ndarray

    @staticmethod
    def of(texts: pl.Series, options: DedupOptions) -> "Posts":
        is_cut = (texts.str.ends_with("…") | texts.str.ends_with("...")).to_numpy()
        rows = np.flatnonzero(is_cut)
        # The last word of a cut text is likely half a word.
        texts = texts.clone().scatter(rows, texts.gather(rows).str.replace(_CUT_END, ""))
        words = Chunks.cut(texts.str.replace_all(_HANDLE, " ").to_arrow()).words(_WORD)
        written, indices, offsets = series(words.distinct), words.indices, words.offsets
        spelled = written.str.strip_prefix("#").str.to_lowercase().str.replace("’", "'")
        is_added = written.str.starts_with("#") | spelled.is_in(_GO_WITH_A_HANDLE)
        is_ordinary = ~is_added.to_numpy() & options.near_guards
        hashes = hash_texts(spelled.to_list())[indices]
        places = np.flatnonzero(_are_guarded(spelled, options)[indices])
        bounds = np.searchsorted(places, offsets)
        ranks = np.arange(len(places)) - np.repeat(bounds[:-1], np.diff(bounds))
        guards = sums_of(mix(hashes[places] + ranks.astype(np.uint64)), bounds)
        return Posts(
            lists_of(hashes, offsets),
            lists_of(is_ordinary[indices], offsets),
            guards,
            is_cut,
        )

    @staticmethod
    def from_table(table: pa.Table) -> "Posts":
        return Posts(
            whole(table["words"]),
            whole(table["is_ordinary"]),
            table["guards"].to_numpy(),
            table["is_cut"].to_numpy(),
        )

    def to_table(self) -> pa.Table:
        return pa.table(vars(self))

    def shingles(self, size: int) -> pa.ListArray:
        """A hash of each run of so many words."""
        lengths = np.maximum(lengths_in(self.words) - size + 1, 0)
        runs = run_hashes(self.words.flatten().to_numpy(), size)
        return lists_of(
            mix(runs[ranges(offsets_in(self.words)[:-1], lengths)]), offsets_of(lengths)
        )

    def words_of(self, rows: np.ndarray) -> PostWords:
        every, is_ordinary = self.words.take(rows), self.is_ordinary.take(rows)
        stays = is_ordinary.flatten().to_numpy(zero_copy_only=False)
        offsets = offsets_of(stays)[offsets_in(every)]
        return PostWords(every, lists_of(every.flatten().to_numpy()[stays], offsets))

    def beginnings(self, rows: np.ndarray, lengths: np.ndarray) -> np.ndarray:
        """A hash of the first so many words of each of these rows."""
        words = self.words.flatten().to_numpy()[ranges(offsets_in(self.words)[rows], lengths)]
        ranks = ranges(np.zeros_like(lengths), lengths).astype(np.uint64)
        return sums_of(mix(words + ranks), offsets_of(lengths))


def _are_guarded(words: pl.Series, options: DedupOptions) -> np.ndarray:
    if not options.near_guards:
        return np.zeros(len(words), bool)
    listed = [word.lower() for word in (*NEGATIONS, *options.near_guard_words)]
    return (words.str.contains(r"^\p{N}|n't$") | words.is_in(listed)).to_numpy()


class Comparison:
    """Compares rows of one set of posts with rows of another."""

    def __init__(self, first: Posts, second: Posts, options: DedupOptions) -> None:
        self._posts, self._threshold = (first, second), options.near_threshold
        size = options.near_shingle_words
        self._shingles = [series(posts.shingles(size)).list.unique() for posts in self._posts]

    def similarity(self, first_rows: np.ndarray, second_rows: np.ndarray) -> np.ndarray:
        """The Jaccard index of the shingles; 1 where one is the other cut off; 0 for no match."""
        (first, second), rows = self._posts, (first_rows, second_rows)
        lengths = [lengths_in(p.words)[r] for p, r in zip(self._posts, rows, strict=True)]
        a, b = (s.list.len().to_numpy()[r] for s, r in zip(self._shingles, rows, strict=True))
        shorter, result = np.minimum(*lengths), np.zeros(len(first_rows))
        possible = np.flatnonzero(
            (shorter >= MIN_WORDS)
            & (first.guards[first_rows] == second.guards[second_rows])
            & (np.minimum(a, b) / np.maximum(np.maximum(a, b), 1) >= self._threshold)
        )
        sets = [s.gather(r[possible]) for s, r in zip(self._shingles, rows, strict=True)]
        shared = sets[0].list.set_intersection(sets[1]).list.len().to_numpy()
        result[possible] = shared / (a[possible] + b[possible] - shared)
        result[result < self._threshold] = 0
        short = np.flatnonzero((result > 0) & (shorter <= MAX_WORDS_OF_A_SHORT_POST))
        if len(short):
            a_words, b_words = (
                p.words_of(r[short]) for p, r in zip(self._posts, rows, strict=True)
            )
            result[short[has_another_word(a_words, b_words)]] = 0

        shorter_is_cut = (first.is_cut[first_rows] & (lengths[0] == shorter)) | (
            second.is_cut[second_rows] & (lengths[1] == shorter)
        )
        cut = np.flatnonzero(shorter_is_cut & (shorter >= MIN_WORDS_OF_A_CUT_TEXT))
        starts = [
            p.beginnings(r[cut], shorter[cut]) for p, r in zip(self._posts, rows, strict=True)
        ]
        result[cut[starts[0] == starts[1]]] = 1
        return result
