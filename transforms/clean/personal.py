"""Rules that find mentions and e-mail addresses. In doubt they find too much, never too little."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import accumulate

import regex

from .addresses import LATIN, SPACED, is_top_level_domain
from .pseudonyms import pseudonym
from .rule import GAP, Edit, Pattern, Rule, Scan

# Each repeat is bounded, since the `regex` package needs time and memory for every round.
_LABEL = rf"[{LATIN}_\-]+"
_SERVER = rf"@(?:{_LABEL}\.){{1,8}}[A-Za-z0-9]+(?:-+[A-Za-z0-9]+){{0,8}}"
# `@anna.meier` is one handle, and `@anna.Danke` lacks a space.
_REST = rf"(?:\.[a-z0-9_ß-öø-ÿ][{LATIN}_]*){{0,8}}(?:{_SERVER})?"
_BLUESKY = r"[A-Za-z0-9\-]{1,63}\.bsky\.social"
_SURE_MENTION = rf"[@＠](?:{_BLUESKY}|[A-Za-z_][{LATIN}_]{{2,}}{_REST})"
_ANY_MENTION = regex.compile(rf"[@＠]({_BLUESKY}|[{LATIN}_]+{_REST}|[{SPACED}_]+)")
_LATIN_LETTER = regex.compile(rf"[{LATIN}_]")


def _find_mentions(stand_in: Callable[[str], str], text: str) -> Iterator[Edit]:
    """Also those glued to a word, as in `RT@AP`, but not `tod@s`, `f@ck` or `5@100`."""
    done = 0
    for match in _ANY_MENTION.finditer(text):
        start, name = match.start(), match[1].partition(".")[0]
        is_glued = start > done and _LATIN_LETTER.match(text, start - 1)
        is_name = not name.isdigit() and len(name) >= (2 if name.isupper() else 3)
        if is_name or not is_glued:
            yield Edit(*match.span(), stand_in(match[0]))
            done = match.end()


def mention_rules(replacement: str = GAP) -> tuple[Rule, Rule]:
    """The first finds nearly all mentions and is the one that must be fast."""
    return (
        Pattern.writing("mentions", _SURE_MENTION, replacement),
        Scan("mentions", "[@＠]", partial(_find_mentions, lambda _: replacement)),
    )


PSEUDONYMS = Scan("mentions", "[@＠]", partial(_find_mentions, lambda name: "@" + pseudonym(name)))


def _email_pattern(letters: str, at: str) -> regex.Pattern[str]:
    local, label = rf"[{letters}_+\-]", rf"[{letters}_\-]++"
    return regex.compile(
        rf"(?<![{letters}@_+\-])(?<!{local}[.'%]){local}++(?:(?:[.']|%(?!40)){local}++){{0,64}}+"
        rf"{at}(?P<host>{label}(?:\.{label}){{0,16}}+)(?P<cut>\.?…|\.\.\.$)?"
    )


_PLAIN_EMAIL = _email_pattern(LATIN, "@")
_ANY_EMAIL = _email_pattern(SPACED, "(?:[@＠]|%40)")
_LETTERS = regex.compile(r"\p{L}*")


def _length_of_domain(host: str, any_case: bool) -> int:
    """Up to the last top-level domain: 11 for `example.org.Danke`, and 0 for `Stadt.Wir`."""
    labels = host.split(".")
    starts = accumulate((len(label) + 1 for label in labels), initial=0)
    for start, label in reversed(list(zip(starts, labels, strict=False))[1:]):
        top = _LETTERS.match(label)[0]  # type: ignore[index]
        if (any_case or top.islower() or top.isupper()) and is_top_level_domain(top):
            return start + len(top)
    return 0


def _find_plain_emails(text: str) -> Iterator[Edit]:
    for match in _PLAIN_EMAIL.finditer(text):
        if length := _length_of_domain(match["host"], any_case=False):
            yield Edit(match.start(), match.start("host") + length, GAP)


def _find_emails(replacement: str, text: str) -> Iterator[Edit]:
    """Also those with a capitalised or an unlisted domain, and those that a post's end cut off."""
    for match in _ANY_EMAIL.finditer(text):
        host = match["host"]
        length = _length_of_domain(host, any_case=False) or _length_of_domain(host, any_case=True)
        first, *others = host.split(".")
        is_unlisted = others and others[-1][0].islower()
        if length:
            yield Edit(match.start(), match.start("host") + length, replacement)
        elif first != "s" and (is_unlisted or match["cut"]):  # As in `tod@s…`.
            yield Edit(*match.span(), replacement)


KEPT_EMAILS = Scan("emails", rf"[{LATIN}_+\-]@{_LABEL}\.", _find_plain_emails)
"""Finds what other rules must leave alone."""


def email_rule(replacement: str = GAP) -> Rule:
    gate = rf"[{SPACED}_+\-](?:[@＠]|%40)[{SPACED}_\-]+[.…]"
    return Scan("emails", gate, partial(_find_emails, replacement))
