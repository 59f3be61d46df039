"""Drops translation pairs whose sides do not belong together."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from pydantic import Field

from .base import Filter, Side, Verdict

if TYPE_CHECKING:
    import polars as pl

    from ..engine.batch import Batch

_SLACK_CHARACTERS = 5
"""Added to both lengths, since `Go.` and `Allez-y !` are a fine pair."""
_DIGIT = re.compile(r"[^\D0-9]")
_THOUSANDS = re.compile(r"(?<=[0-9])[.,'’٬\s](?=[0-9]{3}(?![0-9]))")
_NUMBER = re.compile(r"([0-9]+)(?:[.,:٫h]([0-9]+))?")
_DENSE = r"[\p{Han}\p{Hangul}\p{Hiragana}\p{Katakana}]"


class Pairs(Filter):
    untranslated: bool = True
    """Translation: drop a pair whose sides are the same, as `untranslated`."""
    max_length_ratio: float | None = Field(default=3, gt=1)
    """Translation: drop a pair with one side this much longer, as `length_ratio`."""
    same_numbers: bool = False
    """Translation: drop a pair whose sides have different numbers, as `numbers_differ`."""

    def verdicts(self, batch: Batch, sides: list[Side]) -> Iterator[Verdict]:
        if len(sides) != 2:
            return
        source, target = (side.texts for side in sides)
        if self.untranslated:
            yield Verdict("untranslated", None, _are_same(source, target))
        if ratio := self.max_length_ratio:
            yield Verdict("length_ratio", None, _are_unlike_in_length(source, target, ratio))
        if self.same_numbers:
            yield Verdict("numbers_differ", None, _numbers_differ(source, target))


def _numbers_differ(source: pl.Series, target: pl.Series) -> pl.Series:
    """A small number on one side alone may be spelled out on the other."""
    has_digits = source.str.contains(r"\d") | target.str.contains(r"\d")
    rows, differ = has_digits.arg_true(), []
    for texts in zip(source.gather(rows), target.gather(rows), strict=True):
        first, second = map(_numbers_in, texts)
        own = (first - second, second - first)
        differ.append(all(own) or any(len(number) > 2 for numbers in own for number in numbers))
    return has_digits.scatter(rows, differ)


def _numbers_in(text: str) -> set[str]:
    """`1,200.50`, `1 200,5` and `١٢٠٠٫٥` all have 1200 and 5. Zeros count for nothing, as in `8:00`."""
    plain = _THOUSANDS.sub("", _DIGIT.sub(lambda digit: str(int(digit[0])), text))
    found = _NUMBER.findall(plain)
    return {n for whole, part in found for n in (whole.lstrip("0"), part.strip("0")) if n}


def _are_same(source: pl.Series, target: pl.Series) -> pl.Series:
    """But for letter case and spaces."""
    same = source.str.strip_chars_start().str.head(1).str.to_lowercase() == (
        target.str.strip_chars_start().str.head(1).str.to_lowercase()
    )
    rows = same.arg_true()
    a, b = (s.gather(rows).str.to_lowercase().str.replace_all(r"\s+", "") for s in (source, target))
    return same.scatter(rows, a == b)


def _are_unlike_in_length(source: pl.Series, target: pl.Series, ratio: float) -> pl.Series:
    """A Chinese, Japanese or Korean character says about as much as three letters."""

    def exceeds(a: pl.Series, b: pl.Series) -> pl.Series:
        a, b = a + _SLACK_CHARACTERS, b + _SLACK_CHARACTERS
        return (a > b * ratio) | (b > a * ratio)

    unlike = exceeds(source.str.len_chars(), target.str.len_chars())
    rows = unlike.arg_true()
    sides = (side.gather(rows) for side in (source, target))
    return unlike.scatter(
        rows, exceeds(*(s.str.len_chars() + 2 * s.str.count_matches(_DENSE) for s in sides))
    )
