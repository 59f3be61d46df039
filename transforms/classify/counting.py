"""Counts the classes in each split, as its shards are written."""

import contextlib
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa

from ..engine.arrays import whole
from ..engine.checkpoint import Checkpoint
from ..engine.findings import Findings


@dataclass
class ClassFigures:
    """Of one split."""

    rows: Counter[int] = field(default_factory=Counter)
    """By the class's id."""
    rows_with_lists: int = 0
    rows_with_scores: int = 0


@contextlib.contextmanager
def class_counter(
    checkpoint: Checkpoint, name: str, split: str | None
) -> Iterator[Callable[[pa.Table, Findings], None]]:
    def count(rows: pa.Table, findings: Findings) -> None:
        if split is None or not len(rows):
            return
        if rows["labels"].type == pa.float32():
            findings.add(ClassFigures(rows_with_scores=len(rows)), split)
            return
        labels = whole(rows["labels"])
        if is_list := pa.types.is_list(labels.type):
            counts = (labels.flatten().to_numpy().reshape(len(rows), -1) > 0).sum(axis=0)
        else:
            counts = np.bincount(labels.to_numpy())
        findings.add(ClassFigures(Counter(dict(enumerate(counts))), len(rows) * is_list), split)

    yield count
