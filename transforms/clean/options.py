"""The `clean` section of a config."""

from typing import Annotated, Any, Literal, get_args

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
NUMBERS = ("phones", "ibans", "cards", "ips")
PERSONAL = ("mentions", "emails", *NUMBERS)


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
    def checked(cls, pattern: str) -> str:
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
    """The text that `clean.links: mask` puts in place of a link, such as `http`."""
    mentions: Mask = "[USER]"
    """The text that `clean.mentions: mask` puts in place of a handle, such as `@user`."""
    emails: Mask = "[EMAIL]"
    """The text that `clean.emails: mask` puts in place of each."""
    phones: Mask = "[PHONE]"
    """The text that `clean.phones: mask` puts in place of each."""
    ibans: Mask = "[IBAN]"
    """The text that `clean.ibans: mask` puts in place of each."""
    cards: Mask = "[CARD]"
    """The text that `clean.cards: mask` puts in place of each."""
    ips: Mask = "[IP]"
    """The text that `clean.ips: mask` puts in place of each."""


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
    invisible: bool | Literal["controls"] = True
    """Drop control characters, colour codes and invisible characters. `controls` keeps the invisible ones,
    such as soft hyphens and marks of direction."""
    whitespace: bool = True
    """Collapse white space, and trim it from both ends."""
    keep_line_breaks: bool = False
    """Keep line breaks when white space is collapsed, at most two in a row."""
    emoji: Annotated[Literal["keep", "remove", "name"], BeforeValidator(_from_switch)] = "remove"
    """What becomes of emoji. `name` writes ❤️ as `:red_heart:`. `true` means `remove`, and `false` means `keep`."""
    faces: bool = True
    """Remove text faces such as `\\o/`."""
    extra_faces: Strings = ()
    """Text faces for `clean.faces` to remove, beside those that it knows."""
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
    personal: Handling | None = None
    """Sets `mentions`, `emails`, `phones`, `ibans`, `cards` and `ips`, unless you set one of them itself."""
    mentions: Literal["keep", "remove", "mask", "pseudonym"] = "keep"
    """What becomes of handles such as `@anna`. A pseudonym needs a secret key in the environment."""
    emails: Handling = "keep"
    """What becomes of e-mail addresses."""
    phones: Handling = "keep"
    """What becomes of phone numbers."""
    phone_regions: Strings = ("DE", "AT", "CH", "FR", "GB", "US")
    """The countries whose phone numbers are found without their `+` and country code."""
    ibans: Handling = "keep"
    """What becomes of IBANs."""
    cards: Handling = "keep"
    """What becomes of the numbers of payment cards."""
    ips: Handling = "keep"
    """What becomes of IP addresses, private and reserved ones too."""
    pseudonym_columns: Strings = ()
    """Kept columns, such as the author, whose values become pseudonyms."""
    masks: Masks = Masks()
    plain_punctuation: bool = False
    """Turn typographic quotes, dashes and `…` into ASCII."""
    patterns: Annotated[tuple[UserPattern, ...], OneOrMany] = ()
    """Your own regular expressions to remove, or `{pattern, replacement}` pairs."""

    @model_validator(mode="before")
    @classmethod
    def _personal_sets_each_kind(cls, given: Any) -> Any:
        handling = given.get("personal") if isinstance(given, dict) else None
        return (
            dict.fromkeys(PERSONAL, handling) | given if handling in get_args(Handling) else given
        )

    @field_validator("phone_regions")
    @classmethod
    def _known_regions(cls, regions: tuple[str, ...]) -> tuple[str, ...]:
        from phonenumbers import SUPPORTED_REGIONS

        regions = tuple(region.upper() for region in regions)
        if unknown := set(regions) - SUPPORTED_REGIONS:
            raise ValueError(f'has "{min(unknown)}". Give codes of countries, such as DE, GB or US')
        return regions

    @property
    def masks_in_use(self) -> tuple[str, ...]:
        return tuple(
            dict.fromkeys(mask for kind, mask in self.masks if getattr(self, kind) == "mask")
        )


NO_CLEANING = CleanOptions.model_validate(
    {name: False for name, value in CleanOptions() if value is True}
    | {"links": "keep", "emoji": "keep"}
)
