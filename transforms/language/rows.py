"""The step that drops rows in other languages. In any run it notes the languages of a sample."""

from collections import Counter
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import polars as pl
import pyarrow as pa

from ..clean.figures import LONG_ROW_BYTES
from ..engine.arrays import TEXT, series
from ..engine.batch import Batch
from ..engine.step import Step
from .detector import UNKNOWN, Detector, detector_for
from .library import has_library, load_library

_ROWS_SAMPLED, _DOCUMENTS_SAMPLED = 500, 50
"""Of each part."""
_MIXED_SHARE, _MIXED_ROWS = 0.03, 5


@dataclass
class LanguageFigures:
    """Of a sample of one text column, before rows are dropped for their language."""

    rows: Counter[str] = field(default_factory=Counter)
    sure: Counter[str] = field(default_factory=Counter)
    """Those whose language is beyond doubt."""

    @property
    def is_clearly_mixed(self) -> bool:
        others = self.sure.total() - max(self.sure.values(), default=0)
        return others >= max(_MIXED_ROWS, _MIXED_SHARE * self.sure.total())


class WantedLanguages(NamedTuple):
    languages: tuple[str, ...]
    drops_unknown: bool
    writes_columns: bool
    masks: tuple[str, ...]


def language_step(wanted: WantedLanguages) -> Step:
    if wanted.writes_columns:
        load_library()
    return Step(
        "languages", _by_language, (wanted,), set_up=_set_up, quotes_text=bool(wanted.languages)
    )


def _set_up(wanted: WantedLanguages) -> tuple[WantedLanguages, Detector | None]:
    is_needed = wanted.languages or wanted.writes_columns
    return wanted, detector_for(wanted.masks) if is_needed or has_library() else None


def _by_language(batch: Batch, set_up: tuple[WantedLanguages, Detector | None]) -> Batch:
    wanted, detector = set_up
    if detector is None or not len(batch):
        return batch
    is_translation = batch.texts[0] == "source"
    has_documents = batch[batch.texts[0]].nbytes > LONG_ROW_BYTES * len(batch)
    size = _DOCUMENTS_SAMPLED if has_documents else _ROWS_SAMPLED
    sample = np.unique(np.linspace(0, len(batch) - 1, size).astype(int))
    names = batch.texts if is_translation else batch.texts[:1]
    for name in names:
        found = detector.details(detector.words_of(_texts(batch, name).gather(sample)))
        sure = Counter(one.language for one in found if one.reliable)
        batch.findings.add(LanguageFigures(Counter(one.language for one in found), sure), name)
    for side, name in enumerate(names if wanted.languages or wanted.writes_columns else ()):
        words = detector.words_of(_texts(batch, name))
        if wanted.writes_columns:
            batch = _with_columns(batch, detector, words, f"{name}_" if is_translation else "")
        if wanted.languages:
            codes = wanted.languages[side : side + 1] if is_translation else wanted.languages
            batch = _drop_others(batch, detector, words, codes, wanted.drops_unknown)
    return batch


def _texts(batch: Batch, name: str) -> pl.Series:
    """The two texts of a sentence pair are judged as one."""
    texts = series(batch[name])
    return texts + " " + series(batch["text_pair"]) if "text_pair" in batch.texts else texts


def _with_columns(batch: Batch, detector: Detector, words: pl.Series, prefix: str) -> Batch:
    found = detector.details(words)
    languages = [None if one.language == UNKNOWN else one.language for one in found]
    scores = [one.scores.get(one.language) for one in found]
    return batch.with_columns(
        {
            f"{prefix}language": pa.array(languages, pa.string()),
            f"{prefix}language_score": pa.array(scores, pa.float32()),
        }
    )


def _drop_others(
    batch: Batch, detector: Detector, words: pl.Series, codes: tuple[str, ...], drops_unknown: bool
) -> Batch:
    is_wanted, is_unknown, languages = detector.judge(words, codes)
    rows = np.flatnonzero(~is_wanted & (drops_unknown | ~is_unknown))
    reasons = pa.array(["other_language", "unknown_language"], TEXT).take(
        is_unknown[rows].astype(int)
    )
    return batch.drop(rows, reasons, detail=pa.array(languages, TEXT).take(rows))
