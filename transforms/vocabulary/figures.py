"""What is counted of the words in one text column."""

from collections import Counter
from dataclasses import dataclass, field


@dataclass
class WordFigures:
    """`running` counts a word each time it occurs, and `distinct` once."""

    running: int = 0
    running_unknown: int = 0
    running_learned: int = 0
    distinct: int = 0
    distinct_unknown: int = 0
    distinct_learned: int = 0
    added: int = 0
    tokens_before: int = 0
    masks: Counter[str] = field(default_factory=Counter)
    mask_ids: Counter[str] = field(default_factory=Counter)
    """The ids that each mask takes after a space, once the tokenizer is extended."""
    top: Counter[str] = field(default_factory=Counter)
    top_unknown: Counter[str] = field(default_factory=Counter)
    unknown_characters: Counter[str] = field(default_factory=Counter)
