"""Finds what a writer marked as code with backticks, which other rules leave alone."""

import re
from collections.abc import Iterator

from .rule import GAP, Edit, Scan

# A backtick inside a word is an apostrophe, as in geht`s.
_CODE = re.compile(r"(?<![\w`])(`{1,3}+)[^`]++\1(?![\w`])")


def find_code(text: str) -> Iterator[Edit]:
    return (Edit(*match.span(), GAP) for match in _CODE.finditer(text))


CODE = Scan("code", "`", find_code)
