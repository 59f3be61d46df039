"""Drops an author's rows past the first so many."""

import polars as pl

from ..engine.batch import Batch, needed_column
from ..engine.exchange import Block
from ..engine.step import Step
from ..groups.counting import NO_VALUE, numbered, values_of


def authors_of(column: str, batch: Batch) -> pl.DataFrame:
    """Rows with no author are not all by one author."""
    return values_of(batch.input_column(column)).filter(pl.col("value") != NO_VALUE)


def capping_step(column: str, most: int) -> Step:
    needs = (needed_column(column),)
    return Step("cap authors", _cap, (column, most), needs=needs, quotes_text=True)


def _cap(batch: Batch, answers: list[Block], column: str, most: int) -> Batch:
    rows = numbered(authors_of(column, batch), answers).filter(pl.col("number") >= most)
    return batch.drop(rows["row"].to_numpy(), "author_cap")
