"""A preset is a set of defaults. Any key that a config sets itself beats it."""

from typing import Any

from ..transforms.clean.options import NO_CLEANING

_RULES_OFF = NO_CLEANING.model_dump(exclude_unset=True)

DOCUMENTS: dict[str, dict[str, Any]] = {
    "clean": _RULES_OFF | {"mojibake": True, "invisible": "controls", "keep_line_breaks": True},
    "dedup": {"near_shingle_words": 5, "near_threshold": 0.7, "near_guards": False},
}
