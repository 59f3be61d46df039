"""The `clean` section of a config."""

from typing import Annotated, Any, Literal

from pydantic import Field, field_validator, model_validator

from ..engine.options import OneOrMany, Options, Strings

Handling = Literal["keep", "remove", "mask"]


class UserPattern(Options):
    pattern: str = Field(min_length=1)
    replacement: str | None = None

    @model_validator(mode="before")
    @classmethod
    def _from_text(cls, value: Any) -> Any:
        return {"pattern": value} if isinstance(value, str) else value

    @field_validator("pattern")
    @classmethod
    def _compiles(cls, pattern: str) -> str:
        import polars as pl

        try:
            matches_nothing = pl.Series([""]).str.contains(pattern).item()
        except pl.exceptions.ComputeError as error:
            raise ValueError(f"is no regular expression: {str(error).splitlines()[-1]}") from None
        if matches_nothing:
            raise ValueError(r"matches the empty text. Put a \ before a literal |, * or ?")
        return pattern


class CleanOptions(Options):
    entities: bool = True
    """Decode HTML entities that have their semicolon."""
    mojibake: bool = True
    """Repair text that was decoded with the wrong encoding."""
    nfc: bool = True
    """Compose accents (Unicode NFC)."""
    invisible: bool = True
    """Drop control characters, colour codes and invisible characters."""
    whitespace: bool = True
    """Collapse white space, and trim it from both ends."""
    keep_line_breaks: bool = False
    """Keep line breaks, at most two in a row."""
    emoji: bool = True
    """Remove emoji."""
    faces: bool = True
    """Remove text faces such as `\\o/`."""
    extra_faces: Strings = ()
    """More text faces to remove."""
    plus_and_star_runs: bool = True
    """Remove runs of `+` and of `*`."""
    pipes: bool = True
    """Remove `|` inside a word, and reduce a run to one."""
    repeated_marks: bool = True
    """Reduce runs of `!`, `?` and `-` to one."""
    surplus_brackets: bool = True
    """Remove doubled `(` and `)` that enclose nothing more."""
    links: Handling = "remove"
    """The mask is `[URL]`."""
    mentions: Handling = "keep"
    """The mask is `[USER]`."""
    emails: Handling = "keep"
    """The mask is `[EMAIL]`."""
    plain_punctuation: bool = False
    """Turn typographic quotes, dashes and `…` into ASCII."""
    patterns: Annotated[tuple[UserPattern, ...], OneOrMany] = ()
    """Your own regular expressions to remove, or `{pattern, replacement}` pairs."""


NO_CLEANING = CleanOptions.model_validate(
    {name: False for name, value in CleanOptions() if value is True} | {"links": "keep"}
)
