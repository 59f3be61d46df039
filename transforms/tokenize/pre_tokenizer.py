"""Turns chunks into units: the strings that a tokenizer's normalizer and splitter give its model."""

import functools
import string

import numpy as np
import polars as pl
import pyarrow as pa
from tokenizers import Tokenizer

from ..engine.arrays import (
    TEXT,
    distinct_of,
    join_lists,
    lists_of,
    offsets_in,
    replace_rows,
    series,
)
from .byte_level import decoded, plain_units
from .structure import Structure

UNITS = pa.list_(TEXT)

# Latin, Greek, Cyrillic and Arabic letters that are a grapheme each and compose with no other.
_LETTER_RANGES = ((0x41, 0x17F), (0x391, 0x3C9), (0x400, 0x45F), (0x621, 0x64A), (0x671, 0x6D3))
_KANA_AND_THAI = ((0x3041, 0x3096), (0x30A1, 0x30FC), (0xE01, 0xE4E))
"""With the marks that belong to their letters. Only BERT's normalizer takes each of these by itself."""
_IDEOGRAPHS = r"\u4e00-\u9fff"
_MARKS = string.punctuation + "„“”«»–—…"
_PUNCTUATION = pl.escape_regex(_MARKS.replace("'", ""))


class PreTokenizer:
    def __init__(self, backend: Tokenizer, structure: Structure) -> None:
        self._structure = structure
        self._normalizer, self._splitter = backend.normalizer, backend.pre_tokenizer
        self._adds_own_space = False
        self._glued_mark = self._mark_before("a")
        # Llama's normalizer puts a mark before a text, and another for the chunk's space.
        self._adds_own_space = len(self._mark_before(" a")) > len(self._glued_mark) > 0
        self.space_mark = self._mark_before(" a")
        """What starts the unit of a word that follows a space, such as `Ġ`."""

    def units(self, chunks: pa.Array) -> pa.ListArray:
        if self._structure.splits_like_gpt2:
            rows, plain = plain_units(series(chunks), bool(self._normalizer))
            others = np.delete(np.arange(len(chunks)), rows)
            asked = pa.array(map(self._ask_tokenizer, chunks.take(others).to_pylist()), UNITS)
            return pa.concat_arrays([plain, asked]).take(
                np.argsort(np.append(rows, others), kind="stable")
            )
        if not self._structure.cuts_at_punctuation:
            return self._spell(chunks)
        # `Wort,` and `(Wort)` need no more work than `Wort` and the marks.
        letters, texts = self._letters, series(chunks)
        cut = texts.str.contains(f"^ ?[{letters}{_PUNCTUATION}]+$") & texts.str.contains(
            f"[{_PUNCTUATION}]"
        )
        cuts = {f" ?[{letters}]+| ?[{_PUNCTUATION}]+": cut}
        if self._structure.cuts_at_ideographs:
            cuts[f"[{_IDEOGRAPHS}]|[^{_IDEOGRAPHS}]+"] = texts.str.contains(f"[{_IDEOGRAPHS}]")
        atoms = lists_of(chunks, np.arange(len(chunks) + 1))
        for pattern, applies in cuts.items():
            rows = np.flatnonzero(applies.to_numpy())
            atoms = replace_rows(
                atoms, rows, texts.gather(rows).str.extract_all(pattern).to_arrow()
            )
        distinct, indices = distinct_of(atoms.flatten())
        return join_lists(self._spell(distinct).take(indices), offsets_in(atoms))

    def readable(self, units: pl.Series) -> pl.Series:
        """Units as people read them, without the mark of a space."""
        units = units.str.strip_prefix(self.space_mark)
        if not self._structure.byte_level:
            return units
        rows = (units.str.len_bytes() != units.str.len_chars()).arg_true()
        return units.scatter(rows, decoded(units.gather(rows)))

    def _spell(self, atoms: pa.Array) -> pa.ListArray:
        """A word of plain letters is spelled letter by letter, as the tokenizer spelled each."""
        if not self._structure.cuts_at_spaces:
            return pa.array(map(self._ask_tokenizer, atoms.to_pylist()), UNITS)
        texts = series(atoms)
        others = np.flatnonzero(~texts.str.contains(f"^ ?[{self._letters}]+$").to_numpy())
        changes = {a: b for a, b in self._spellings.items() if a != b}
        spelled = texts.str.strip_prefix(" ")
        if changes:
            spelled = spelled.str.replace_many(changes)
        if self.space_mark or self._glued_mark:
            marks = pl.Series([self._glued_mark, self.space_mark])
            spelled = marks.gather(texts.str.starts_with(" ").cast(pl.UInt8)) + spelled
        asked = pa.array(map(self._ask_tokenizer, atoms.take(others).to_pylist()), UNITS)
        return replace_rows(lists_of(spelled.to_arrow(), np.arange(len(atoms) + 1)), others, asked)

    def _ask_tokenizer(self, text: str) -> list[str]:
        if self._adds_own_space and text == " ":
            return [self.space_mark]
        if self._adds_own_space:
            text = text.removeprefix(" ")
        if self._normalizer:
            text = self._normalizer.normalize_str(text)
        if self._splitter is None:
            return [text] if text else []
        return [unit for unit, _ in self._splitter.pre_tokenize_str(text)]

    def _mark_before(self, text: str) -> str:
        return "".join(self._ask_tokenizer(text)[-1:])[:-1]

    @functools.cached_property
    def _spellings(self) -> dict[str, str]:
        spellings, start = {}, self.space_mark + "a"
        letters = list(filter(str.isalpha, _characters_in(_LETTER_RANGES)))
        if self._structure.keeps_chunks_whole:
            letters += _MARKS + string.digits
        if self._structure.cuts_at_ideographs:
            letters += _characters_in(_KANA_AND_THAI)
        for letter in letters:
            units = self._ask_tokenizer(f" a{letter}a")
            if len(units) == 1 and len(units[0]) > len(start) + 1:
                spellings[letter] = units[0][len(start) : -1]
        return spellings

    @functools.cached_property
    def _letters(self) -> str:
        return pl.escape_regex("".join(self._spellings))


def _characters_in(ranges: tuple[tuple[int, int], ...]) -> str:
    return "".join(chr(code) for first, last in ranges for code in range(first, last + 1))
