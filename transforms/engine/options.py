"""The base of every stage's options."""

import os
import re
from datetime import UTC, datetime
from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field


class Options(BaseModel):
    """Immutable and strict about keys. Attribute docstrings become the reference page."""

    model_config = ConfigDict(
        frozen=True,
        extra="forbid",
        use_attribute_docstrings=True,
        coerce_numbers_to_str=True,
        allow_inf_nan=False,
    )


def _as_sequence(value: Any) -> Any:
    if value is None:
        return ()
    return value if isinstance(value, list | tuple) else (value,)


OneOrMany = BeforeValidator(_as_sequence)
Location = Annotated[
    str,
    BeforeValidator(lambda path: os.fspath(path) if isinstance(path, os.PathLike) else path),
    Field(min_length=1),
]
Locations = Annotated[tuple[Location, ...], OneOrMany]
Strings = Annotated[tuple[str, ...], OneOrMany]


def _check_split_name(name: str) -> str:
    if not re.fullmatch(r"\w+", name, re.ASCII) or name == "all":
        raise ValueError('is no name for a split. Use letters, digits and _, but not "all"')
    return name


SplitName = Annotated[str, AfterValidator(_check_split_name)]


def as_moment(text: str) -> datetime:
    """A date in a config, in ISO 8601. No zone means UTC."""
    moment = datetime.fromisoformat(text)
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)
