"""A row's split follows from a hash of the row alone, so it stays as the corpus grows."""

from collections import Counter
from dataclasses import dataclass, field, replace

import numpy as np
import pyarrow as pa

from ..dedup.keys import SPLIT_HASH, hash_values
from ..engine.arrays import mix
from ..engine.batch import INTERNAL, Batch, needed_column
from ..engine.checkpoint import Checkpoint, Saved
from ..engine.part import Part
from ..engine.step import PendingSteps, Step
from ..tokenize.chunks import add_chunks
from .options import SplitOptions

SPLIT = INTERNAL + "split"
"""An index into the splits' sorted names."""
GROUPS_COUNTED = 100
"""So many values of `split_by` are noted for each part, which tells whether there are few."""


@dataclass
class SplitFigures:
    groups: Counter[int] = field(default_factory=Counter)
    """Hashes of values of `split_by`."""


def splitting_step(options: SplitOptions) -> Step:
    needs = (SPLIT_HASH, needed_column(options.split_by)) if options.split_by else (SPLIT_HASH,)
    # A whole config is a SplitOptions too, and the rest of it does not matter here.
    own = SplitOptions(split=options.split, split_by=options.split_by, seed=options.seed)
    return Step("split", assign_splits, (own,), needs=needs, gives=(SPLIT,))


def assign_splits(batch: Batch, options: SplitOptions) -> Batch:
    hashes = batch.numbers(SPLIT_HASH)
    if options.split_by:
        column = batch[needed_column(options.split_by)]
        values = hash_values(column)
        # Rows with no author are not all by one author.
        blank = (values == hash_values(pa.array([""]))[0]) | column.is_null().to_numpy(False)
        hashes = np.where(blank, hashes, values)
        batch.findings.add(SplitFigures(Counter(np.unique(hashes)[:GROUPS_COUNTED].tolist())))
    salt = mix(np.array([options.seed + 1], np.uint64))
    points = (mix(hashes ^ salt) >> np.uint64(11)) / (1 << 53)
    bounds = np.cumsum([options.split[name] for name in sorted(options.split)])
    indices = np.searchsorted(bounds / bounds[-1], points, side="right")
    return batch.with_columns({SPLIT: indices.astype(np.int16)})


def separate_splits(
    part: Part, pending: PendingSteps, checkpoint: Checkpoint, names: list[str]
) -> Saved:
    """A part for each split that has rows. Texts are cut at spaces, once for counting and tokenizing."""
    batch = pending.load(part)
    saved = Saved([], checkpoint.save_dropped(batch, part.index, part.name), batch.findings)
    for index, name in enumerate(names):
        belongs = batch.numbers(SPLIT) == index
        if belongs.any():
            own = Batch(batch.rows if belongs.all() else batch.rows.filter(belongs), batch.texts)
            stored = checkpoint.save_rows(add_chunks(own).rows, part.index, name)
            saved.parts.append(replace(stored, size=own.rows.nbytes))
    return saved
