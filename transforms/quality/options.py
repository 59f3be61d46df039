"""The `filter.quality` section of a config."""

from typing import Annotated, Any

from pydantic import Field, field_validator, model_validator

from ..engine.errors import suggestion
from ..engine.options import Options, Strings
from .rules import RULES


class QualityOptions(Options):
    enabled: bool = False
    """Drop documents by the rules of Gopher and FineWeb. `quality: true`, or any other key here, sets it."""
    thresholds: dict[str, Annotated[float, Field(ge=0)]] = Field(default_factory=dict)
    """Your own for some quality rules, in every language, such as `{few_words: 20}`."""
    skip: Strings = ()
    """Quality rules to leave out, such as `[short_lines]`."""
    stop_words: dict[str, Strings] = Field(default_factory=dict)
    """Your own for some languages, such as `{fi: [ja, on, ei]}`, for the rule `few_stop_words`."""
    language: str | None = None
    """Judge every row by this language's thresholds. Unset: by those of its own."""

    @model_validator(mode="before")
    @classmethod
    def _from_switch(cls, given: Any) -> Any:
        return {"enabled": True} | given if isinstance(given, dict) else {"enabled": given or False}

    @field_validator("thresholds", "skip")
    @classmethod
    def _known_rules(cls, rules: Any) -> Any:
        for rule in (rule for rule in rules if rule not in RULES):
            hint = suggestion(rule, RULES)
            raise ValueError(
                f'has the unknown rule "{rule}".{hint} The rules are {", ".join(RULES)}'
            )
        return rules


NO_QUALITY_RULES = QualityOptions(enabled=False)
