"""What an alignment counts."""

from collections import Counter
from dataclasses import dataclass, field


@dataclass
class Coverage:
    """Of one list of word pairs."""

    pairs: int = 0
    covered: int = 0


@dataclass
class SearchFigures:
    test_words: int = 0
    right: Counter[int] = field(default_factory=Counter)
    """For each k, the test words with a right translation among their first k."""
    checked_queries: int = 0
    found_exact_best: int = 0
    """Those of the checked queries for which hashing found what an exact search finds."""
