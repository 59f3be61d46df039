"""Finds masks in cleaned text. They are no words."""

from collections.abc import Iterable

import polars as pl

_WORD_EDGE = r"(?-u:\b)"


def pattern_of(masks: Iterable[str]) -> str:
    """The mask `http` is not found in `https`. With no mask, nothing is."""

    def edge(character: str) -> str:
        return _WORD_EDGE if character.isascii() and character.isalnum() else ""

    return (
        "|".join(edge(mask[0]) + pl.escape_regex(mask) + edge(mask[-1]) for mask in masks)
        or "[a&&b]"
    )


def without_masks(texts: pl.Series, masks: tuple[str, ...]) -> pl.Series:
    """A space takes a mask's place, and that of the marks that hang on it, as in `[USER]:`."""
    return texts.str.replace_all(f"(?:{pattern_of(masks)})[.,:;!?]*", " ") if masks else texts
