"""The `split`, `split_by` and `seed` keys of a config."""

import math
import re
from typing import Annotated

from pydantic import AfterValidator, Field

from ..engine.options import Options


def _check_shares(shares: dict[str, float]) -> dict[str, float]:
    for name, share in shares.items():
        if not re.fullmatch(r"\w+", name, re.ASCII) or name == "all":
            raise ValueError(
                f'cannot name a split "{name}". Use letters, digits and _, but not "all"'
            )
        if share < 0:
            raise ValueError(f"gives {name} a negative share")
    if not math.isclose(total := sum(shares.values()), 1, abs_tol=1e-6):
        raise ValueError(f"has shares that add up to {total:g}, not to 1")
    return shares


class SplitOptions(Options):
    split: Annotated[dict[str, float], AfterValidator(_check_shares)] = Field(default={"train": 1})
    """Shares, such as `{train: 0.9, validation: 0.1}`."""
    split_by: str | None = None
    """A column, such as the author, whose rows stay together. Unset: the duplicate key."""
    seed: int = Field(default=0, ge=0, lt=1 << 63)
    """Another seed gives other splits."""

    @property
    def training_split(self) -> str:
        """The split whose words are counted."""
        return "train" if "train" in self.split else max(self.split, key=self.split.__getitem__)
