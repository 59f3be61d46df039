"""Puts the rules in order and runs each on only the rows that need it."""

import functools
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from itertools import chain

import numpy as np
import polars as pl

from . import (
    addresses,
    escapes,
    markup,
    mojibake,
    numbers,
    personal,
    punctuation,
    repair,
    spacing,
    symbols,
)
from .code import CODE
from .options import CleanOptions
from .phones import phone_rule
from .rule import GAP, Edit, Pattern, Rule, Trim, apply_edits

RULES_VERSION = 3
"""Goes up whenever the same options give another text. A manifest that has none means 1."""
MAX_PASSES = 6
"""One rule can uncover work for an earlier one. Real posts settle in three passes."""

Observer = Callable[["CleaningStep", np.ndarray, pl.Series, pl.Series], None]
"""Told of each change: the step, the rows' indices, their texts before and after."""


@dataclass(frozen=True)
class Shielded:
    """A rule that leaves what the `kept` rules find as it is: links, e-mail addresses or code."""

    rule: Rule
    kept: tuple[Rule, ...]
    kept_gate: str

    @property
    def name(self) -> str:
        return self.rule.name

    @property
    def gate(self) -> str:
        return self.rule.gate

    def apply(self, texts: pl.Series) -> pl.Series:
        after = self.rule.apply(texts)
        changed = (after != texts).arg_true()
        rows = changed.filter(texts.gather(changed).str.contains(self.kept_gate))
        if rows.is_empty():
            return after
        careful = texts.gather(rows)
        return after.scatter(rows, list(map(apply_edits, careful.to_list(), self.edits(careful))))

    def edits(self, texts: pl.Series) -> list[list[Edit]]:
        edits = self.rule.edits(texts)
        rows = texts.str.contains(self.kept_gate).arg_true()
        found = [rule.edits(texts.gather(rows)) for rule in self.kept]
        for row, *addresses_by_rule in zip(rows.to_list(), *found, strict=True):
            taken = bytearray(len(texts[row]))
            for start, end, _ in (edit for some in addresses_by_rule for edit in some):
                taken[start:end] = b"\1" * (end - start)
            edits[row] = [edit for edit in edits[row] if 1 not in taken[edit.start : edit.end]]
        return edits


@dataclass(frozen=True)
class GatedSteps:
    """Steps behind one gate, so that a row that needs none of them is scanned once."""

    steps: tuple["CleaningStep | GatedSteps", ...]
    gate: str


CleaningStep = Rule | Shielded


def _gated(*steps: CleaningStep | GatedSteps) -> list[GatedSteps]:
    """These steps as one group, or nothing if there are none."""
    gate = "|".join(dict.fromkeys(f"(?:{step.gate})" for step in steps if step.gate))
    return [GatedSteps(steps, gate)] if steps else []


class Cleaner:
    def __init__(self, options: CleanOptions, key_check: str | None = None) -> None:
        self.options, self.key_check = options, key_check
        self._first_pass = _plan(options)
        # These run once. A user's pattern may match its own replacement, and `&lt;b&gt;` is text.
        self._later_passes = _plan(options.model_copy(update={"patterns": (), "html": False}))

    def __call__(self, texts: pl.Series, observe: Observer | None = None) -> pl.Series:
        texts, rows = texts.clone(), np.arange(len(texts))
        steps = self._first_pass
        for _ in range(MAX_PASSES):
            unsettled = np.zeros(len(texts), bool)
            if len(rows) == len(texts):
                texts = _run(steps, texts, rows, unsettled, observe)
            else:
                texts.scatter(rows, _run(steps, texts.gather(rows), rows, unsettled, observe))
            steps, rows = self._later_passes, np.flatnonzero(unsettled)
            if not len(rows):
                break
        return texts


@functools.lru_cache(maxsize=8)
def cleaner_for(options: CleanOptions) -> Cleaner:
    return Cleaner(options)


def _run(
    steps: Iterable[CleaningStep | GatedSteps],
    texts: pl.Series,
    rows: np.ndarray,
    unsettled: np.ndarray,
    observe: Observer | None,
    grouped: bool = False,
) -> pl.Series:
    for step in steps:
        # Outside a group, a step changes so many rows that a gate would only add a scan.
        gated = step.gate and (grouped or isinstance(step, GatedSteps))
        hits = _rows_where(texts.str.contains(step.gate)) if gated else None
        if hits is not None and not len(hits):
            continue
        if hits is not None and len(hits) == len(texts):
            hits = None
        before = texts if hits is None else texts.gather(hits)
        hit_rows = rows if hits is None else rows[hits]
        if isinstance(step, GatedSteps):
            after = _run(step.steps, before, hit_rows, unsettled, observe, grouped=True)
        else:
            after = step.apply(before)
            changed = after != before
            changed_rows = hit_rows[changed.to_numpy()]
            unsettled[changed_rows] |= grouped
            if observe and len(changed_rows):
                observe(step, changed_rows, before.filter(changed), after.filter(changed))
        texts = after if hits is None else texts.clone().scatter(hits, after)
    return texts


