"""The `tokenize` section of a config."""

from typing import Any, Literal, Self

from pydantic import Field, field_validator, model_validator

from ..engine.options import Options

WORDS = "words"
"""The tokenizer's name that asks for a dictionary of the corpus's own words."""


class TokenizeOptions(Options):
    max_length: int | None = Field(default=None, gt=0, le=1 << 24)
    """The most tokens in a row. Longer rows are truncated, and counted, or cut into windows. Unset: the model's."""
    overflow: Literal["truncate", "windows", "whole"] = "truncate"
    """What becomes of a row past `max_length`. `windows` cuts it into as many rows as it needs. `whole` keeps it,
    and ends each row with the end-of-document id; `megatron` output always has that."""
    overlap: int = Field(default=0, ge=0)
    """With `overflow: windows`, the tokens that a window repeats from the one before it."""
    special_tokens: bool = True
    """Add the tokens that the model expects around a text, such as `[CLS]` and `[SEP]`."""
    padding: Literal["none", "max_length"] = "none"
    """With `max_length`, every row is padded to `tokenize.max_length` and gets an `attention_mask`."""
    pack: bool = False
    """Join the documents and cut them into blocks of `max_length`."""
    max_target_length: int | None = Field(default=None, gt=0, le=1 << 24)
    """Translation: the most tokens in a target. Unset: `max_length`."""
    prefix: str = ""
    """Translation: a text to put before each source, such as T5's `"translate English to German: "`."""
    source_language: str | None = None
    """Translation: the source's language code, for mBART, NLLB or M2M100."""
    target_language: str | None = None
    """Translation: the target's language code, for mBART, NLLB or M2M100."""

    @property
    def cuts_windows(self) -> bool:
        """Packing takes whole documents."""
        return self.overflow == "windows" and not self.pack

    @property
    def keeps_documents_whole(self) -> bool:
        return self.pack or self.overflow == "whole"

    @model_validator(mode="after")
    def _overlap_has_windows(self) -> Self:
        if self.overlap and self.overflow != "windows":
            raise ValueError("has an overlap, which needs --set tokenize.overflow=windows")
        if self.overflow == "whole" and self.padding != "none" and not self.pack:
            raise ValueError(
                "keeps documents whole, as megatron needs them, so there can be no padding"
            )
        return self

    def for_target(self) -> "TokenizeOptions":
        return self.model_copy(update={"max_length": self.max_target_length or self.max_length})

    @field_validator("padding", mode="before")
    @classmethod
    def _from_switch(cls, value: Any) -> Any:
        switch = {"true": "max_length", "false": "none"}
        return switch.get(str(value).lower(), value or "none")
