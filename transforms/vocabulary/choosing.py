"""Chooses the new entries: masks first, then UNK characters, then the user's words, then by the method."""

from collections import Counter

import polars as pl
import pyarrow as pa

from ..dedup.keys import hash_texts
from ..engine.arrays import TEXT, series
from ..tokenize.encoder import Encoder
from .draft import Draft
from .figures import WordFigures
from .given import add_mask, add_words, forms_of
from .options import VocabularyOptions
from .savings import NUMBER, add_savings, permits_of

WORDS_PER_CHARACTER = 5_000
"""A character that becomes UNK is frequent if it occurs once in this many words."""
MAX_PIECES = 4_000_000
"""Bounds the memory of merging. Only text with no spaces, where a unit is a sentence, has more."""


def unknown_characters(candidates: pl.DataFrame, draft: Draft) -> Counter[str]:
    """The one-character tokens that the model lacks. WordPiece needs `x` and `##x` apart."""
    missing: Counter[str] = Counter()
    if draft.kind != "WordLevel":
        for unit, count in candidates.filter("has_unk").select("text", "count").iter_rows():
            for token in (unit[0], *(draft.prefix + character for character in unit[1:])):
                if token not in draft.ids:
                    missing[token] += count
    return missing


def choose_entries(
    draft: Draft,
    candidates: pl.DataFrame,
    missing: Counter[str],
    words: WordFigures,
    encoder: Encoder,
    options: VocabularyOptions,
) -> None:
    """`missing` is what `unknown_characters` gave."""
    for mask in sorted(words.masks, key=lambda mask: (-words.masks[mask], mask)):
        if len(draft.entries) < options.add:
            add_mask(draft, mask, encoder)
    included = [forms_of(word, draft, encoder) for word in options.include]
    threshold = max(options.min_count, words.running / WORDS_PER_CHARACTER)
    characters = sorted((-n, c) for c, n in missing.items())
    frequent = [token for count, token in characters if -count >= threshold]
    excluded = _excluded(options, encoder)
    frequent = [token for token in frequent if token.removeprefix(draft.prefix) not in excluded]
    for token in frequent[: max(options.add - len(included) - len(draft.entries), 0)]:
        draft.add(token, [draft.unk or 0])
    if not included and len(draft.entries) >= options.add:
        return

    def respelled(units: pl.DataFrame, stale: pl.Series) -> pl.DataFrame:
        if not draft.entries or not stale.any():
            return units
        fresh = units.filter(stale)
        ids = series(draft.spell(fresh["text"].to_arrow()))
        return pl.concat([units.filter(~stale), fresh.with_columns(ids=ids)])

    candidates = _within_limit(candidates)
    candidates = respelled(candidates, candidates["has_unk"])
    chosen = len(draft.entries) + add_words(draft, included)
    candidates = candidates.filter(
        ~pl.col("word").str.contains(NUMBER) & ~pl.col("word").is_in(excluded)
    )
    if options.method == "frequency" or draft.kind == "WordLevel":
        _add_frequent_words(draft, candidates, options.add - chosen, options.min_count)
    elif options.add > len(draft.entries):
        candidates = respelled(candidates, pl.repeat(bool(included), len(candidates), eager=True))
        add_savings(draft, candidates, options, permits_of(draft, encoder, excluded))


def _within_limit(candidates: pl.DataFrame) -> pl.DataFrame:
    """The most frequent units and, of equals, a sample that does not favour any spelling."""
    pieces = pl.col("ids").list.len().cast(pl.Int64)
    if candidates.select(pieces.sum()).item() <= MAX_PIECES:
        return candidates
    fitting = candidates.filter(pieces <= MAX_PIECES)
    lots = pl.Series(hash_texts(fitting["text"].to_list()))
    ranked = fitting.sort("weight", lots, descending=True)
    return ranked.filter(pieces.cum_sum() <= MAX_PIECES)


def _units(words: tuple[str, ...], encoder: Encoder) -> pa.ListArray:
    return encoder.units(pa.array([" " + word.strip() for word in words], TEXT))


def check_included(options: VocabularyOptions, encoder: Encoder) -> None:
    for word in options.include:
        forms_of(word, None, encoder)


def _excluded(options: VocabularyOptions, encoder: Encoder) -> set[str]:
    spelled = (units for units in _units((*options.exclude, "RT"), encoder).to_pylist())
    single = pl.Series([units[0] for units in spelled if len(units) == 1], dtype=pl.String)
    return {*encoder.readable(single), *(word.removeprefix("##") for word in options.exclude)}


def _add_frequent_words(
    draft: Draft, candidates: pl.DataFrame, wanted: int, min_count: int
) -> None:
    words = candidates.filter(pl.col("word_candidate") >= min_count)
    ranked = words.sort("word_candidate", "word", descending=[True, False])
    for unit, ids in ranked.select("text", "ids").iter_rows():
        if wanted <= 0:
            break
        is_new = draft.kind == "BPE" or unit not in draft.ids
        wanted -= is_new and draft.add_word(unit, ids)