def _rows_where(flags: pl.Series) -> np.ndarray:
    """`arg_true` runs as a query, which for one post costs as much as the pattern did."""
    return np.flatnonzero(flags.to_numpy())


def _plan(options: CleanOptions) -> list[CleaningStep | GatedSteps]:
    def when(enabled: bool, *rules: Rule) -> tuple[Rule, ...]:
        return rules if enabled else ()

    def stand_in(kind: str) -> str:
        mask: str = getattr(options.masks, kind)
        if getattr(options, kind) != "mask":
            return GAP
        return GAP + mask if mask[0].isalnum() else mask  # A word must not grow onto another.

    keeps_links, keeps_emails = options.links == "keep", options.emails == "keep"
    kept: dict[str, tuple[Rule, ...]] = {}
    if keeps_links:
        kept[addresses.LINK_GATE] = addresses.link_rules()
    if keeps_emails:
        kept[personal.KEPT_EMAILS.gate] = (personal.KEPT_EMAILS,)

    def shielded(by_gate: dict[str, tuple[Rule, ...]], *rules: Rule) -> list[CleaningStep]:
        finders, gate = tuple(chain(*by_gate.values())), "|".join(by_gate)
        return [Shielded(rule, finders, gate) if finders else rule for rule in rules]

    and_code = kept | {CODE.gate: (CODE,)}
    repairs = _gated(
        *when(options.escapes, *escapes.ESCAPES),
        *when(options.html, markup.HTML),
        *when(options.entities, repair.ENTITIES),
        *when(options.mojibake, mojibake.MOJIBAKE),
        *when(options.invisible is True, *repair.INVISIBLE),
        *when(options.invisible == "controls", repair.CONTROLS),
        *when(options.nfc, repair.NFC),
        *when(not keeps_links, addresses.markdown_rule(stand_in("links"))),
    )
    links = when(not keeps_links, *addresses.link_rules(stand_in("links")))
    own_patterns = (
        Pattern("patterns", own.pattern, GAP if own.replacement is None else own.replacement)
        for own in options.patterns
    )
    trimmed = f" {GAP}\n" if options.keep_line_breaks else f" {GAP}"
    trim = when(options.whitespace, Trim("whitespace", trimmed))
    # Not shielded: an address is as personal inside a link as outside.
    addresses_left = (*links[1:], *when(not keeps_emails, personal.email_rule(stand_in("emails"))))
    mentions = shielded(
        kept,
        *when(
            options.mentions in ("remove", "mask"), *personal.mention_rules(stand_in("mentions"))
        ),
    )
    # Most posts have a mention. Outside the rare rules, it sends none of them through all their gates.
    common = [*_gated(*addresses_left), mentions[0]] if mentions else []
    before_emoji = _gated(
        *(mentions[1:] or addresses_left),
        *when(options.ibans != "keep", numbers.iban_rule(stand_in("ibans"))),
        *when(options.ips != "keep", numbers.ip_rule(stand_in("ips"))),
        *shielded(
            kept,
            *when(options.cards != "keep", numbers.card_rule(stand_in("cards"))),
            *when(options.phones != "keep", phone_rule(stand_in("phones"), options.phone_regions)),
            *when(options.mentions == "pseudonym", personal.PSEUDONYMS),
            *own_patterns,
        ),
        *shielded(
            and_code, *when(options.faces, symbols.face_rule(symbols.FACES + options.extra_faces))
        ),
    )
    marks = shielded(
        and_code,
        *when(options.plain_punctuation, *punctuation.PLAIN_PUNCTUATION),
        *when(options.plus_and_star_runs, *punctuation.PLUS_AND_STAR_RUNS),
        *when(options.pipes, *punctuation.PIPES),
        *when(options.repeated_marks, *punctuation.REPEATED_MARKS),
        *when(options.surplus_brackets, punctuation.SURPLUS_BRACKETS),
    )
    rare = _gated(
        *before_emoji,
        *when(options.emoji == "remove", *symbols.EMOJI),
        *when(options.emoji == "name", symbols.EMOJI_NAMES),
        *_gated(*marks),
        *when(options.whitespace, *spacing.whitespace_rules(options.keep_line_breaks)),
        *trim,
        GatedSteps(spacing.CLOSE_GAPS, GAP),
    )
    return [*repairs, *links[:1], *common, *trim, *rare]
