"""Adds the entries that do not depend on a count: masks, and the words of `vocabulary.include`."""

import polars as pl
import pyarrow as pa

from ..engine.arrays import TEXT
from ..engine.errors import InputError
from ..tokenize.encoder import Encoder
from .draft import Draft


def units_of(text: str, encoder: Encoder) -> list[str]:
    return list(encoder.units(pa.array([text], TEXT))[0].as_py())


def forms_of(word: str, draft: Draft | None, encoder: Encoder) -> list[str]:
    """The word's unit after a space, and in BPE also the one that it has at the start of a text."""
    units = units_of(" " + word.strip(), encoder)
    if len(units) != 1:
        raise InputError(
            f'"{word}" in vocabulary.include can never be one token: this tokenizer first cuts it '
            f"into {encoder.readable(pl.Series(units, dtype=pl.String)).to_list()}. Include those."
        )
    at_the_start = units_of(word.strip(), encoder) if draft and draft.kind == "BPE" else []
    return list(dict.fromkeys([*units, *at_the_start[: len(at_the_start) == 1]]))


def add_words(draft: Draft, words: list[list[str]]) -> int:
    """Takes each word's forms, and gives the number of words that were not one token yet."""
    units = list(dict.fromkeys(unit for forms in words for unit in forms))
    spelled = draft.spell(pa.array(units, TEXT)).to_pylist() if units else []
    unknown = {u: ids for u, ids in zip(units, spelled, strict=True) if ids[1:] or draft.unk in ids}
    for unit, ids in unknown.items():
        if not draft.add_word(unit, ids):
            raise InputError(
                f'This tokenizer cannot make "{unit}" of vocabulary.include one token.'
            )
    return len({forms[0] for forms in words if not unknown.keys().isdisjoint(forms)})


def add_mask(draft: Draft, mask: str, encoder: Encoder) -> None:
    """Where the tokenizer keeps spaces, there is an id for the mask with its space and one without."""
    forms = [mask, " " + mask] if encoder.space_mark else [mask]
    spelled = dict(zip(forms, encoder.whole_ids(pa.array(forms, TEXT)).to_pylist(), strict=True))
    if all(len(ids) == 1 and draft.unk not in ids for ids in spelled.values()):
        return
    units = units_of(" " + mask, encoder)
    if len(units) == 1 and mask.isalnum():
        add_words(draft, [forms_of(mask, draft, encoder)])
    elif len(units) == 1 and draft.kind == "Unigram":
        # An added token would be given a space behind it.
        pieces = [units[0].removeprefix(encoder.space_mark), units[0]]
        add_words(draft, [pieces])
        draft.favoured.update(pieces)
    else:
        for form, ids in spelled.items():
            if form not in draft.ids:
                draft.add(form, ids)
            draft.whole_tokens.append(form)
