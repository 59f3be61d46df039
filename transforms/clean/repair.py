"""Rules that undo damage: entities, decomposed accents and invisible characters."""

import html
import html.entities
import re
from collections.abc import Iterator

import polars as pl
import regex

from .escapes import with_pairs_joined
from .rule import Edit, Pattern, Rewrite, Scan

ENTITY = r"&(?:#[0-9]+|#[xX][0-9a-fA-F]+|[A-Za-z][A-Za-z0-9]{1,31});"
_ESCAPED_ENTITY = re.compile(r"&((?:amp;)*)(?:#([0-9]+);|#[xX]([0-9a-fA-F]+);|([A-Za-z0-9]+;))?")


def find_entities(text: str) -> Iterator[Edit]:
    high: tuple[int, int, int] | None = None
    for match in _ESCAPED_ENTITY.finditer(text):
        start, end = match.span()
        escapes, decimal, hexadecimal, name = match.groups()
        digits = decimal or hexadecimal
        code = int(digits.lstrip("0")[:9] or "0", 10 if decimal else 16) if digits else -1
        if high and start == high[1] and 0xDC00 <= code <= 0xDFFF:
            yield Edit(high[0], end, with_pairs_joined(chr(high[2]) + chr(code)))
            high = None
            continue
        if high:
            yield Edit(high[0], high[1], "\ufffd")
            high = None
        if 0xD800 <= code <= 0xDBFF:
            high = (start, end, code)
        elif digits:
            # Python leaves out control characters; whether they go is another rule's business.
            yield Edit(start, end, html.unescape(f"&#{code};") or chr(code))
        elif name in html.entities.html5:
            yield Edit(start, end, html.entities.html5[name])
        elif escapes:
            yield Edit(start, match.end(1), "&")
    if high:
        yield Edit(high[0], high[1], "\ufffd")


def _compose(texts: pl.Series) -> pl.Series:
    return texts.str.normalize("NFC")


# Marks, Hangul vowels and finals, and the characters that NFC replaces outright.
_NOT_NFC = (
    r"[\p{M}\u0374\u037e\u0387\u0958-\u095f\u09dc-\u09df\u0a33-\u0a5e\u0b5c\u0b5d\u0f43-\u0f69"
    r"\u1161-\u11c2\u1f71-\u1ffd\u2000\u2001\u2126-\u212b\u2329\u232a\u2adc\uf900-\ufb4e"
    r"\U00016d67\U00016d68\U0001d15e-\U0001d1c0\U0002f800-\U0002fa1d--\ufe0f]"
)

_INVISIBLE = (
    r"(?:\x1b\[[0-9;]*[A-Za-z]|[\x00-\x08\x0e-\x1f\x7f-\x84\x86-\x9f\xad\u061c\u200b\u200e\u200f"
    r"\u202a-\u202e\u2060-\u206f\u3164\ufeff\uffa0\ufff9-\ufffc])+"
)

_CONTROLS = r"(?:\x1b\[[0-9;]*[A-Za-z]|[\x00-\x08\x0e-\x1f\x7f-\x84\x86-\x9f])+"
_JOINERS = r"[\u200c\u200d\U000e0000-\U000e007f]"
_JOINER_RUN = regex.compile(_JOINERS + "+")
_NEEDS_JOINERS = regex.compile(
    r"[\p{L}\p{M}--\p{Latin}\p{Greek}\p{Cyrillic}\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}"
    r"\u0300-\u036f]|[\p{Emoji}\p{ExtPict}--\p{ASCII}]",
    regex.V1,
)


def find_idle_joiners(text: str) -> Iterator[Edit]:
    """Joiners and tag characters, except where a script or an emoji sequence uses them."""
    for match in _JOINER_RUN.finditer(text):
        start, end = match.span()
        before = text[max(start - 1, 0) : start]
        is_tag = match[0][0] >= "\U000e0000"
        joins = not is_tag and _NEEDS_JOINERS.search(before + text[end : end + 1])
        if not joins and not (is_tag and before == "\U0001f3f4"):
            yield Edit(start, end, "")


ENTITIES = Scan("entities", ENTITY, find_entities)
NFC = Rewrite("nfc", _NOT_NFC, _compose)
INVISIBLE = (Pattern("invisible", _INVISIBLE, ""), Scan("invisible", _JOINERS, find_idle_joiners))
CONTROLS = Pattern("invisible", _CONTROLS, "")
