"""Counts and examples for the manifest and the report.

They travel with the data, because Beam's counters can include retried work.
"""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypedDict, TypeVar

EXAMPLES_KEPT = 5
EXAMPLE_CHARACTERS = 280

Figures = TypeVar("Figures")
"""A stage's own dataclass. Its numbers and counters add up, and its lists hold examples."""


class Receipt(NamedTuple):
    """What a worker wrote to one file."""

    size: int
    checksum: str
    rows: int


class RowCounts(TypedDict):
    read: int
    kept: Counter[str | None]
    """By split."""
    dropped: Counter[str]
    """By reason."""


@dataclass
class Findings:
    counts: RowCounts = field(
        default_factory=lambda: RowCounts(read=0, kept=Counter(), dropped=Counter())
    )
    notices: set[str] = field(default_factory=set)
    receipts: dict[str, Receipt] = field(default_factory=dict)
    """By the file's path within the output."""
    figures: dict[tuple[type, str], Any] = field(default_factory=dict)

    def add(self, figures: object, about: str = "") -> None:
        """`about` tells figures of one kind apart, such as those of each text column or rule."""
        _add(vars(figures), vars(self.figures.setdefault((type(figures), about), type(figures)())))

    def get(self, kind: type[Figures], about: str = "") -> Figures:
        return self.each(kind).get(about) or kind()

    def each(self, kind: type[Figures]) -> dict[str, Figures]:
        return dict(sorted((about, f) for (own, about), f in self.figures.items() if own is kind))

    @property
    def row_figures(self) -> dict[str, Any]:
        """The manifest's `rows`."""
        read, dropped = self.counts["read"], dict(sorted(self.counts["dropped"].items()))
        return {"read": read, "kept": read - sum(dropped.values()), "dropped": dropped}

    @staticmethod
    def merge(many: Iterable["Findings"]) -> "Findings":
        merged = Findings()
        for findings in many:
            _add(findings.counts, merged.counts)
            merged.notices |= findings.notices
            merged.receipts |= findings.receipts
            for (_, about), figures in findings.figures.items():
                merged.add(figures, about)
        return merged


def _add(fields: Any, totals: Any) -> None:
    """Of examples, those that sort first stay, so that the order of work does not matter."""
    for name, value in fields.items():
        if isinstance(value, Counter):
            totals[name].update({key: int(count) for key, count in value.items() if count})
        elif isinstance(value, list):
            totals[name] = sorted({*totals[name], *map(_shortened, value)})[:EXAMPLES_KEPT]
        else:
            totals[name] += int(value)


def _shortened(example: tuple[Any, ...]) -> tuple[Any, ...]:
    return tuple(item[:EXAMPLE_CHARACTERS] if isinstance(item, str) else item for item in example)
