"""Keeps the rows whose number or date in a column lies in a range."""

from __future__ import annotations

from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from typing import TYPE_CHECKING, Annotated, Self

from pydantic import BeforeValidator, Field, model_validator

from ..engine.errors import InputError
from ..engine.options import Options, as_moment
from .base import Filter, Side, Verdict

if TYPE_CHECKING:
    import polars as pl

    from ..engine.batch import Batch

Bound = Annotated[str, BeforeValidator(str)]
_DAY = len("2021-03-01")


class Range(Options):
    min: Bound | None = None
    max: Bound | None = None
    format: str | None = None

    @property
    def bounds(self) -> tuple[float | datetime | None, ...]:
        """A last day counts to its end."""
        least, most = (bound and _value_of(bound) for bound in (self.min, self.max))
        if isinstance(most, datetime) and len(str(self.max)) == _DAY:
            most += timedelta(days=1, microseconds=-1)
        return tuple(None if isinstance(bound, str) else bound for bound in (least, most))

    @model_validator(mode="after")
    def _is_of_one_kind(self) -> Self:
        if len({type(bound) for bound in self.bounds if bound is not None}) != 1:
            raise ValueError("needs a min, a max or both, and those both numbers or both dates")
        return self


def _value_of(bound: str) -> float | datetime:
    try:
        return float(bound)
    except ValueError:
        try:
            return as_moment(bound).astimezone(UTC)
        except ValueError:
            raise ValueError(f'has "{bound}". Write a number, or a date as 2021-03-01') from None


class Ranges(Filter):
    ranges: dict[str, Range] = Field(default_factory=dict)
    """Columns and the numbers or dates to keep, such as `{likes: {min: 5}, day: {max: 2021-03-01}}`. Both
    ends count. Other rows, and those with no value, are dropped as `out_of_range`."""

    def input_columns(self) -> list[str]:
        return list(self.ranges)

    def verdicts(self, batch: Batch, sides: list[Side]) -> Iterator[Verdict]:
        for column, wanted in self.ranges.items():
            (least, most), values = wanted.bounds, _values_in(batch, column, wanted)
            fails = values.is_null()
            fails = fails if least is None else fails | (values < least)
            fails = fails if most is None else fails | (values > most)
            yield Verdict("out_of_range", column, fails)


def _values_in(batch: Batch, column: str, wanted: Range) -> pl.Series:
    import polars as pl

    from ..engine.batch import POSITION
    from ..read.dates import moments_of
    from ..read.values import distinct_texts

    given = batch.input_column(column)
    if any(isinstance(bound, datetime) for bound in wanted.bounds):
        values, is_unreadable = moments_of(given, wanted.format)
        kind = f"date in a form that leaves no doubt. Say how in filter.ranges.{column}.format"
    else:
        distinct, which = distinct_texts(given)
        texts = pl.Series(distinct).str.strip_chars().gather(which)
        values, kind = texts.cast(pl.Float64, strict=False), "plain number"
        values, is_unreadable = values.fill_nan(None), values.is_null() & (texts != "")
    for row in is_unreadable.arg_true()[:1]:
        place = batch.describe(batch.numbers(POSITION)[[row]])[0]
        raise InputError(f'{place} has {str(given[row])[:40]!r} in "{column}", which is no {kind}.')
    return values
