"""A batch's spans as one flat table. A lost span stays in it, so that it can be reported."""

from typing import NamedTuple

import numpy as np
import polars as pl
import pyarrow as pa

from ..engine.arrays import TEXT, lengths_in, lists_of, offsets_of, whole
from ..engine.batch import INTERNAL

SIGNATURE = INTERNAL + "entities"
"""A row's entities as one text, by which the annotations of copies are compared."""


class Span(NamedTuple):
    start: int
    end: int
    label: str
    input_start: int | None
    input_end: int | None
    input_text: str
    lost: str
    changed: str
    """Like `lost`: a reason, or empty."""


_TYPES = (pa.int64(), pa.int64(), TEXT, pa.int64(), pa.int64(), TEXT, TEXT, TEXT)
SPANS = pa.list_(pa.struct(zip(Span._fields, _TYPES, strict=True)))
ENTITIES = pa.list_(pa.struct({"start": pa.int32(), "end": pa.int32(), "label": pa.string()}))
IS_LIVE = pl.col("lost") == ""


def flatten(column: pa.Array | pa.ChunkedArray) -> pl.DataFrame:
    lists = whole(column)
    rows = np.repeat(np.arange(len(lists)), lengths_in(lists))
    return pl.DataFrame(pa.Table.from_struct_array(lists.flatten())).with_columns(row=rows)


def nest(spans: pl.DataFrame, rows: int, kind: pa.ListType = SPANS) -> pa.ListArray:
    """`spans` are in the order of their rows."""
    fields = list(kind.value_type)
    columns = [whole(spans[field.name].to_arrow()).cast(field.type) for field in fields]
    offsets = offsets_of(np.bincount(spans["row"].to_numpy(), minlength=rows))
    return lists_of(pa.StructArray.from_arrays(columns, fields=fields), offsets)


def covered_text(spans: pl.DataFrame, texts: pl.Series) -> pl.Series:
    return texts.gather(spans["row"]).str.slice(spans["start"], spans["end"] - spans["start"])


def mark(
    spans: pl.DataFrame, fate: str, where: pl.Expr | pl.Series | np.ndarray, reason: str
) -> pl.DataFrame:
    """Gives spans that are not yet lost a reason in the column `lost` or `changed`."""
    applies = IS_LIVE & (pl.Series(where) if isinstance(where, np.ndarray) else where)
    return spans.with_columns(pl.when(applies).then(pl.lit(reason)).otherwise(fate).alias(fate))
