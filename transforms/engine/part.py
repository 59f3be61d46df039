"""The elements that move through a pipeline. Rows wait in Arrow files, and Beam passes their names."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple


@dataclass(frozen=True)
class Part:
    """Some megabytes of neighbouring rows. It is plain data: its collection knows the pending steps."""

    index: int
    path: str
    rows: int
    size: int
    """Like `rows`, as it was when the part was saved."""
    split: str | None = None
    delivered: dict[int, Any] = field(default_factory=dict, hash=False)
    """What a pending step needs for this part, such as a shuffle's answers, by the step's number."""

    @property
    def name(self) -> str:
        """Unique in its collection."""
        return f"{self.index}-{self.split}" if self.split else str(self.index)


class DroppedRows(NamedTuple):
    """A file of the rows that one checkpoint found dropped from one part."""

    part_index: int
    path: str
