"""The `clean` section of a config."""

from typing import Annotated, Any, Literal

from pydantic import (
    BeforeValidator,
    Field,
    TypeAdapter,
    ValidationError,
    field_validator,
    model_validator,
)

from ..engine.options import OneOrMany, Options, Strings

Handling = Literal["keep", "remove", "mask"]


def _from_switch(value: Any) -> Any:
    try:
        return "remove" if TypeAdapter(bool).validate_python(value) else "keep"
    except ValidationError:
        return value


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


Mask = Annotated[str, Field(pattern=r"^\S+$", max_length=50)]


class Masks(Options):
    links: Mask = "[URL]"
    """What `links: mask` writes, such as `http`."""
    mentions: Mask = "[USER]"
    """What `mentions: mask` writes, such as `@user`."""
    emails: Mask = "[EMAIL]"
    """What `emails: mask` writes."""


class CleanOptions(Options):
    escapes: bool = True
    """Decode R's `<U+00FC>`, and rows that were saved as Python's `b'…'`."""
    html: bool = True
    """Remove HTML elements, and keep their text."""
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
    emoji: Annotated[Literal["keep", "remove", "name"], BeforeValidator(_from_switch)] = "remove"
    """`name` writes ❤️ as `:red_heart:`. `true` means `remove`, and `false` means `keep`."""
    faces: bool = True
    """Remove text faces such as `\\o/`."""
    extra_faces: Strings = ()
    """More text faces to remove."""
    plus_and_star_runs: bool = True
    """Remove runs of `+` and of `*`."""
    pipes: bool = True
    """Remove `|` before a word's ending, as in `#Bundestag|es`, and reduce a run to one."""
    repeated_marks: bool = True
    """Shorten runs of `!`, `?`, `-` and full stops in any script, and lines drawn with `=`, `~` or `_`."""
    surplus_brackets: bool = True
    """Remove doubled `(` and `)` that enclose nothing more."""
    links: Handling = "remove"
    """What becomes of links."""
    mentions: Handling = "keep"
    """What becomes of handles such as `@anna`."""
    emails: Handling = "keep"
    """What becomes of e-mail addresses."""
    masks: Masks = Masks()
    plain_punctuation: bool = False
    """Turn typographic quotes, dashes and `…` into ASCII."""
    patterns: Annotated[tuple[UserPattern, ...], OneOrMany] = ()
    """Your own regular expressions to remove, or `{pattern, replacement}` pairs."""

    @property
    def masks_in_use(self) -> tuple[str, ...]:
        return tuple(
            dict.fromkeys(mask for kind, mask in self.masks if getattr(self, kind) == "mask")
        )


NO_CLEANING = CleanOptions.model_validate(
    {name: False for name, value in CleanOptions() if value is True}
    | {"links": "keep", "emoji": "keep"}
)
