"""The step that drops documents of poor quality."""

from collections import Counter
from dataclasses import dataclass, field

import numpy as np
import polars as pl
import pyarrow as pa

from ..clean.masks import without_masks
from ..engine.arrays import TEXT, series
from ..engine.batch import POSITION, Batch
from ..engine.findings import EXAMPLES_KEPT
from ..engine.step import Step
from ..language.detector import Detector, detector_for
from ..language.library import load_library
from .measures import Documents
from .options import QualityOptions
from .rules import ANY_LANGUAGE, LOWER_BOUNDS, NGRAM_RULES, RULES, STOP_WORDS, THRESHOLDS


@dataclass
class QualityFigures:
    """Of one rule."""

    examples: list[tuple[int, str, str]] = field(default_factory=list)
    """The position, the detail and the text."""


@dataclass
class WithoutThresholds:
    rows: Counter[str] = field(default_factory=Counter)
    """By language."""


def quality_step(options: QualityOptions, kept: tuple[str, ...], masks: tuple[str, ...]) -> Step:
    """Where one language is `kept`, the rows that were given the benefit of a doubt count as that."""
    language = options.language or (kept[0] if len(kept) == 1 else None)
    if language is None:
        load_library()
    return Step("quality", _judge, (options, language, masks), quotes_text=True)


def _judge(
    batch: Batch, options: QualityOptions, language: str | None, masks: tuple[str, ...]
) -> Batch:
    if not len(batch):
        return batch
    texts = without_masks(series(batch[batch.texts[0]]), masks)
    languages = [language] * len(batch) if language else _languages(texts, detector_for(masks))
    values, limits = np.empty((2, len(batch), len(RULES)))
    for code in set(languages):
        own = np.flatnonzero(np.array(languages) == code)
        limits[own] = _thresholds(code, options)
        values[own] = _measure(texts.gather(own).to_arrow(), code, options, limits[own])
    lacking = Counter(code for code in languages if code not in THRESHOLDS)
    batch.findings.add(WithoutThresholds(lacking))
    fails = _fails(values, limits)
    rows = np.flatnonzero(fails.any(axis=1))
    rules = fails[rows].argmax(axis=1)
    details = [
        f"{round(values[row, rule], 3):g} against {limits[row, rule]:g} ({languages[row]})"
        for row, rule in zip(rows, rules, strict=True)
    ]
    _show_examples(batch, rows, rules, details)
    return batch.drop(rows, pa.array(RULES, TEXT).take(rules), detail=details)


def _languages(texts: pl.Series, detector: Detector) -> list[str]:
    """A text with next to no letters is in no language, and fails by the rules for English."""
    words = detector.words_of(texts)
    found = detector.languages(words)
    return [code if has_words else "en" for code, has_words in zip(found, words != "", strict=True)]


def _measure(
    texts: pa.Array, language: str, options: QualityOptions, limits: np.ndarray
) -> np.ndarray:
    """A row for each text, and a column for each rule. NaN where an earlier rule decides."""
    documents, listed = Documents(texts, language), (STOP_WORDS | options.stop_words).get(language)
    stop_words = documents.distinct_among(listed) if listed else np.full(len(texts), np.nan)
    measures = documents.measures() | {"few_stop_words": stop_words}
    unmeasured = np.full(len(texts), np.nan)
    values = np.stack([measures.get(rule, unmeasured) for rule in RULES], axis=1)
    fails = _fails(values, limits)
    undecided = np.flatnonzero(~fails[:, : RULES.index(NGRAM_RULES[0])].any(axis=1))
    for rule, shares in documents.ngram_measures(undecided).items():
        values[undecided, RULES.index(rule)] = shares
    return values


def _fails(values: np.ndarray, limits: np.ndarray) -> np.ndarray:
    return np.where(np.isin(RULES, LOWER_BOUNDS), values < limits, values > limits)


def _thresholds(language: str, options: QualityOptions) -> list[float]:
    """For each rule. No value is over or under NaN."""
    own = THRESHOLDS.get(language, ANY_LANGUAGE) | options.thresholds
    return [np.nan if rule in options.skip else own.get(rule, np.nan) for rule in RULES]


def _show_examples(batch: Batch, rows: np.ndarray, rules: np.ndarray, details: list[str]) -> None:
    positions, texts = batch.numbers(POSITION)[rows], batch[batch.texts[0]]
    for rule in np.unique(rules):
        shown = np.flatnonzero(rules == rule)[:EXAMPLES_KEPT]
        examples = [(int(positions[n]), details[n], texts[rows[n]].as_py()) for n in shown]
        batch.findings.add(QualityFigures(examples), RULES[rule])
