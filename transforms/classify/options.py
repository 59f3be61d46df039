"""The `classification` section of a config."""

from typing import Literal

from pydantic import Field

from ..engine.options import Options

Kind = Literal["single", "multiple", "regression"]


class ClassificationOptions(Options):
    kind: Kind | None = None
    """Whether a row has one class, several, or a score.
    Unset: `multiple` for lists, `regression` for numbers with fractions, or else `single`."""
    separator: str | None = Field(default=None, min_length=1)
    """What stands between a row's several labels, such as `|`."""
