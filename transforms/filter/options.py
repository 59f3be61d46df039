"""The `filter` section of a config."""

from . import column_values, length, letters, pairs
from .base import Filter


class FilterOptions(column_values.ColumnValues, length.Length, letters.Letters, pairs.Pairs):
    """Has the options of every filter. Of those that a row fails, the first listed gives the reason."""

    @classmethod
    def filters(cls) -> list[type[Filter]]:
        return [kind for kind in cls.__bases__ if issubclass(kind, Filter)]

    def input_columns(self) -> list[str]:
        return [name for kind in self.filters() for name in kind.input_columns(self)]
