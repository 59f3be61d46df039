"""What tokenizing counts and shows."""

from collections import Counter
from dataclasses import dataclass, field


@dataclass
class TokenFigures:
    """Of one text column."""

    tokens: int = 0
    """Before truncation, and without special tokens."""
    prefix_tokens: int = 0
    """Those of `tokens` that `tokenize.prefix` adds."""
    own_tokens_by_split: Counter[str | None] = field(default_factory=Counter)
    """Without the prefix."""
    rows_truncated: int = 0
    tokens_truncated: int = 0
    rows_with_unk: int = 0
    rows_with_literal_special_tokens: int = 0
    lengths: Counter[int] = field(default_factory=Counter)


@dataclass
class WindowFigures:
    rows_cut: int = 0
    windows: int = 0
    """Also those of rows that need only one."""


@dataclass
class PackingFigures:
    blocks: int = 0
    tokens: int = 0
    padding: int = 0


@dataclass
class TokenSample:
    """A row for the report."""

    offered: list[tuple[int, int, str]] = field(default_factory=list)
    """A score, of which the least is the best; the position; the text."""
    tokens: list[tuple[tuple[str, ...], ...]] = field(default_factory=list)
    """Those of the best row, before and after extension."""
