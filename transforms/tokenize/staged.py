"""A tokenizer as workers get it: paths and a few facts, since a pickled one can be 15 MB."""

from dataclasses import dataclass

from .structure import Structure


@dataclass(frozen=True)
class StagedTokenizer:
    folder: str
    """Loads with AutoTokenizer."""
    engine: str
    """A file for the `tokenizers` library; empty where only transformers can run the tokenizer."""
    structure: Structure
    is_target: bool
    size: int
    before: tuple[int, ...]
    after: tuple[int, ...]
    """The special ids around a text."""
    special_tokens: tuple[str, ...]
    unk: int | None
    pad: int | None
    eos: int | None
    max_length: int | None
    pads_left: bool
    truncates_left: bool
    first_new_id: int | None = None
    is_dictionary: bool = False
    """Made by `tokenizer: words`."""

    @property
    def padding(self) -> int:
        """GPT-2 and its like have no pad token. The mask hides whichever id stands in for it."""
        return next(id for id in (self.pad, self.eos, 0) if id is not None)


NEW_TOKENS = "new_tokens.json"
"""In a tokenizer's folder: each new id with its old pieces."""
HIDDEN = " \ufdd5"
"""Ends a special token's name in an engine, so that no unit of text can spell it."""
