"""Fills in report.html. Jinja escapes every value."""

import html
import unicodedata
from collections import Counter
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import jinja2
import polars as pl

from ...transforms.clean.hiding import blank_names
from ...transforms.engine.findings import EXAMPLE_CHARACTERS, Findings
from ..config import Config
from .changes import changes
from .summary import figure_lines, share
from .terminal import printable

_BARS = 40
_TOP = 20


def corpus_page(config: Config, figures: dict[str, Any], findings: Findings) -> str:
    counts, examples = findings.counts, findings.examples
    return _render(
        figures,
        tokenizer=config.tokenizer,
        rules=[
            (
                rule,
                rows,
                [
                    changes(before, after, EXAMPLE_CHARACTERS)
                    for _, before, after in examples[f"rule {rule}"][:3]
                ],
            )
            for rule, rows in _ranked(counts["rules"])
        ],
        entities=[(name, html.unescape(name), n) for name, n in _ranked(counts["entities"])[:_TOP]],
        most_copied=[(-count, text) for count, _, text in examples.get("most copied", [])],
        near=[text for _, text in examples.get("near duplicates", [])],
        disagreements=[
            (*shown, blank_names(pl.Series([label]), config.clean).item())
            for _, *shown, label in examples.get("disagreements", [])
        ],
        words={
            side: [_ranked(counts[f"{topic} {side}"]) for topic in ("top words", "top unknown")]
            for side in figures["words"]
        },
        sample=next(iter(examples.get("sample tokens", [])), None),
        characters=[
            (character, unicodedata.name(character, f"U+{ord(character):04X}").capitalize(), count)
            for character, count in _ranked(
                counts[f"unknown characters {next(iter(figures['words']))}"]
            )[:_TOP]
        ],
        lengths={
            side: _histogram(counts[f"lengths {side}"], tokens["max_length"])
            for side, tokens in figures["tokens"].items()
            if counts[f"lengths {side}"]
        },
        labels=_ranked(counts["entities by label"]),
        spans=[
            (fate, reason, count, examples.get(f"span {reason}", [])[:3])
            for fate in ("lost", "changed")
            for reason, count in _ranked(counts[f"spans {fate}"])
        ],
    )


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
