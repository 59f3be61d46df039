"""What cleaning counts and shows."""

from collections import Counter
from dataclasses import dataclass, field


@dataclass
class RuleFigures:
    """Of one rule."""

    rows: int = 0
    examples: list[tuple[int, str, str]] = field(default_factory=list)
    """The position, and the text just before and after this rule."""


@dataclass
class EntityFigures:
    decoded: Counter[str] = field(default_factory=Counter)


LONG_ROW_BYTES = 1000


@dataclass
class LongRows:
    """Where they are most of the input, it holds documents and no posts."""

    rows: int = 0
