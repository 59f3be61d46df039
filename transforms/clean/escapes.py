"""Rules that undo how R and Python spell out characters when a scraper saves its rows."""

import codecs
import re
from collections.abc import Iterator

from .rule import Edit, Scan

_R_CODE = r"<U\+(?:[0-9A-F]{4}|00(?:0[0-9A-F]|10)[0-9A-F]{4})>"
# R on Windows prints a byte as <f0>, or, having taken it for Latin-1, as <U+009F>.
_R_BYTES = r"<[c-f][0-9a-f]>(?:<[89ab][0-9a-f]>|<U\+00[89AB][0-9A-F]>)+"
_R_HALVES = r"<U\+D[89AB][0-9A-F]{2}><U\+D[C-F][0-9A-F]{2}>"
_R_RUN = re.compile(rf"(?P<bytes>(?:{_R_BYTES})+)|{_R_HALVES}|{_R_CODE}")
_R_NUMBER = re.compile("[0-9A-Fa-f]+")


def find_r_escapes(text: str) -> Iterator[Edit]:
    for match in _R_RUN.finditer(text):
        codes = [int(number, 16) for number in _R_NUMBER.findall(match[0])]
        try:
            halves = bytes(codes).decode(errors="surrogatepass") if match["bytes"] else None
        except UnicodeDecodeError:
            continue
        yield Edit(*match.span(), with_pairs_joined(halves or "".join(map(chr, codes))))


def with_pairs_joined(text: str) -> str:
    """An emoji can come as its two halves in UTF-16."""
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


_BYTES_ROW = re.compile(r"""\s*(b)(?:'(?:[^'\\]|\\.)*+(')|"(?:[^"\\]|\\.)*+("))\s*""")
_BYTES_ESCAPE = re.compile(
    r"\\x[c-f][0-9a-f](?:\\x[89ab][0-9a-f]){1,3}|\\x[0-9a-f]{2}|\\[nrt\\'\"]"
)


def find_bytes_escapes(text: str) -> list[Edit]:
    """Only where the whole row is such a literal, and its bytes are UTF-8."""
    row = _BYTES_ROW.fullmatch(text)
    if not row:
        return []
    start, end = row.start(1), max(row.start(2), row.start(3))
    try:
        edits = [
            Edit(
                *match.span(), codecs.decode(match[0], "unicode_escape").encode("latin-1").decode()
            )
            for match in _BYTES_ESCAPE.finditer(text, start, end)
        ]
    except UnicodeDecodeError:
        return []
    return [Edit(start, start + 2, ""), *edits, Edit(end, end + 1, "")]


ESCAPES = (
    Scan("escapes", r"""^\s*b['"]""", find_bytes_escapes),
    Scan("escapes", r"<U\+|<[c-f][0-9a-f]><", find_r_escapes),
)
