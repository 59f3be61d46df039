"""What deduplication counts and shows."""

from dataclasses import dataclass, field


@dataclass
class DuplicateFigures:
    most_copied: list[tuple[int, int, str]] = field(default_factory=list)
    """The number of copies, negated so that the most sort first; the position; the text."""
    near: list[tuple[int, str]] = field(default_factory=list)
    """The position and the text."""
    disagreeing: int = 0
    disagreements: list[tuple[int, str, str, str, str]] = field(default_factory=list)
    """The position, the dropped row's place, the kept row's, the text and the dropped label."""


@dataclass
class HeldOutFigures:
    """Of one test set."""

    rows: int = 0
    matched: int = 0
