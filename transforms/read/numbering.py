"""Once all is read: checks each file, and gives every row its position."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import accumulate

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..engine.batch import POSITION, Batch
from ..engine.checkpoint import Checkpoint, Saved
from ..engine.errors import InputError
from ..engine.layout import save_layout
from ..engine.part import Part
from ..engine.step import Step
from . import types
from .advice import another_encoding, no_such_column
from .columns import Selection
from .options import InputOptions
from .reading import DETAIL, REASON, SHOWN_OF_LARGE_ROW, too_large_detail
from .sources import ReadResult

DEFAULT_UNREADABLE_SHARE = 0.01
_STRAY_ROWS = 5


@dataclass
class LeftOut:
    columns: Counter[str] = field(default_factory=Counter)
    """The input's columns that nothing uses, each with its place among them."""


def number_parts(
    results: list[ReadResult],
    names: list[str],
    options: InputOptions,
    selection: Selection,
    checkpoint: Checkpoint,
) -> Saved:
    results = sorted(results, key=lambda result: result.source_index)
    rows: Counter[int] = Counter()
    for result in results:
        rows.update(result.rows)
    _check_unreadable(results, rows, names, options)
    pieces = [piece for result in results for piece in result.pieces]
    notices = {text for result in results for text in result.notices}
    if pieces:
        notices.update(_check_columns(results, selection, names, rows))

    starts = list(accumulate((piece.rows for piece in pieces), initial=0))
    file_starts = list(accumulate((rows[index] for index in range(len(names))), initial=0))
    size = sum(piece.size for piece in pieces)
    save_layout(checkpoint.layout_file, names, file_starts[:-1], starts, size)
    schemas = dict.fromkeys(piece.schema for piece in pieces)
    schema = types.common_schema(map(_schema_from, schemas)).serialize().to_pybytes()
    numbered = Saved()
    for index, piece in enumerate(pieces):
        # The step that takes this is the first: `numbering_step`.
        delivered = {0: (starts[index], schema)}
        numbered.parts.append(Part(index, piece.path, piece.rows, piece.size, delivered=delivered))
    numbered.findings.counts["read"] = int(starts[-1])
    numbered.findings.notices = notices
    left_out = list(dict.fromkeys(name for result in results for name in result.left_out))
    numbered.findings.add(LeftOut(Counter({name: n + 1 for n, name in enumerate(left_out[:100])})))
    return numbered


def _schema_from(serialized: bytes) -> pa.Schema:
    return pa.ipc.read_schema(pa.py_buffer(serialized))


def _check_columns(
    results: list[ReadResult], selection: Selection, names: list[str], rows: Counter[int]
) -> Iterator[str]:
    """Gives a notice for a column that some files lack. One that all lack is a mistake."""
    likely = [key for result in results for key, is_likely in result.available.items() if is_likely]
    available = list(dict.fromkeys([*likely, *results[0].available]))
    for name, wanted in selection.others.items():
        if name in selection.optional:
            continue
        having = {file for result in results for file, own in result.present.items() if name in own}
        if not having and name in selection.types and selection.explain_absence:
            raise selection.explain_absence(available)
        if not having:
            raise no_such_column("The input", selection, name, available)
        lacking = [names[file] for file in sorted(rows.keys() - having)]
        if lacking and name not in selection.types:
            more = f" and {len(lacking) - 3:,} more files" if len(lacking) > 3 else ""
            yield f'The column "{wanted}" is not in {", ".join(lacking[:3])}{more}, and is null there.'


def _check_unreadable(
    results: list[ReadResult], rows: Counter[int], names: list[str], options: InputOptions
) -> None:
    unreadable: Counter[int] = Counter()
    for result in results:
        unreadable.update(result.unreadable)
    for index, count in sorted(unreadable.items()):
        if count > _allowance(rows[index], options.max_unreadable):
            cause, start = next(h.causes[index] for h in results if index in h.causes)
            way_out = "Check input.format, input.delimiter, input.quote and input.columns"
            if cause == f"not valid {options.encoding}":
                way_out = another_encoding(options.encoding)
            raise InputError(
                f"{names[index]}: {count:,} of {rows[index]:,} rows are unreadable "
                f"(the first: {cause}, {start!r}).\n{way_out}\n"
                "To drop those rows and go on, raise input.max_unreadable."
            )


def _allowance(rows: int, share: float | None) -> float:
    """In a short file, a share alone would let no stray row pass."""
    if share is not None:
        return share * rows
    return max(DEFAULT_UNREADABLE_SHARE * rows, min(_STRAY_ROWS, rows // 2), 1)


def numbering_step(max_row_bytes: int) -> Step:
    return Step("number", _number_rows, (max_row_bytes,))


def _number_rows(batch: Batch, delivered: tuple[int, bytes], max_row_bytes: int) -> Batch:
    """Is given the part's first position, and the schema that all parts are to have."""
    start, schema = delivered[0], _schema_from(delivered[1])
    batch = replace(batch, rows=types.conform(batch.rows, schema))
    texts = {name: batch[name].fill_null("") for name in batch.texts if batch[name].null_count}
    batch = batch.with_columns({POSITION: np.arange(start, start + len(batch)), **texts})
    if REASON in schema.names:
        rejected = np.flatnonzero(batch[REASON].is_valid())
        reasons, details = batch[REASON].take(rejected), batch[DETAIL].take(rejected)
        batch = batch.drop(rejected, reasons, detail=details)
        batch = replace(batch, rows=batch.rows.drop_columns([REASON, DETAIL]))
    sizes = sum(pc.binary_length(batch[name]).to_numpy() for name in batch.texts)
    large = np.flatnonzero(sizes > max_row_bytes)
    start_only = pc.utf8_slice_codeunits(batch[batch.texts[0]].take(large), 0, SHOWN_OF_LARGE_ROW)
    detail = too_large_detail(max_row_bytes)
    return batch.drop(large, "too_large", text=start_only, target=None, detail=detail)
