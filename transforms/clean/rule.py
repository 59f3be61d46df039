"""The kinds of rule. Each rewrites a column of texts, and can say which edits it made.

Patterns are in the syntax of Rust's regex crate, which runs them in linear time.
"""

import difflib
import os
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from itertools import accumulate
from typing import NamedTuple

import polars as pl

# Unicode sets these noncharacters aside for a program's internal use.
GAP = "\ufdd0"
"""Marks a removal until the spaces around it are settled."""
_OPEN, _MIDDLE, _CLOSE = "\ufdd1", "\ufdd2", "\ufdd3"


class Edit(NamedTuple):
    start: int
    end: int
    text: str


def apply_edits(text: str, edits: Iterable[Edit]) -> str:
    pieces, done = list[str](), 0
    for start, end, replacement in edits:
        pieces += (text[done:start], replacement)
        done = end
    pieces.append(text[done:])
    return "".join(pieces)


def narrowed(start: int, old: str, new: str) -> Edit:
    """Leave out what both share at either end: `a!!` to `a!` at 0 -> Edit(2, 3, "")"""
    head = len(os.path.commonprefix([old, new]))
    tail = len(os.path.commonprefix([old[head:][::-1], new[head:][::-1]]))
    return Edit(start + head, start + len(old) - tail, new[head : len(new) - tail])


@dataclass(frozen=True)
class Pattern:
    """Replaces each match, in every row at once."""

    name: str
    gate: str
    replacement: str

    @staticmethod
    def writing(name: str, gate: str, text: str) -> "Pattern":
        """A `$` in the text names no group."""
        return Pattern(name, gate, text.replace("$", "$$"))

    def apply(self, texts: pl.Series) -> pl.Series:
        return texts.str.replace_all(self.gate, self.replacement)

    def edits(self, texts: pl.Series) -> list[list[Edit]]:
        marked = texts.str.replace_all(f"[{_OPEN}-{_CLOSE}]", "\ufdd4").str.replace_all(
            self.gate, f"{_OPEN}${{0}}{_MIDDLE}{self.replacement}{_CLOSE}"
        )
        return [self._read_marks(text) for text in marked.to_list()]

    @staticmethod
    def _read_marks(marked: str) -> list[Edit]:
        before, *matches = marked.split(_OPEN)
        edits, at = [], len(before)
        for match in matches:
            old, _, rest = match.partition(_MIDDLE)
            new, _, after = rest.partition(_CLOSE)
            edits.append(narrowed(at, old, new))
            at += len(old) + len(after)
        return edits


@dataclass(frozen=True)
class Scan:
    """Needs Python. The gate may select too many rows, never too few."""

    name: str
    gate: str
    find: Callable[[str], Iterable[Edit]]

    def apply(self, texts: pl.Series) -> pl.Series:
        edited = [apply_edits(text, self.find(text)) for text in texts.to_list()]
        return pl.Series(edited, dtype=pl.String)

    def edits(self, texts: pl.Series) -> list[list[Edit]]:
        return [list(self.find(text)) for text in texts.to_list()]


@dataclass(frozen=True)
class Rewrite:
    """A library call on whole texts, whose edits are worked out afterwards."""

    name: str
    gate: str
    apply: Callable[[pl.Series], pl.Series]

    def edits(self, texts: pl.Series) -> list[list[Edit]]:
        return list(map(_differences, texts.to_list(), self.apply(texts).to_list()))


def _differences(old: str, new: str) -> list[Edit]:
    old_words, new_words = old.split(" "), new.split(" ")
    if len(old_words) != len(new_words):
        matcher = difflib.SequenceMatcher(None, old_words, new_words)
        blocks = [(old_words[a:b], new_words[c:d]) for _, a, b, c, d in matcher.get_opcodes()]
        pairs = [("".join(w + " " for w in a), "".join(w + " " for w in b)) for a, b in blocks]
    else:
        pairs = [(a + " ", b + " ") for a, b in zip(old_words, new_words, strict=True)]
    edits, at = [], 0
    for before, after in pairs:
        if before != after:
            steps = difflib.SequenceMatcher(None, before, after).get_opcodes()
            for step, a, b, c, d in steps:
                if step != "equal":
                    edits += _by_character(min(at + a, len(old)), min(at + b, len(old)), after[c:d])
        at += len(before)
    # Both texts were given a closing space, which an edit at the very end can hold.
    return edits if apply_edits(old, edits) == new else [narrowed(0, old, new)]


def _by_character(start: int, end: int, new: str) -> list[Edit]:
    """Mojibake has a character for each byte, so a repaired run can be taken apart."""
    cuts = list(accumulate((len(character.encode()) for character in new), initial=start))
    if not new or cuts[-1] != end:
        return [Edit(start, end, new)]
    return list(map(Edit, cuts, cuts[1:], new))


@dataclass(frozen=True)
class Trim:
    """Strips characters from both ends. It is so cheap that it needs no gate."""

    name: str
    characters: str
    gate: str = ""

    def apply(self, texts: pl.Series) -> pl.Series:
        return texts.str.strip_chars(self.characters)

    def edits(self, texts: pl.Series) -> list[list[Edit]]:
        return [self._ends(text) for text in texts.to_list()]

    def _ends(self, text: str) -> list[Edit]:
        start = len(text) - len(text.lstrip(self.characters))
        end = max(start, len(text.rstrip(self.characters)))
        return [Edit(a, b, "") for a, b in ((0, start), (end, len(text))) if a < b]


Rule = Pattern | Scan | Rewrite | Trim
