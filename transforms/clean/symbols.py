"""Rules for emoji, text faces and repeated punctuation."""

import re
from array import array
from collections.abc import Iterator
from functools import partial

import polars as pl
import regex

from .rule import GAP, Edit, Pattern, Rule, Scan

# \p{Emoji} holds digits, # and * too. Unassigned pictographs are the emoji of later Unicodes.
_PICTOGRAPH = r"[[\p{Emoji}--[0-9#*©®™]][\p{ExtPict}&&\p{Unassigned}]]|[©®™]\ufe0f"
_MODIFIERS = r"[\ufe0e\ufe0f\u200d\u20e3\U000e0020-\U000e007f]*"

EMOJI = (
    Pattern("emoji", rf"(?:(?:{_PICTOGRAPH}|[#*]\ufe0f?\u20e3){_MODIFIERS})+", GAP),
    Pattern("emoji", r"[\ufe0e\ufe0f\u20e3]+", ""),
)

FACES = ("\\o/", "¯\\_(ツ)_/¯")


def face_rule(faces: tuple[str, ...]) -> Rule:
    longest_first = sorted(filter(None, faces), key=len, reverse=True)
    # A face whose edge is a letter or a slash could be part of a word or a path.
    patterns = (
        (r"(?<!\w)" if regex.match(r"[\w\\/]", face) else "")
        + regex.escape(face)
        + (r"(?!\w)" if regex.match(r"[\w\\/]", face[-1]) else "")
        for face in longest_first
    )
    gate = "|".join(map(pl.escape_regex, longest_first))
    return Scan("faces", gate, partial(_remove_matches, regex.compile("|".join(patterns))))


def _remove_matches(pattern: regex.Pattern[str], text: str) -> Iterator[Edit]:
    return (Edit(*match.span(), GAP) for match in pattern.finditer(text))


_PLUS_RUN = re.compile(r"\+{2,}")
_NAME_WITH_PLUSES = regex.compile(
    r"(?<=(?<![\w+])(?:\d?[A-Za-z]|(?i:notepad|clang|libc|libstdc|vc|tls|unet)))\++(?![+\p{L}])"
)


def find_plus_runs(text: str) -> Iterator[Edit]:
    """All but those of `C++`, `2G++` and `A+++`."""
    for run in _PLUS_RUN.finditer(text):
        if not _NAME_WITH_PLUSES.match(text, run.start()):
            yield Edit(*run.span(), GAP)


_STAR_RUN = re.compile(r"\*{2,}")


def find_star_runs(text: str) -> Iterator[Edit]:
    """All but those that mask letters. `f***` masks; `**bold**` does not, as a run opened it."""
    gone = bytearray(len(text))
    opener: re.Match[str] | None = None
    for run in _STAR_RUN.finditer(text):
        before, after = text[max(run.start() - 1, 0) : run.start()], text[run.end() : run.end() + 1]
        if before.isalpha() and after.isalpha():
            continue
        if opener and not after.isalpha() and (not before.isalpha() or opener[0] == run[0]):
            gone[opener.start()] = gone[run.start()] = True
            opener = None
        elif not before.isalpha():
            opener = run
            gone[run.start()] = not after.islower()
    return (Edit(*run.span(), GAP) for run in _STAR_RUN.finditer(text) if gone[run.start()])


_PIPE_RUN = re.compile(r"\|+")
_LETTER = regex.compile(r"[\p{L}\p{M}]{2}")


def find_pipes(text: str) -> Iterator[Edit]:
    for run in _PIPE_RUN.finditer(text):
        start, end = run.span()
        in_word = _LETTER.match(text[max(start - 1, 0) : start] + text[end : end + 1])
        if end - start > 1:
            # A bare | between letters would be taken for one inside a word.
            yield Edit(start, end, " | ") if in_word else Edit(start + 1, end, "")
        elif in_word:
            yield Edit(start, end, "")


_BRACKET = re.compile(r"[()]")


def find_surplus_brackets(text: str) -> Iterator[Edit]:
    """A pair right around another pair, and an unmatched bracket next to its like."""
    surplus, opened, last_pair = bytearray(len(text)), array("l"), (-1, -1)
    for at in (match.start() for match in _BRACKET.finditer(text)):
        if text[at] == "(":
            opened.append(at)
        elif not opened:
            surplus[at] = text.endswith(")", 0, at)
        elif text.startswith("))", at) and text.endswith((":", ";", ":-", ";-"), 0, at):
            continue  # In `(good :))` the first is a mouth and closes nothing.
        else:
            start = opened.pop()
            surplus[start] = surplus[at] = last_pair == (start + 1, at - 1)
            last_pair = (start, at)
    for at in opened:
        surplus[at] = text.startswith("((", at)
    return (Edit(*run.span(), "") for run in re.finditer(b"\1+", surplus))


PLUS_AND_STAR_RUNS = (
    Scan("plus_and_star_runs", r"\+\+", find_plus_runs),
    Scan("plus_and_star_runs", r"\*\*", find_star_runs),
)
PIPES = Scan("pipes", r"\|\||[^ ]\|[^ ]", find_pipes)
REPEATED_MARKS = Pattern("repeated_marks", r"(!)!+|(\?)\?+|(-)-+", "${1}${2}${3}")
SURPLUS_BRACKETS = Scan("surplus_brackets", r"\(\(|\)\)", find_surplus_brackets)
PLAIN_PUNCTUATION = tuple(
    Pattern("plain_punctuation", typographic, plain)
    for typographic, plain in {"[„“”‟«»]": '"', "[‚‘’‛‹›]": "'", "[‐-―−]": "-", "…": "..."}.items()
)
