"""The `filter` section of a config."""

from pydantic import Field

from ..engine.options import Options, Strings


class FilterOptions(Options):
    min_characters: int = Field(default=0, ge=0)
    """A shorter cleaned text is dropped as `too_short`."""
    max_characters: int | None = Field(default=None, gt=0)
    """A longer one as `too_long`."""
    min_words: int = Field(default=0, ge=0)
    """Likewise, for words between spaces."""
    max_words: int | None = Field(default=None, gt=0)
    """Likewise."""
    min_letter_share: float = Field(default=0, ge=0, le=1)
    """Of the characters that are not spaces. With fewer letters, a row is dropped as `few_letters`."""
    keep: dict[str, Strings] = Field(default_factory=dict)
    """Columns and the values to keep, such as `{lang: [de, en]}`. The reason is `column_value`."""
    drop: dict[str, Strings] = Field(default_factory=dict)
    """Columns and the values to drop."""
    untranslated: bool = True
    """Translation: drop a pair whose sides are the same, as `untranslated`."""
    max_length_ratio: float | None = Field(default=3, gt=1)
    """Translation: drop a pair with one side this much longer, as `length_ratio`."""
