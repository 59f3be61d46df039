"""The keys of a config that decide a row's split."""

import math
from datetime import datetime
from typing import Annotated, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from ..engine.options import Options, SplitName, as_moment

TRAIN = "train"


def _check_shares(shares: dict[str, float]) -> dict[str, float]:
    for name, share in shares.items():
        if share < 0:
            raise ValueError(f"gives {name} a negative share")
    if not math.isclose(total := sum(shares.values()), 1, abs_tol=1e-6):
        raise ValueError(f"has shares that add up to {total:g}, not to 1")
    return shares


def _check_moment(given: object) -> str:
    try:
        return as_moment(str(given)).isoformat()
    except ValueError:
        raise ValueError(
            "is no date. Write it as 2021-03-01, or as 2021-03-01T12:00+01:00"
        ) from None


class TimeSplit(Options):
    column: str | None = None
    """The column of dates by which to split. A row with no date is dropped as `no_date`."""
    starts: dict[SplitName, Annotated[str, BeforeValidator(_check_moment)]] = Field(
        default_factory=dict
    )
    """For a split by time, when each split begins, such as `{validation: 2021-03-01, test:
    2021-06-01}`. Earlier rows are `train`."""
    format: str | None = None
    """How the dates in `split_by_time.column` are written, such as `%d/%m/%Y`. Unset: ISO 8601,
    Twitter's form or Unix time."""

    @property
    def in_order(self) -> list[tuple[datetime, str]]:
        return sorted((as_moment(start), name) for name, start in self.starts.items())

    @model_validator(mode="after")
    def _is_whole(self) -> Self:
        if bool(self.column) != bool(self.starts):
            raise ValueError("needs both a column and starts")
        return self


class SplitOptions(Options):
    split: Annotated[dict[SplitName, float], AfterValidator(_check_shares)] | None = None
    """The splits and their shares of the rows, such as `{train: 0.9, validation: 0.1}`. Unset: the
    input's own splits, or else all is `train`."""
    split_by: str | None = None
    """A column, such as the author, whose equal values land in one split. Unset: each text is drawn by itself."""
    stratify_by: str | None = None
    """A column, such as the label, each of whose values is divided exactly by the shares in `split`."""
    split_by_time: TimeSplit = TimeSplit()
    shuffle: bool = False
    """Write each split's rows in a random order, which is the same for any runner and number of workers."""
    seed: int = Field(default=0, ge=0, lt=1 << 63)
    """Another seed gives other splits, and with `shuffle` another order."""

    @property
    def shares(self) -> dict[str, float]:
        return self.split or {TRAIN: 1}

    @property
    def split_columns(self) -> list[str]:
        return list(filter(None, (self.split_by, self.stratify_by, self.split_by_time.column)))

    @model_validator(mode="after")
    def _splits_in_one_way(self) -> Self:
        if len(self.split_columns) > 1:
            raise ValueError("Choose one of split_by, stratify_by and split_by_time")
        if self.split and self.split_by_time.column:
            raise ValueError("With split_by_time the dates decide. Leave out the shares in `split`")
        if self.stratify_by and not self.split:
            raise ValueError(
                "stratify_by needs shares, as in --set 'split={train: 0.9, test: 0.1}'"
            )
        return self
