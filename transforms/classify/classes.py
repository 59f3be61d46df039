"""Settles the one list of classes for all splits and shards, and gives rows their `labels`."""

import json
import re
from collections import Counter
from dataclasses import dataclass, field, replace

import numpy as np
import pyarrow as pa

from ..engine.arrays import distinct_of, lists_of
from ..engine.batch import Batch
from ..engine.checkpoint import Checkpoint
from ..engine.errors import InputError
from ..engine.findings import Findings
from ..engine.part import Part
from ..engine.step import PendingSteps, Step
from ..read.class_names import METADATA_KEY
from .options import Kind
from .values import LABEL, NUMBER, LabelReader, parse

MAX_CLASSES = 50_000
MAX_CLASSES_IN_LISTS = 1000
"""A row with several labels takes four bytes for every class."""
_ROWS_AT_ONCE = 50_000
_WITH_A_COMMA = re.compile(r"-?[0-9]+(?:,[0-9]+)+")


@dataclass
class LabelsSeen:
    names: Counter[str] = field(default_factory=Counter)
    list_lengths: Counter[int] = field(default_factory=Counter)
    fractions: int = 0
    """Rows with a number such as 0.5. Where they may be scores, they are not in `names`."""


@dataclass(frozen=True)
class Classes:
    kind: Kind
    names: tuple[str, ...] = ()
    notices: tuple[str, ...] = ()
    lists_are_switches: bool = False
    """Whether each list has a 0 or a 1 for every class."""

    def ids(self, labels: list[str]) -> list[list[int]]:
        known = {name.casefold(): id for id, name in enumerate(self.names)}
        known |= {name: id for id, name in enumerate(self.names)}
        lists = ([label] if isinstance(label, str) else label for label in map(parse, labels))
        if self.lists_are_switches:
            return [[id for id, bit in enumerate(bits) if bit == "1"] for bits in lists]
        return [[known.get(name, known[name.casefold()]) for name in names] for names in lists]


def see_labels(part: Part, pending: PendingSteps, _: Checkpoint, reader: LabelReader) -> Findings:
    seen, findings = LabelsSeen(), Findings()
    may_be_scores = not reader.fixed and reader.options.kind is None
    for text, rows in zip(*pending.load(part)[LABEL].value_counts().flatten(), strict=True):
        label = parse(text.as_py())
        if isinstance(label, list):
            seen.list_lengths[len(label)] += rows.as_py()
        elif may_be_scores and NUMBER.fullmatch(label) and not float(label).is_integer():
            seen.fractions += rows.as_py()
            continue
        if len(seen.names) <= MAX_CLASSES:
            seen.names.update(
                dict.fromkeys([label] if isinstance(label, str) else label, rows.as_py())
            )
    findings.add(seen)
    return findings


def settle_classes(seen: LabelsSeen, reader: LabelReader) -> Classes:
    kind, column = reader.options.kind, reader.columns[0]
    words = sorted(name for name in seen.names if not NUMBER.fullmatch(name))
    if seen.fractions and (words or seen.list_lengths):
        raise _in_doubt(
            f'"{column}" has numbers with fractions, and other values such as {words[:3]}'
        )
    if not kind and not reader.fixed and words and all(map(_WITH_A_COMMA.fullmatch, words)):
        raise _in_doubt(f'"{words[0]}" in "{column}" can be a score or several labels')
    if kind == "regression" or seen.fractions:
        notice = (
            f'"{column}" has numbers with fractions, which were taken as scores for regression.'
        )
        return Classes("regression", notices=() if kind else (notice,))
    kind = kind or ("multiple" if seen.list_lengths or reader.columns[1:] else "single")
    classes = Classes(kind, reader.fixed) if reader.fixed else _classes_of(seen, kind, words)
    if len(classes.names) > (limit := MAX_CLASSES if kind == "single" else MAX_CLASSES_IN_LISTS):
        raise InputError(
            f'"{column}" has over {limit:,} classes. Check input.label_column.\n'
            "If they are scores, --set classification.kind=regression"
        )
    return classes


def _classes_of(seen: LabelsSeen, kind: Kind, words: list[str]) -> Classes:
    length, *other_lengths = seen.list_lengths or [0]
    if length > 1 and not other_lengths and seen.names.keys() <= {"0", "1"}:
        return Classes(kind, tuple(map(str, range(length))), lists_are_switches=True)
    by_frequency = sorted(seen.names, key=lambda name: (seen.names[name], name))
    commonest = {name.casefold(): name for name in by_frequency}
    names = sorted(commonest.values(), key=str.casefold if words else float)
    others = sorted(seen.names.keys() - names)[:5]
    spelled = ", ".join(f'"{name}" is "{commonest[name.casefold()]}"' for name in others)
    notices = (
        (f"Labels that differ only in letter case are one class: {spelled}.",) if others else ()
    )
    return Classes(kind, tuple(names), notices)


def _in_doubt(cause: str) -> InputError:
    return InputError(
        f"{cause}.\nFor scores, --set classification.kind=regression\n"
        "For one class a row, --set classification.kind=single\n"
        "For several, --set classification.separator=,"
    )


def labelling_step() -> Step:
    """It is delivered the classes."""
    return Step(
        "number labels", _add_labels, needs=(LABEL,), gives=("labels",), rows_at_once=_ROWS_AT_ONCE
    )


def _add_labels(batch: Batch, classes: Classes) -> Batch:
    batch.findings.notices.update(classes.notices)
    if classes.kind == "regression":
        return batch.with_columns({"labels": batch[LABEL].cast(pa.float32())})
    distinct, which = distinct_of(batch[LABEL])
    ids = classes.ids(distinct.to_pylist())
    if classes.kind == "single":
        feature = {"labels": {"_type": "ClassLabel", "names": classes.names}}
        batch = replace(batch, metadata={METADATA_KEY: json.dumps({"info": {"features": feature}})})
        return batch.with_columns({"labels": np.array([own[0] for own in ids], np.int64)[which]})
    switches = np.zeros((len(ids), len(classes.names)), np.float32)
    for row, own in enumerate(ids):
        switches[row, own] = 1
    offsets = np.arange(len(batch) + 1) * len(classes.names)
    return batch.with_columns({"labels": lists_of(switches[which].ravel(), offsets)})
