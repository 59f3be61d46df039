"""Judges texts by their own words, and gives a doubt to the language that is wanted."""

import functools
import math
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from ..clean.masks import pattern_of
from .library import load_library

UNKNOWN = "und"
MIN_LETTERS = 6
_BYTES_READ = 1000
"""eldc reads no further."""
_PLACES_IN_A_LONG_TEXT = 5
_SCORES = 6
# Posts in every language borrow English words. A score's noise falls with the root of the length.
_DOUBT_AGAINST_ENGLISH, _DOUBT = 1.6, 0.3
_NO_WORDS = r"[A-Za-z0-9._+\-]*@[\w.\-]+|(?i-u:https?:|www\.)\S*|^RT\s|\x00"
_HAS_LETTERS = rf"(?:[\p{{L}}\p{{M}}]\P{{L}}*){{{MIN_LETTERS}}}|[\p{{Han}}\p{{Hiragana}}\p{{Katakana}}\p{{Hangul}}]{{2}}"


class Judged(NamedTuple):
    is_wanted: np.ndarray
    is_unknown: np.ndarray
    languages: list[str]


class Detector:
    def __init__(self, masks: tuple[str, ...]) -> None:
        self._eldc = load_library().instance()
        self._eldc.set_scores(_SCORES)
        self._no_words = f"{_NO_WORDS}|{pattern_of(masks)}"

    def words_of(self, texts: pl.Series) -> pl.Series:
        """What is judged. It is empty for a text that is too short to tell."""
        texts = _shortened(texts, 3 * _BYTES_READ).str.replace_all(self._no_words, " ")
        texts = _shortened(texts, _BYTES_READ)
        return texts.scatter((~texts.str.contains(_HAS_LETTERS)).arg_true(), "")

    def details(self, words: pl.Series) -> list[Any]:
        """Each has the `language`, the best `scores` and whether it is `reliable`."""
        return list(map(self._eldc.detect_details, words.to_list()))

    def languages(self, words: pl.Series) -> list[str]:
        return list(map(self._eldc.detect, words.to_list()))

    def judge(self, words: pl.Series, wanted: tuple[str, ...]) -> Judged:
        languages = self.languages(words)
        is_wanted = pl.Series(languages, dtype=pl.String).is_in(wanted).to_numpy(writable=True)
        # The others get a closer look, with the words of hashtags taken apart.
        others = np.flatnonzero(~is_wanted)
        apart = words.gather(others).str.replace_all(r"(\p{Ll})(\p{Lu})", "${1} ${2}")
        letters = apart.str.replace_all(r"\P{L}+", "").str.len_chars()
        is_unknown = np.zeros(len(words), bool)
        for row, found, count in zip(others.tolist(), self.details(apart), letters, strict=True):
            languages[row] = found.language
            if found.language != UNKNOWN:
                is_wanted[row] = _may_be(found, wanted, count)
            else:  # The model knows English so well that letters it makes nothing of are none.
                is_unknown[row] = not count or wanted != ("en",)
        return Judged(is_wanted, is_unknown, languages)


detector_for = functools.lru_cache(maxsize=4)(Detector)


def _may_be(found: Any, wanted: tuple[str, ...], letters: int) -> bool:
    if found.language in wanted:
        return True
    doubt = _DOUBT_AGAINST_ENGLISH if found.language == "en" else 0 if found.reliable else _DOUBT
    least = found.scores[found.language] - doubt / math.sqrt(letters or 1)
    return any(found.scores.get(code, -math.inf) >= least for code in wanted if code != "en")


def _shortened(texts: pl.Series, most_bytes: int) -> pl.Series:
    """Of a longer text, stretches from all over it."""
    long = (texts.str.len_bytes() > most_bytes).arg_true()
    text, length = pl.col("text"), pl.col("text").str.len_chars().cast(pl.Int64)
    size = length * most_bytes // text.str.len_bytes() // _PLACES_IN_A_LONG_TEXT - 1
    starts = (
        (length - size) * n // (_PLACES_IN_A_LONG_TEXT - 1) for n in range(_PLACES_IN_A_LONG_TEXT)
    )
    joined = pl.concat_str((text.str.slice(start, size) for start in starts), separator=" ")
    return texts.clone().scatter(
        long, texts.gather(long).to_frame("text").select(joined).to_series()
    )
