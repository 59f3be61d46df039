"""Rules for emoji and text faces."""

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


def find_named_emoji(text: str) -> Iterator[Edit]:
    """Each name stands as a word of its own."""
    import emoji

    for found in emoji.emoji_list(text):
        start, end = found["match_start"], found["match_end"]
        if found["emoji"] not in "©®™":
            before = " " if text[start - 1 : start].strip(" \n([") else ""
            after = (
                " " if text[end : end + 1].isalpha() or text[end : end + 1] in ("#", "@") else ""
            )
            yield Edit(start, end, before + emoji.demojize(found["emoji"]) + after)


EMOJI_NAMES = Scan("emoji", rf"{_PICTOGRAPH}|\u20e3", find_named_emoji)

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
