"""What is counted of the spans."""

from collections import Counter
from dataclasses import dataclass, field


@dataclass
class SpanFigures:
    read: int = 0
    kept_by_label: Counter[str] = field(default_factory=Counter)


@dataclass
class AffectedSpans:
    """Of one reason for which spans are lost or changed."""

    by_fate: Counter[str] = field(default_factory=Counter)
    examples: list[tuple[int, str, str, str]] = field(default_factory=list)
    """The row's position, the label, and the span's text before and after."""
