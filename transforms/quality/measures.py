"""For each quality rule, the number that it compares with its threshold, for a column of texts."""

from collections.abc import Iterable

import numpy as np
import polars as pl
import pyarrow as pa

from ..engine.arrays import owners, series, sums_of
from ..engine.characters import UNSPACED
from ..tokenize.chunks import Chunks
from .ngrams import ngram_characters

_UNSPACED = UNSPACED + r"\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}"
_LETTERS = rf"[\w--{_UNSPACED}]+"
_JOIN_AT_HYPHENS = ("de", "es", "nl", "pt", "sv")
_ELLIPSIS = r"\.\.\.|…"
_SHORT_LINE = 30

Measures = dict[str, np.ndarray]


def _token_pattern(language: str) -> str:
    """Close to spaCy's tokens, on which the thresholds were tuned. Each mark is one, and so is `'s`."""
    joiners = ".,:@&-" if language in _JOIN_AT_HYPHENS else ".,:@&"
    word = rf"{_LETTERS}(?:[{joiners}]{_LETTERS}|/[0-9]+)*"
    return rf"(?:https?://|www\.)\S*\w|['’][a-z]{{1,2}}(?-u:\b)|{word}|\.{{2,}}|-{{2,}}|\S"


class Documents:
    def __init__(self, texts: pa.Array, language: str) -> None:
        self._texts, self._tokens = series(texts), Chunks.cut(texts).words(_token_pattern(language))
        self._distinct = series(self._tokens.distinct)
        self._lengths = self._distinct.str.len_chars().to_numpy()
        self._characters = np.maximum(self._texts.str.len_chars().to_numpy(), 1)
        self._token_counts = np.maximum(np.diff(self._tokens.offsets), 1)

    def measures(self) -> Measures:
        """All but `few_stop_words`, and those of `ngram_measures`."""
        return self._of_words() | self._of_lines() | self._of_paragraphs()

    def ngram_measures(self, rows: np.ndarray) -> Measures:
        """For these texts alone, since they cost most."""
        repeated = ngram_characters(self._tokens.of_rows(rows), self._lengths)
        return {rule: characters / self._characters[rows] for rule, characters in repeated.items()}

    def distinct_among(self, words: Iterable[str]) -> np.ndarray:
        """How many of these words each text has."""
        tokens, listed = self._tokens, np.flatnonzero(self._distinct.is_in(list(words)))
        numbers = np.zeros(len(self._distinct), np.int32)
        numbers[listed] = 1 + np.arange(len(listed))
        found = numbers[tokens.indices]
        places = np.flatnonzero(found)
        pairs = pl.Series(owners(tokens.offsets, places) << 32 | found[places]).unique()
        return np.bincount(pairs.to_numpy() >> 32, minlength=len(self._texts))

    def _total(self, for_each_token: np.ndarray) -> np.ndarray:
        return sums_of(for_each_token[self._tokens.indices], self._tokens.offsets)

    def _of_words(self) -> Measures:
        distinct, tokens = self._distinct, self._token_counts
        is_word = distinct.str.contains(r"[\p{L}\p{N}]").to_numpy()
        words = self._total(is_word)
        mean_length = self._total(self._lengths * is_word) / np.maximum(words, 1)
        return {
            "few_words": words,
            "many_words": words,
            "short_words": mean_length,
            "long_words": mean_length,
            "many_hashes": self._texts.str.count_matches("#", literal=True).to_numpy() / tokens,
            "many_ellipses": self._texts.str.count_matches(_ELLIPSIS).to_numpy() / tokens,
            "few_alphabetic_words": self._total(distinct.str.contains(r"\p{L}").to_numpy())
            / tokens,
        }

    def _of_lines(self) -> Measures:
        line, is_filled = pl.col("piece"), pl.col("length") > 0
        sums = self._sums(
            self._texts.str.split("\n"),
            filled=is_filled,
            bullets=line.str.contains("^[-•]"),
            ellipses=line.str.ends_with("...") | line.str.ends_with("…"),
            sentences=line.str.tail(1).str.contains(r"\p{Sentence_Terminal}"),
            short=is_filled & (pl.col("length") <= _SHORT_LINE),
        )
        filled, breaks = np.maximum(sums["filled"], 1), sums["pieces"] - 1
        return {
            "bullet_lines": sums["bullets"] / sums["pieces"],
            "ellipsis_lines": sums["ellipses"] / sums["pieces"],
            "repeated_lines": sums["repeats"] / filled,
            "repeated_line_text": sums["repeated_text"] / np.maximum(self._characters - breaks, 1),
            "few_sentence_lines": sums["sentences"] / filled,
            "short_lines": sums["short"] / filled,
            "many_line_breaks": breaks / self._token_counts,
        }

    def _of_paragraphs(self) -> Measures:
        texts = self._texts.str.replace_all("\r", "", literal=True)
        sums = self._sums(texts.str.split("\n\n"), filled=pl.col("length") > 0)
        return {
            "repeated_paragraphs": sums["repeats"] / np.maximum(sums["filled"], 1),
            "repeated_paragraph_text": sums["repeated_text"] / self._characters,
        }

    def _sums(self, pieces: pl.Series, **values: pl.Expr) -> Measures:
        """Adds up values of each text's lines or paragraphs. A repeat is any but the first of its kind."""
        piece, length = pl.col("piece"), pl.col("length")
        is_repeat = (length > 0) & ~pl.struct("row", piece.hash()).is_first_distinct()
        frame = pl.DataFrame({"piece": pieces}).with_row_index("row").explode("piece")
        frame = frame.with_columns(piece.str.strip_chars()).with_columns(
            length=piece.str.len_chars()
        )
        frame = frame.with_columns(repeats=is_repeat, **values).drop("piece")
        frame = frame.with_columns(repeated_text=length * pl.col("repeats"), pieces=1)
        rows = frame["row"].to_numpy()
        return {c.name: np.bincount(rows, c.to_numpy(), len(pieces)) for c in frame.iter_columns()}
