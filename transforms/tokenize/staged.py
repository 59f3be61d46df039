"""A tokenizer as workers get it: paths and a few facts, since a pickled one can be 15 MB."""

import json
from dataclasses import dataclass
from typing import Any

from ..engine import storage
from .structure import Structure


@dataclass(frozen=True)
class StagedTokenizer:
    folder: str
    """Loads with AutoTokenizer."""
    engine: str
    """JSON for the `tokenizers` library, or its file. Empty where only transformers can run it."""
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
    pair: tuple[int, ...] = ()
    """The special ids around two texts, with FIRST and SECOND for those. Empty if that is unknown."""
    pair_types: tuple[int, ...] = ()
    """The `token_type_ids` for each item of `pair`, if the tokenizer gives any."""
    first_new_id: int | None = None
    is_dictionary: bool = False
    """Made by `tokenizer: words`."""
    keeps_new_entries: bool | None = None
    """Whether AutoTokenizer loads an extended file as it is. None until that has been tried."""

    def engine_spec(self) -> dict[str, Any]:
        is_inline = self.engine.startswith("{")
        return dict(json.loads(self.engine if is_inline else storage.read(self.engine)))

    @property
    def gives_ids(self) -> bool:
        """Not so for what stands in where a run has no tokenizer, and only tells words apart."""
        return bool(self.folder)

    @property
    def end_of_document(self) -> int | None:
        return self.after[-1] if self.after else self.eos

    @property
    def padding(self) -> int:
        """GPT-2 and its like have no pad token. The mask hides whichever id stands in for it."""
        return next(id for id in (self.pad, self.eos, 0) if id is not None)


FIRST, SECOND = -1, -2
VOCABULARY_SIZE = "vocabulary_size"
"""In the metadata of rows that are whole documents."""
NEW_TOKENS = "new_tokens.json"
"""In a tokenizer's folder: each new id with its old pieces."""
HIDDEN = " \ufdd5"
"""Ends a special token's name in an engine, so that no unit of text can spell it."""
