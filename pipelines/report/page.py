"""Fills in report.html. Jinja escapes every value."""

import html
import unicodedata
from collections import Counter
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import jinja2
import polars as pl

from ...transforms.clean.figures import EntityFigures, RuleFigures
from ...transforms.clean.hiding import blank_names
from ...transforms.dedup.figures import DuplicateFigures
from ...transforms.engine.findings import EXAMPLE_CHARACTERS, Findings
from ...transforms.lines.rows import LineFigures
from ...transforms.quality.rows import QualityFigures
from ...transforms.spans.figures import AffectedSpans, SpanFigures
from ...transforms.tokenize.figures import TokenFigures, TokenSample
from ...transforms.vocabulary.figures import WordFigures
from ..config import Config
from .changes import changes
from .summary import figure_lines, share
from .terminal import printable

_BARS = 40
_TOP = 20


def corpus_page(config: Config, figures: dict[str, Any], findings: Findings) -> str:
    rules, duplicates = findings.each(RuleFigures), findings.get(DuplicateFigures)
    words = {side: findings.get(WordFigures, side) for side in figures["words"]}
    entities = _ranked(findings.get(EntityFigures).decoded)[:_TOP]
    characters = _ranked(next(iter(words.values())).unknown_characters)[:_TOP]
    affected, quality = findings.each(AffectedSpans), findings.each(QualityFigures)
    return _render(
        figures,
        tokenizer=config.tokenizer,
        rules=[
            (
                rule,
                rows,
                [changes(old, new, EXAMPLE_CHARACTERS) for _, old, new in rules[rule].examples[:3]],
            )
            for rule, rows in _ranked(figures["rules"])
        ],
        quality=[
            (rule, rows, quality[rule].examples[:2])
            for rule, rows in _ranked(figures["rows"]["dropped"])
            if rule in quality
        ],
        recurring=[(-count, line) for count, line in findings.get(LineFigures).commonest],
        entities=[(name, html.unescape(name), count) for name, count in entities],
        most_copied=[(-count, text) for count, _, text in duplicates.most_copied],
        near=[text for _, text in duplicates.near],
        disagreements=[
            (*shown, blank_names(pl.Series([label]), config.clean).item())
            for _, *shown, label in duplicates.disagreements
        ],
        words={side: (_ranked(w.top), _ranked(w.top_unknown)) for side, w in words.items()},
        sample=next(iter(findings.get(TokenSample).tokens), None),
        characters=[(character, _name_of(character), count) for character, count in characters],
        lengths={
            side: _histogram(tokens.lengths, figures["tokens"][side]["max_length"])
            for side, tokens in findings.each(TokenFigures).items()
            if tokens.lengths
        },
        languages={side: _ranked(rows) for side, rows in figures["languages"].items()},
        labels=_ranked(findings.get(SpanFigures).kept_by_label),
        spans=[
            (fate, reason, count, affected[reason].examples[:3])
            for fate in ("lost", "changed")
            for reason, count in _ranked(figures.get("spans", {}).get(fate, {}))
        ],
    )


def _name_of(character: str) -> str:
    return unicodedata.name(character, f"U+{ord(character):04X}").capitalize()


def alignment_page(figures: dict[str, Any]) -> str:
    return _render(figures)


def _render(figures: dict[str, Any], **sections: Any) -> str:
    environment = jinja2.Environment(autoescape=True, trim_blocks=True, lstrip_blocks=True)
    environment.filters |= {"number": "{:,}".format, "share": share, "text": printable}
    template = environment.from_string(
        Path(__file__).with_name("report.html.jinja").read_text("utf-8")
    )
    rows = figures["rows"]
    kept = {f"kept in {split}": n for split, n in figures.get("splits", {}).items()} or {
        "kept": rows["kept"]
    }
    fates = [(name, n, True) for name, n in _ranked(kept)] + [
        (r, n, False) for r, n in _ranked(rows["dropped"])
    ]
    return template.render(
        figures=figures, lines=list(figure_lines(figures)), fates=fates, **sections
    )


def _ranked(counts: Mapping[str, int]) -> list[tuple[str, int]]:
    return sorted(counts.items(), key=lambda item: (-item[1], item[0]))


def _histogram(lengths: Counter[int], limit: int | None) -> dict[str, Any]:
    """Up to the longest row but one in a thousand; the last bar holds the rest."""
    seen, top = 0, 0
    for top in sorted(lengths):
        seen += lengths[top]
        if seen >= 0.999 * lengths.total():
            break
    shows_limit = limit is not None and (limit <= 2 * top or max(lengths) > limit)
    step = max(top, limit or 0 if shows_limit else 0) // (_BARS - 1) + 1
    bars = [0] * _BARS
    for length, count in lengths.items():
        bars[min(length // step, _BARS - 1)] += count
    line = 100 * (limit or 0) / (step * _BARS) if shows_limit else None
    return {"bars": bars, "step": step, "limit": limit, "line": line, "longest": max(lengths)}
