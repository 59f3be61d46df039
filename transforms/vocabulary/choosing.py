"""Chooses the new entries: UNK characters first, then the user's words, then by the method."""

from collections import Counter
from collections.abc import Callable

import numpy as np
import polars as pl
import pyarrow as pa
import regex

from ..dedup.keys import hash_texts
from ..engine.arrays import TEXT, series, whole
from ..engine.errors import InputError
from ..tokenize.encoder import Encoder
from .draft import Draft, NewToken
from .merging import Merger
from .options import VocabularyOptions

WORDS_PER_CHARACTER = 5_000
"""A character that becomes UNK is frequent if it occurs once in this many words."""
_NUMBER = r"^[^\p{L}]*\p{N}[^\p{L}]*$"
_SPARE_MERGES = 2
_WITNESSES = 12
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
    running_words: int,
    encoder: Encoder,
    options: VocabularyOptions,
) -> None:
    """`missing` is what `unknown_characters` gave."""
    included = [unit for word in options.include for unit in _one_unit(word, encoder)]
    threshold = max(options.min_count, running_words / WORDS_PER_CHARACTER)
    characters = sorted((-n, c) for c, n in missing.items())
    frequent = [token for count, token in characters if -count >= threshold]
    excluded = _excluded(options, encoder)
    frequent = [token for token in frequent if token.removeprefix(draft.prefix) not in excluded]
    for token in frequent[: max(options.add - len(included), 0)]:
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
    chosen = len(draft.entries) + _add_included(draft, included)
    candidates = candidates.filter(
        ~pl.col("word").str.contains(_NUMBER) & ~pl.col("word").is_in(excluded)
    )
    if options.method == "frequency" or draft.kind == "WordLevel":
        _add_frequent_words(draft, candidates, options.add - chosen, options.min_count)
    elif options.add > len(draft.entries):
        candidates = respelled(candidates, pl.repeat(bool(included), len(candidates), eager=True))
        _add_savings(draft, candidates, options, _permits(draft, encoder, excluded))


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


def _one_unit(word: str, encoder: Encoder) -> list[str]:
    units = _units((word,), encoder)[0].as_py()
    if len(units) != 1:
        raise InputError(
            f'"{word}" in vocabulary.include can never be one token: this tokenizer first cuts it '
            f"into {encoder.readable(pl.Series(units, dtype=pl.String)).to_list()}. Include those."
        )
    return units


def check_included(options: VocabularyOptions, encoder: Encoder) -> None:
    for word in options.include:
        _one_unit(word, encoder)


def _excluded(options: VocabularyOptions, encoder: Encoder) -> set[str]:
    spelled = (units for units in _units((*options.exclude, "RT"), encoder).to_pylist())
    single = pl.Series([units[0] for units in spelled if len(units) == 1], dtype=pl.String)
    return set(encoder.readable(single))


def _add_included(draft: Draft, units: list[str]) -> int:
    units = list(dict.fromkeys(units))
    spelled = draft.spell(pa.array(units, TEXT)).to_pylist() if units else []
    unknown = [
        (u, ids) for u, ids in zip(units, spelled, strict=True) if ids[1:] or draft.unk in ids
    ]
    for unit, ids in unknown:
        if not draft.add_word(unit, ids):
            raise InputError(
                f'This tokenizer cannot make "{unit}" of vocabulary.include one token.'
            )
    return len(unknown)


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


def _permits(draft: Draft, encoder: Encoder, excluded: set[str]) -> Callable[[str], bool]:
    number = regex.compile(_NUMBER)

    def permits(token: str) -> bool:
        text = encoder.readable(pl.Series([token.removeprefix(draft.prefix)])).item()
        return token not in draft.ids and text not in excluded and not number.match(text)

    return permits


def _add_savings(
    draft: Draft,
    candidates: pl.DataFrame,
    options: VocabularyOptions,
    permits: Callable[[str], bool],
) -> None:
    units = candidates.filter((pl.col("candidate") > 0) & (pl.col("ids").list.len() > 1))
    if units.is_empty():
        return
    units = units.sort("candidate", "text", descending=[True, False])
    ids = whole(units["ids"].to_arrow()).cast(pa.list_(pa.int32()))
    merger = Merger(ids, units["candidate"].to_numpy(), options.min_count)
    settled = list(draft.entries)
    wanted = options.add - len(settled)
    # BPE needs every step on the way to a word. The others need only the steps that stay in use.
    steps = wanted if draft.kind == "BPE" else int(wanted * _SPARE_MERGES) + 20
    for left, right in merger.best_pairs():
        token = draft.joined(left, right)
        if token and permits(token):
            merger.merge(left, right, draft.add_merge(left, right, token))
            made = range(draft.old_size + len(settled), len(draft.tokens))
            if len(made) % steps == 0 and (
                draft.kind == "BPE"
                or sum(merger.uses(id)[0] >= options.min_count for id in made) > wanted * 1.1
            ):
                break
    if draft.kind != "BPE":
        _keep_most_used(draft, settled, wanted, merger, units["text"], options.min_count)


def _keep_most_used(
    draft: Draft,
    settled: list[NewToken],
    wanted: int,
    merger: Merger,
    units: pl.Series,
    min_count: int,
) -> None:
    """Also proves on the real model that each is used, since it does not work by merging."""
    merged = draft.entries[len(settled) :]
    uses = {entry: merger.uses(draft.ids[entry.token]) for entry in merged}
    ranked = sorted(
        (e for e in merged if uses[e][0] >= min_count),
        key=lambda e: -uses[e][0] * (len(e.pieces) - 1),
    )
    while True:
        chosen = ranked[:wanted]
        draft.keep(settled + chosen)
        if not chosen:
            return
        witnesses = np.unique(np.concatenate([uses[entry][1][:_WITNESSES] for entry in chosen]))
        used = set(draft.spell(units.gather(witnesses).to_arrow()).values.to_pylist())
        idle = {entry for entry in chosen if draft.ids[entry.token] not in used}
        if not idle:
            return
        ranked = [entry for entry in ranked if entry not in idle]
