"""Parses JSON text within a limit on nesting."""

import contextlib
import json
import re
from itertools import accumulate
from typing import Any

from ..reading import Rejected

MAX_DEPTH = 100
DECODER = json.JSONDecoder(strict=False)
STRING = r'"(?:[^"\\]++|\\[\s\S])*+"'

_NOT_A_BRACKET = re.compile(rf'(?:{STRING}|[^\[\]{{}}"]++|"[\s\S]*)++')
_STRING_OR_LAST_COMMA = re.compile(rf'({STRING}|"[\s\S]*)|,(?=\s*+[\]}}])')
_STEP = {"[": 1, "{": 1, "]": -1, "}": -1}


def is_too_deep(text: str) -> bool:
    if len(text) <= MAX_DEPTH or text.count("[") + text.count("{") <= MAX_DEPTH:
        return False
    depths = accumulate(map(_STEP.__getitem__, _NOT_A_BRACKET.sub("", text)))
    return max(depths, default=0) > MAX_DEPTH


def parse(text: str) -> Any:
    """The value, or a Rejected."""
    if is_too_deep(text):
        return Rejected(text[:1000], f"nested over {MAX_DEPTH} levels deep", "too_deep")
    try:
        return DECODER.decode(text)
    except ValueError as error:
        with contextlib.suppress(ValueError):  # Editing by hand leaves a comma before a bracket.
            return DECODER.decode(_STRING_OR_LAST_COMMA.sub(r"\1", text))
        return Rejected(text, f"not valid JSON: {getattr(error, 'msg', error)}")
