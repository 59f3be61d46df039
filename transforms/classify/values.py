"""Reads each row's label as people write it, and drops the rows that have none that can be used."""

import ast
import json
import re
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import polars as pl
import pyarrow as pa

from ..engine.arrays import TEXT
from ..engine.batch import INTERNAL, Batch, needed_column
from ..engine.step import Step
from ..read.values import comparable, distinct_texts, text_array
from .options import ClassificationOptions

LABEL = INTERNAL + "label"
"""A class or a score as text, or a list of classes as JSON."""
NUMBER = re.compile(r"[-+]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]{1,2})?")
_INDEX = re.compile(r"-1|[0-9]{1,9}")
_MAX_LIST_CHARACTERS = 100_000
_SWITCHES = {"1": True, "true": True, "yes": True, "0": False, "false": False, "no": False}


class Unlabelled(NamedTuple):
    reason: str


def parse(text: str, separator: str | None = None) -> str | list[str]:
    """A list may be spelled as in JSON or as pandas saves it."""
    text = text.strip()
    if text[:1] + text[-1:] == "[]" and len(text) <= _MAX_LIST_CHARACTERS:
        for load in (json.loads, ast.literal_eval):
            try:
                items = load(text)
            except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
                continue
            return list(filter(None, (comparable(item).strip() for item in items)))
    if separator and text:
        return list(filter(None, (comparable(item.strip()) for item in text.split(separator))))
    return comparable(text)


@dataclass(frozen=True)
class LabelReader:
    columns: tuple[str, ...]
    options: ClassificationOptions
    fixed: tuple[str, ...]
    """The classes, if they are known beforehand."""
    declared: tuple[str, ...]
    """The classes that the input's files give for their numbers."""

    def read(self, text: str) -> str | Unlabelled:
        label = parse(text, self.options.separator)
        if label == "":
            return Unlabelled("no_label")
        if self.options.kind == "regression":
            score = str(label).replace(",", ".")
            return score if NUMBER.fullmatch(score) else Unlabelled("bad_label")
        if isinstance(label, str):
            return self._class_of(label)
        if self.options.kind == "single":
            return self._class_of(label[0]) if len(label) == 1 else Unlabelled("bad_label")
        if len(label) == len(self.fixed) > 1 and {*label} <= {"0", "1"} and not self.declared:
            label = [name for name, bit in zip(self.fixed, label, strict=True) if bit == "1"]
        names = list(map(self._class_of, label))
        unknown = next((name for name in names if isinstance(name, Unlabelled)), None)
        return unknown or json.dumps(names, ensure_ascii=False)

    def _class_of(self, label: str) -> str | Unlabelled:
        numbered = self.declared or (() if self._has_numbers_for_names else self.fixed)
        if numbered and _INDEX.fullmatch(label) and int(label) < len(numbered):
            if label == "-1":  # As `datasets` marks a row with no label.
                return Unlabelled("no_label")
            label = numbered[int(label)]
        if not self.fixed:
            return label
        known = self._spellings
        return known.get(label) or known.get(label.casefold()) or Unlabelled("unknown_label")

    @cached_property
    def _has_numbers_for_names(self) -> bool:
        return any(map(_INDEX.fullmatch, self.fixed))

    @cached_property
    def _spellings(self) -> dict[str, str]:
        folded = {comparable(name).casefold(): name for name in self.fixed}
        return folded | {name: name for name in self.fixed}


def label_reading_step(reader: LabelReader) -> Step:
    needs = tuple(map(needed_column, reader.columns))
    return Step(
        "read labels", _read_labels, (reader,), needs=needs, gives=(LABEL,), quotes_text=True
    )


def _read_labels(batch: Batch, reader: LabelReader) -> Batch:
    if reader.columns[1:]:
        texts, which = distinct_texts(_switches(batch, reader.columns))
        labels = [_switched_on(text, reader) for text in texts]
    else:
        texts, which = distinct_texts(batch.input_column(reader.columns[0]))
        labels = list(map(reader.read, texts))
    reasons = [label.reason if isinstance(label, Unlabelled) else None for label in labels]
    usable = text_array([label if isinstance(label, str) else None for label in labels])
    rows = np.flatnonzero(usable.is_null().take(which))
    details = text_array([text[:100] or None for text in texts]).take(which[rows])
    batch = batch.with_columns({LABEL: usable.take(which)})
    return batch.drop(rows, pa.array(reasons, TEXT).take(which[rows]), detail=details)


def _switches(batch: Batch, columns: tuple[str, ...]) -> pa.Array:
    """Each row's values in one text, such as `1,0,0`."""
    values = (distinct_texts(batch.input_column(name)) for name in columns)
    frame = pl.DataFrame(
        [pl.Series(str(n), texts).gather(at) for n, (texts, at) in enumerate(values)]
    )
    return frame.select(pl.concat_str(pl.all(), separator=",")).to_series().to_arrow()


def _switched_on(text: str, reader: LabelReader) -> str | Unlabelled:
    values = [value.strip().lower() for value in text.split(",")]
    if not any(values):
        return Unlabelled("no_label")
    if len(values) != len(reader.columns) or not {*values} <= {"", *_SWITCHES}:
        return Unlabelled("bad_label")
    names = (
        name for name, value in zip(reader.columns, values, strict=True) if _SWITCHES.get(value)
    )
    return reader.read(json.dumps(list(names)))
