"""The method `savings`: merges of the tokenizer's pieces that shorten the corpus most."""

from collections.abc import Callable, Iterable

import numpy as np
import polars as pl
import pyarrow as pa
import regex

from ..engine.arrays import whole
from ..tokenize.encoder import Encoder
from .draft import Draft, NewToken
from .merging import Merger
from .options import VocabularyOptions
from .pruning import Merge, best_first

NUMBER = r"^[^\p{L}]*\p{N}[^\p{L}]*$"
_SPARE_MERGES = 3
_STRETCHED = regex.compile(r"(?i)(\p{L})\1{3}")
_ONE_LETTER_ON = regex.compile(r"\p{Ll}{2}\p{Lu}$")


def permits_of(draft: Draft, encoder: Encoder, excluded: set[str]) -> Callable[[str], bool]:
    number = regex.compile(NUMBER)

    def permits(token: str) -> bool:
        text = encoder.readable(pl.Series([token.removeprefix(draft.prefix)])).item()
        is_scrap = number.match(text) or _STRETCHED.search(text)
        return token not in draft.ids and text not in excluded and not is_scrap

    return permits


def add_savings(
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
    made: dict[int, tuple[int, int]] = {}
    for left, right in merger.best_pairs():
        token = draft.joined(left, right)
        if token and permits(token):
            made[id := draft.add_merge(left, right, token)] = left, right
            merger.merge(left, right, id)
            if len(made) % steps == 0 and (
                draft.kind == "BPE"
                or _entries_among(made, merger, options.min_count) > wanted * 1.1
            ):
                break
    if draft.kind != "BPE":
        merges = [Merge(id, halves, *merger.uses(id)) for id, halves in made.items()]
        cut_off = {merge.id for merge in merges if _is_cut_off(merge, draft, units["text"])}
        ranked = best_first(merges, cut_off, wanted, options.min_count)
        entries = {_entry_for(merge, draft, units, permits): merge.words for merge in ranked}
        _keep_those_in_use(draft, settled, wanted, entries, units["text"])


def _entries_among(ids: Iterable[int], merger: Merger, min_count: int) -> int:
    """The pieces that lead to one and the same word alone make one entry."""
    uses = {id: merger.uses(id) for id in ids}
    useful = {id: words for id, (rows, words) in uses.items() if rows >= min_count}
    words_alone = {words[0] for words in useful.values() if len(words) == 1}
    return len(words_alone) + sum(len(words) > 1 for words in useful.values())


def _is_cut_off(merge: Merge, draft: Draft, units: pl.Series) -> bool:
    """As `FlattenTheC`, which ends one letter into a hashtag's next word, and unlike `AfD`."""
    token = draft.tokens[merge.id]
    return bool(_ONE_LETTER_ON.search(token)) and token not in units.gather(merge.words[:1])


def _entry_for(
    merge: Merge, draft: Draft, units: pl.DataFrame, permits: Callable[[str], bool]
) -> NewToken:
    """A piece that leads to one word alone gives way to that word, which takes no more ids."""
    unit, pieces = units["text", "ids"].row(merge.words[0])
    if len(merge.words) == 1 and permits(unit):
        return NewToken(unit, draft.old_pieces(pieces))
    return NewToken(draft.tokens[merge.id], draft.old_pieces([merge.id]))


def _keep_those_in_use(
    draft: Draft,
    settled: list[NewToken],
    wanted: int,
    witnesses: dict[NewToken, list[int]],
    units: pl.Series,
) -> None:
    """Proves on the real model that each is used, since it does not work by merging.

    `witnesses` has the entries, the best first, each with some of the units that should use it.
    """
    ranked = list(witnesses)
    while True:
        chosen = ranked[:wanted]
        draft.keep(settled + chosen)
        if not chosen:
            return
        some = np.unique(np.concatenate([witnesses[entry] for entry in chosen]))
        used = set(draft.spell(units.gather(some).to_arrow()).values.to_pylist())
        idle = {entry for entry in chosen if draft.ids[entry.token] not in used}
        if not idle:
            return
        ranked = [entry for entry in ranked if entry not in idle]
