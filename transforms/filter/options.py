"""The `filter` section of a config."""

import pkgutil

from .base import Filter

_NAMES = (
    "column_values:ColumnValues",
    "domains:Domains",
    "length:Length",
    "letters:Letters",
    "pairs:Pairs",
    "ranges:Ranges",
    "spam:Spam",
    "blocked:Blocked",
    "sample:Sampling",
    "languages:Languages",
    "quality:Quality",
    "authors:Authors",
)
FILTERS: list[type[Filter]] = [pkgutil.resolve_name(f"{__package__}.{name}") for name in _NAMES]
"""Of those that a row fails, the first gives the reason."""


class FilterOptions(*FILTERS):  # type: ignore[misc]
    """Has the options of every filter."""

    def input_columns(self) -> list[str]:
        return [name for kind in FILTERS for name in kind.input_columns(self)]
