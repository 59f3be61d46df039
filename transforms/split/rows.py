"""Splits that follow from a row alone, by its file, its date or a hash, and so stay as the corpus grows."""

from collections import Counter
from dataclasses import dataclass, field, replace
from datetime import UTC

import numpy as np
import pyarrow as pa

from ..dedup.keys import SPLIT_HASH, hash_values
from ..engine.arrays import owners, seeded
from ..engine.batch import INTERNAL, POSITION, PRECEDENCE, Batch, needed_column
from ..engine.checkpoint import Checkpoint, Saved
from ..engine.errors import InputError
from ..engine.layout import load_layout
from ..engine.part import Part
from ..engine.step import PendingSteps, Step
from ..read.dates import moments_of
from ..tokenize.chunks import add_chunks
from .options import TRAIN
from .plan import SplitPlan

SPLIT = INTERNAL + "split"
"""An index into the splits' sorted names."""
GROUPS_COUNTED = 100
"""So many values of `split_by` are noted for each part, which tells whether there are few."""


@dataclass
class SplitFigures:
    groups: Counter[int] = field(default_factory=Counter)
    """Hashes of values of `split_by`."""


def marking_step(plan: SplitPlan) -> Step:
    counts = tuple(files for _, files in plan.held_out)
    return Step("mark held-out rows", _mark_held_out, (counts,), gives=(PRECEDENCE,))


def _mark_held_out(batch: Batch, file_counts: tuple[int, ...]) -> Batch:
    """A row gets its split's place in `held_out`, or the place past the last."""
    files = owners(load_layout(str(batch.layout_file)).file_starts, batch.numbers(POSITION))
    places = np.searchsorted(np.cumsum(file_counts), files, side="right")
    return batch.with_columns({PRECEDENCE: places.astype(np.int8)})


def is_drawn(batch: Batch, plan: SplitPlan) -> np.ndarray:
    """Which rows get their split by the options."""
    if not plan.held_out:
        return np.ones(len(batch), bool)
    return batch.numbers(PRECEDENCE) == len(plan.held_out)


def with_splits(batch: Batch, plan: SplitPlan, drawn: np.ndarray, names: list[str]) -> Batch:
    """`drawn` has an index into `names` for each row. A held-out row keeps its own split."""
    indices = {name: index for index, name in enumerate(sorted(plan.names))}
    splits = np.array([indices.get(name, 0) for name in names])[drawn]
    for place, (name, _) in enumerate(plan.held_out):
        splits[batch.numbers(PRECEDENCE) == place] = indices[name]
    return batch.with_columns({SPLIT: splits.astype(np.int16)})


def splitting_step(plan: SplitPlan) -> Step:
    needs = (SPLIT_HASH, *map(needed_column, plan.options.split_columns))
    function = _split_by_time if plan.options.split_by_time.column else _split_by_hash
    return Step("split", function, (plan,), needs=needs, gives=(SPLIT,))


def _split_by_hash(batch: Batch, plan: SplitPlan) -> Batch:
    options, hashes = plan.options, batch.numbers(SPLIT_HASH)
    if options.split_by:
        column = batch.input_column(options.split_by)
        values = hash_values(column)
        # Rows with no author are not all by one author.
        blank = (values == hash_values(pa.array([""]))[0]) | column.is_null().to_numpy(False)
        hashes = np.where(blank, hashes, values)
        batch.findings.add(SplitFigures(Counter(np.unique(hashes)[:GROUPS_COUNTED].tolist())))
    points = (seeded(hashes, options.seed) >> np.uint64(11)) / (1 << 53)
    names = sorted(options.shares)
    bounds = np.cumsum([options.shares[name] for name in names])
    return with_splits(batch, plan, np.searchsorted(bounds / bounds[-1], points, "right"), names)


def _split_by_time(batch: Batch, plan: SplitPlan) -> Batch:
    options, drawn = plan.options.split_by_time, is_drawn(batch, plan)
    column = batch.input_column(str(options.column))
    moments, is_no_date = moments_of(column, options.format)
    for row in np.flatnonzero(is_no_date.to_numpy() & drawn)[:1]:
        raise InputError(
            f"{batch.describe(batch.numbers(POSITION)[[row]])[0]} has {str(column[row])[:40]!r} in "
            f'"{options.column}", which is no date in a form that leaves no doubt.\n'
            "Say how dates are written, as in --set 'split_by_time.format=\"%d/%m/%Y %H:%M\"'"
        )
    periods = np.zeros(len(batch), int)
    for start, _ in options.in_order:
        periods += (moments >= start.astimezone(UTC)).fill_null(False).to_numpy()
    batch = with_splits(batch, plan, periods, [TRAIN, *(name for _, name in options.in_order)])
    return batch.drop(np.flatnonzero(moments.is_null().to_numpy() & drawn), "no_date")


def separate_splits(
    part: Part, pending: PendingSteps, checkpoint: Checkpoint, names: list[str]
) -> Saved:
    batch = pending.load(part)
    parts = save_by_split(batch, part.index, checkpoint, names)
    return Saved(parts, checkpoint.save_dropped(batch, part.index, part.name), batch.findings)


def save_by_split(batch: Batch, index: int, checkpoint: Checkpoint, names: list[str]) -> list[Part]:
    """A part for each split that has rows. Texts are cut at spaces, once for counting and tokenizing."""
    parts = []
    for number, name in enumerate(names):
        belongs = batch.numbers(SPLIT) == number
        if belongs.any():
            own = Batch(batch.rows if belongs.all() else batch.rows.filter(belongs), batch.texts)
            stored = checkpoint.save_rows(add_chunks(own).rows, index, name)
            parts.append(replace(stored, size=own.rows.nbytes))
    return parts
