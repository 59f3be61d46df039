"""The `vocabulary` section of a config."""

from typing import Literal, Self

from pydantic import Field, model_validator

from ..engine.options import Locations, Options


class VocabularyOptions(Options):
    add: int = Field(default=0, ge=0, le=200_000)
    """How many entries to add to the tokenizer. New ids need a resized model, so there are none unless you ask."""
    method: Literal["savings", "frequency"] = "savings"
    """How new entries are chosen. `savings` adds the ids that shorten the corpus most, `frequency` whole unknown words."""
    include: Locations = ()
    """Words, or files of words, that become one token whatever their count. They count towards `add`."""
    exclude: Locations = ()
    """Words, or files of words, that never become a token."""
    min_count: int = Field(default=2, ge=1)
    """A new entry must occur in at least this many rows of the training split."""
    size: int = Field(default=50_000, gt=0, le=1_000_000)
    """With `tokenizer: words`: the words in each dictionary, beside its four special tokens."""

    @property
    def extends(self) -> bool:
        return bool(self.add or self.include)

    @model_validator(mode="after")
    def _no_contradiction(self) -> Self:
        if both := {word for word in self.include if "." not in word} & set(self.exclude):
            raise ValueError(f'has "{min(both)}" in both include and exclude')
        return self
