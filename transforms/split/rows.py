"""A row's split follows from a hash of the row alone, so it stays as the corpus grows."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
import pyarrow as pa

from ..dedup.keys import SPLIT_HASH, hash_values
from ..engine.arrays import mix
from ..engine.batch import INTERNAL, Batch
from ..engine.findings import Findings
from ..engine.part import Part
from ..read.columns import needed_column
from .options import SplitOptions

SPLIT = INTERNAL + "split"
"""An index into the splits' sorted names."""
GROUPS = "split groups"
GROUPS_COUNTED = 100
"""So many values of `split_by` are noted for each part, which tells whether there are few."""


def assign_splits(batch: Batch, options: SplitOptions) -> Batch:
    hashes = batch.numbers(SPLIT_HASH)
    if options.split_by:
        column = batch[needed_column(options.split_by)]
        values = hash_values(column)
        # Rows with no author are not all by one author.
        blank = (values == hash_values(pa.array([""]))[0]) | column.is_null().to_numpy(False)
        hashes = np.where(blank, hashes, values)
        batch.findings.count(GROUPS, dict.fromkeys(np.unique(hashes)[:GROUPS_COUNTED].tolist(), 1))
    salt = mix(np.array([options.seed + 1], np.uint64))
    points = (mix(hashes ^ salt) >> np.uint64(11)) / (1 << 53)
    bounds = np.cumsum([options.split[name] for name in sorted(options.split)])
    indices = np.searchsorted(bounds / bounds[-1], points, side="right")
    return batch.with_columns({SPLIT: indices.astype(np.int16)})


def separate_splits(
    part: Part, options: SplitOptions, prepare: Callable[[Batch], Batch] | None
) -> list[Part]:
    """A part for each split that has rows, and one with no split that accounts for the rest."""
    batch = part.load()
    parts = [replace(part.account_for(batch, "split"), rows=0, size=0, steps=())]
    bare = replace(part, dropped=(), findings=Findings())
    for index, name in enumerate(sorted(options.split)):
        belongs = batch.numbers(SPLIT) == index
        if belongs.any():
            own = Batch(batch.rows if belongs.all() else batch.rows.filter(belongs), batch.texts)
            parked = bare.park(prepare(own) if prepare else own, f"split-{index}")
            parts.append(replace(parked, split=name, size=own.rows.nbytes))
    part.release()
    return parts
