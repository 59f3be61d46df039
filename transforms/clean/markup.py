"""Removes HTML elements, and leaves angle brackets that are none, as in `List<String>`."""

import re
from html.parser import HTMLParser
from typing import NamedTuple

from .code import find_code
from .rule import GAP, Edit, Scan, apply_edits


def _names(listed: str) -> frozenset[str]:
    return frozenset(listed.split())


_BLOCKS = _names(
    "address article aside blockquote body br caption center dd details div dl dt fieldset "
    "figcaption figure footer form h1 h2 h3 h4 h5 h6 head header hr html legend li main nav ol p pre "
    "section summary table tbody tfoot thead title tr ul"
)
_OBJECTS = _names(
    "area audio base button canvas col colgroup embed iframe img input link meta noscript object "
    "option param picture select source svg td textarea th track video"
)
_INLINE = _names(
    "a abbr b bdi bdo big cite code del dfn em font i ins kbd label mark nobr q rp rt ruby s samp "
    "small span strike strong sub sup time tt u var wbr"
)
_NO_TEXT = _names("script style")
_ELEMENTS = _BLOCKS | _OBJECTS | _INLINE | _NO_TEXT
_NEED_NO_END = _names("br hr li p wbr")
_WITHOUT_VALUE = _names(
    "allowfullscreen alt async autoplay checked controls crossorigin defer disabled download hidden "
    "itemscope loop multiple muted nowrap open playsinline readonly required selected"
)

_QUOTED = r"""=\s*+(?:"[^"<]*+"|'[^'<]*+')"""
_WHOLE_TAG = re.compile(
    rf"</?(?:[a-z][a-z0-9:-]*+|[A-Z][A-Z0-9]*+)(?:\s(?:{_QUOTED}|[^<>\"'])*+|/)?>"
    r"|<!--(?:[^<-]++|-(?!->)|<(?!!--))*+-->|<!(?i:doctype)\s[^<>]*+>"
)


class _Tag(NamedTuple):
    start: int
    name: str
    """Empty for a comment and the doctype."""
    is_end: bool = False
    attributes: tuple[tuple[str, str | None], ...] = ()


class _Parser(HTMLParser):
    """Lists the tags in a text of one line."""

    def __init__(self) -> None:
        super().__init__()
        self.tags: list[_Tag] = []

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self.tags.append(_Tag(self.getpos()[1], tag, attributes=tuple(attrs)))
        if tag not in _NO_TEXT:  # Some versions of Python read on as plain text after <title>.
            self.clear_cdata_mode()

    def handle_startendtag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self.handle_starttag(tag, attrs)

    def handle_endtag(self, tag: str) -> None:
        self.tags.append(_Tag(self.getpos()[1], tag, is_end=True))

    def handle_comment(self, data: str) -> None:
        self.tags.append(_Tag(self.getpos()[1], ""))

    def handle_decl(self, decl: str) -> None:
        self.handle_comment(decl)


def find_elements(text: str) -> list[Edit]:
    blanks = (Edit(start, end, " " * (end - start)) for start, end, _ in find_code(text))
    text = apply_edits(text, blanks)
    ends = {match.start(): match.end() for match in _WHOLE_TAG.finditer(text)}
    tags = [tag for tag in _parse(text, ends) if tag.start in ends and _has_real_attributes(tag)]
    closed = {t.name for t in tags if t.is_end} & {t.name for t in tags if not t.is_end}
    if not any(_is_surely_html(tag, closed) for tag in tags):
        return []
    edits: list[Edit] = []
    for previous, tag in zip([None, *tags], tags, strict=False):
        if tag.is_end and tag.name in _NO_TEXT and previous and previous[1:3] == (tag.name, False):
            edits[-1] = Edit(previous.start, ends[tag.start], GAP)
        elif tag.name in _ELEMENTS or tag.name in closed or not tag.name:
            edits.append(Edit(tag.start, ends[tag.start], _stand_in(tag.name)))
    return edits


def _parse(text: str, ends: dict[int, int]) -> list[_Tag]:
    """The parser sees whole tags alone. It would let a stray `<` swallow text, in quadratic time."""
    pieces, done = list[str](), 0
    for start, end in ends.items():
        pieces += (" " * (start - done), text[start:end].replace("\n", " "))
        done = end
    parser = _Parser()
    parser.feed("".join(pieces))
    return parser.tags


def _has_real_attributes(tag: _Tag) -> bool:
    """Unlike `a <b und c> d`."""
    bare = [name for name, value in tag.attributes if value is None]
    return len(bare) < len(tag.attributes) or _WITHOUT_VALUE.issuperset(bare)


def _is_surely_html(tag: _Tag, closed: set[str]) -> bool:
    """A lone `<input>` can be a placeholder, and `<s>` and `</s>` are also tokenizers' marks."""
    if tag.name not in _ELEMENTS or tag.name == "s":
        return not tag.name
    has_value = any(value is not None for _, value in tag.attributes)
    return tag.is_end or has_value or tag.name in closed or tag.name in _NEED_NO_END


def _stand_in(name: str) -> str:
    return "\n" if name in _BLOCKS else GAP if name in _OBJECTS else ""


HTML = Scan("html", r"</[A-Za-z]|<![-dD]|<[A-Za-z][A-Za-z0-9]*[\s/>]", find_elements)
