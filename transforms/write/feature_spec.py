"""What a reader of the TFRecords must know: each feature's type and shape, as they were written."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pyarrow as pa

from ..engine.arrays import whole
from ..engine.findings import Findings
from .tfrecord import dtype_of, feature_values

Shape = tuple[int | None, ...]


@dataclass
class FeatureFigures:
    """Of one column."""

    forms: Counter[tuple[str, Shape]] = field(default_factory=Counter)


def note_features(table: pa.Table, findings: Findings) -> None:
    if not len(table):
        return
    for name in table.column_names:
        column = whole(table[name])
        values, offsets = feature_values(column)
        lengths = np.diff(offsets)
        shape: Shape = (None,)
        if lengths.min() == lengths.max() > 0:
            shape = () if values.type == column.type else (int(lengths[0]),)
        findings.add(FeatureFigures(Counter([(dtype_of(values.type), shape)])), name)


def feature_spec(findings: Findings) -> dict[str, Any]:
    """The shape is `[]` for one value, `[n]` where every row has n, and `[null]` where that varies."""
    spec = {}
    for name, figures in findings.each(FeatureFigures).items():
        (dtype, shape), *others = figures.forms
        spec[name] = {"dtype": dtype, "shape": [None] if others else list(shape)}
    return spec
