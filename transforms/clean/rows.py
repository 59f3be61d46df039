"""Cleans a batch and notes what each rule did."""

import os
from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
import polars as pl

from ..engine.arrays import series
from ..engine.batch import POSITION, Batch
from ..engine.findings import EXAMPLES_KEPT
from ..engine.step import Step
from . import hiding
from .cleaner import Cleaner, CleaningStep, Observer
from .figures import LONG_ROW_BYTES, EntityFigures, LongRows, RuleFigures
from .options import CleanOptions
from .pseudonyms import key_check, with_pseudonyms
from .repair import ENTITIES, ENTITY
from .rule import GAP

_CHARACTERS_BEFORE_A_CHANGE = 150


class Cleaned(NamedTuple):
    texts: dict[str, pl.Series]
    empty: np.ndarray
    """The rows in which a text is now empty."""
    empty_before: dict[str, pl.Series]
    """Those rows' texts as they were, as far as the output may hold them."""


def cleaning_step(options: CleanOptions) -> Step:
    return Step(
        "clean",
        clean_rows,
        (options, key_check(options)),
        set_up=Cleaner,
        changes_text=True,
        quotes_text=True,
    )


def clean_rows(batch: Batch, cleaner: Cleaner) -> Batch:
    batch = with_pseudonyms(batch, cleaner.options, cleaner.key_check)
    if batch.keeps_all:  # Nothing is dropped or reported, and that account is most of a short call.
        return batch.with_columns({n: cleaner(series(batch[n])).to_arrow() for n in batch.texts})
    batch = hiding.withhold_dropped(batch, cleaner.options)
    return drop_empty(batch, clean_columns(batch, cleaner))


def clean_columns(batch: Batch, cleaner: Cleaner, observe: Observer | None = None) -> Cleaned:
    fired: dict[str, np.ndarray] = defaultdict(lambda: np.zeros(len(batch), bool))
    steps_taken: dict[str, dict[int, tuple[str, str]]] = defaultdict(dict)
    """For each rule and a few of its rows, the text just before and after it."""

    def note(step: CleaningStep, rows: np.ndarray, before: pl.Series, after: pl.Series) -> None:
        if observe:
            observe(step, rows, before, after)
        if step is ENTITIES:
            found = before.str.extract_all(ENTITY).explode().drop_nulls().value_counts()
            batch.findings.add(EntityFigures(Counter(dict(found.iter_rows()))))
        if step.gate and step.name != "gaps":
            fired[step.name][rows] = True
            # Cut first: a loop over a series turns thousands of its texts into Python's at once.
            few = slice(EXAMPLES_KEPT)
            for row, old, new in zip(rows[few].tolist(), before[few], after[few], strict=True):
                steps_taken[step.name].setdefault(row, (old, new))

    raw = {name: series(batch[name]) for name in batch.texts}
    batch.findings.add(LongRows(int((raw[batch.texts[0]].str.len_bytes() >= LONG_ROW_BYTES).sum())))
    cleaned = {name: cleaner(texts, note) for name, texts in raw.items()}

    def changed_by(rules: tuple[str, ...], rows: np.ndarray) -> pl.Series:
        flags = np.zeros(len(rows), bool)
        for rule in fired.keys() & rules:
            flags |= fired[rule][rows]
        return pl.Series(flags)

    def quoted(rows: np.ndarray) -> dict[str, pl.Series]:
        flags = changed_by(hiding.RULES, rows), changed_by(hiding.DISGUISES, rows)
        return {name: hiding.quote(raw[name].gather(rows), *flags, cleaner.options) for name in raw}

    for rule, is_changed in fired.items():
        rows = np.flatnonzero(is_changed)[:EXAMPLES_KEPT]
        shown = [
            _example(steps_taken[rule][row], quotes, final, cleaner.options)
            for row, quotes, final in zip(
                rows.tolist(),
                _side_by_side(quoted(rows).values()),
                _side_by_side(texts.gather(rows) for texts in cleaned.values()),
                strict=True,
            )
        ]
        if batch.rules_by_row is not None:
            for position in batch.numbers(POSITION)[is_changed].tolist():
                batch.rules_by_row.setdefault(position, []).append(rule)
        positions = batch.numbers(POSITION)[rows].tolist()
        examples = [(position, *texts) for position, texts in zip(positions, shown, strict=True)]
        batch.findings.add(RuleFigures(int(is_changed.sum()), examples), rule)
    is_empty = [(~texts.str.contains(r"^\s*\S")).to_numpy() for texts in cleaned.values()]
    empty = np.flatnonzero(np.logical_or.reduce(is_empty))
    return Cleaned(cleaned, empty, quoted(empty))


def _example(
    step: tuple[str, str], quote: str, final: str, options: CleanOptions
) -> tuple[str, str]:
    """One rule's change, from a little before it. Where that would give a name away, the whole row's."""
    old, new = hiding.blank_names(pl.Series(step), options)
    if hiding.WITHHELD in quote or old == new:
        return quote, final
    start = max(len(os.path.commonprefix([old, new])) - _CHARACTERS_BEFORE_A_CHANGE, 0)
    opening = "… " if start else ""
    return opening + _without_gaps(old[start:]), opening + _without_gaps(new[start:])


def _without_gaps(text: str) -> str:
    return text.replace(f" {GAP} ", " ").replace(GAP, "")


def drop_empty(batch: Batch, cleaned: Cleaned) -> Batch:
    """An empty row is dropped with the text that it had, which says more than nothing."""
    before = (texts.to_arrow() for texts in cleaned.empty_before.values())
    batch = batch.with_columns({name: texts.to_arrow() for name, texts in cleaned.texts.items()})
    return batch.drop(cleaned.empty, "empty", **dict(zip(("text", "target"), before, strict=False)))


def _side_by_side(columns: Iterable[pl.Series]) -> list[str]:
    return [" ⇒ ".join(texts) for texts in zip(*columns, strict=True)]
