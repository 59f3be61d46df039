"""Of two posts that match, the one of lower rank stays.

Held-out posts come before training ones. Then come whole posts, and cut-off ones from the longest to
the shortest. Among equals the position decides, which a rank has in its low bits.
"""

from typing import Any

import numpy as np

from ...engine.arrays import lengths_in
from .similarity import Posts

_POSITIONS = 1 << 44
_MOST_WORDS = 1 << 14


def ranks_of(posts: Posts, positions: np.ndarray, precedence: np.ndarray | int = 0) -> np.ndarray:
    words_short = np.clip(
        _MOST_WORDS - lengths_in(posts.words).astype(np.int64), 1, _MOST_WORDS - 1
    )
    return positions + (precedence * _MOST_WORDS + posts.is_cut * words_short) * _POSITIONS


def positions_of(ranks: Any) -> Any:
    """For an array, a series or an expression."""
    return ranks % _POSITIONS
