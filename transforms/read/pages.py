"""Reduces a web page to its main text. Nothing that a page links to is fetched."""

import importlib.util
import re
import warnings
from collections import Counter
from typing import Any, NamedTuple

import numpy as np

from ..engine.errors import InputError
from .options import InputOptions
from .reading import Rejected

PAGE_COLUMNS = ("url", "date")
MAX_TAGS = 200_000
MAX_DEPTH = {"fast": 2000, "exact": 250}
"""trafilatura's parser silently leaves out what lies deeper than 256 levels."""
MAX_TAGS_TIMES_DEPTH = 10_000_000
"""Parsing and extracting take time in this product."""
MAX_ATTRIBUTES = 5000

_QUICK_TAGS = 4000
"""Up to these, no page keeps the parser for long, so its nesting is not scanned beforehand."""
# The parser opens these again in each later paragraph, for as long as they are not closed.
_FORMATTING = re.compile(r"(?i)<(/?)([bisu]|big|code|em|font|nobr|small|strike|strong|tt)[\s>]")
_CROWDED_TAG = re.compile(
    "<[A-Za-z]"
    rf"""[^\s<>]*+(?:\s++[^\s<>=]++(?:="[^"<]*+"|='[^'<]*+'|=[^\s<>]*+)?+){{{MAX_ATTRIBUTES}}}"""
)
IN_UTF_8 = "text/html; charset=utf-8"
_LIBRARIES = ("fastwarc", "resiliparse", "trafilatura", "w3lib")

Origin = tuple[str | None, str | None]
"""A page's address and date."""


class Page(NamedTuple):
    text: str
    url: str | None
    date: str | None


def require_libraries() -> None:
    if not all(map(importlib.util.find_spec, _LIBRARIES)):
        raise InputError("Web pages and crawls need an extra: pip install 'corpusmill[web]'")


def decoded(content: bytes, content_type: str | None, url: str | None = None) -> str:
    """As a browser would."""
    from w3lib.encoding import html_to_unicode

    return str(html_to_unicode(content_type, content, url=url)[1])


def page_of(
    content: bytes,
    content_type: str | None,
    options: InputOptions,
    place: str,
    origin: Origin | None = None,
) -> Page | Rejected:
    """`place` stands for a dropped page. With no `origin`, it is what the page states itself."""
    from resiliparse.parse.html import HTMLTree

    html = decoded(content, content_type, origin and origin[0])
    data = np.frombuffer(content, np.uint8)  # NumPy counts three times as fast as `str` does.
    is_tag = data == ord("<")
    tags = int(np.count_nonzero(is_tag))
    if tags > MAX_TAGS:
        return Rejected(place, f"over {MAX_TAGS:,} tags", "too_large")
    if _has_a_crowded_tag(html):
        return Rejected(place, f"a tag with over {MAX_ATTRIBUTES:,} attributes", "too_large")
    depth = min(MAX_DEPTH[options.extractor], MAX_TAGS_TIMES_DEPTH // (tags + 1))
    too_deep = Rejected(place, f"nested over {depth} levels deep", "too_deep")
    if tags > _QUICK_TAGS and _most_left_open(html) > depth:
        return too_deep
    tree = HTMLTree.parse(html)
    may_be_deep = tags > depth and np.count_nonzero(data[1:][is_tag[:-1]] != ord("/")) > depth
    if may_be_deep and tree.document and tree.document.query_selector("*>" * depth + "*"):
        return too_deep
    text = _fast_text(tree) if options.extractor == "fast" else _exact_text(html)
    if not text.strip():
        return Rejected(place, "the page has no main text", "no_main_text")
    return Page(text, *(origin or _stated_origin(tree)))


def _has_a_crowded_tag(html: str) -> bool:
    """An attribute takes two characters, so only a tag before a long stretch with no `<` can be one."""
    at = MAX_ATTRIBUTES
    while at < len(html):
        end = html.find("<", at)
        end = len(html) if end < 0 else end
        if end - at >= MAX_ATTRIBUTES and _CROWDED_TAG.match(html, html.rfind("<", 0, at)):
            return True
        at = end + MAX_ATTRIBUTES
    return False


def _most_left_open(html: str) -> int:
    counts: Counter[str] = Counter()
    total = most = 0
    for closes, name in _FORMATTING.findall(html):
        change = -min(counts[name.lower()], 1) if closes else 1
        counts[name.lower()] += change
        total += change
        most = max(most, total)
    return most


def _stated_origin(tree: Any) -> Origin:
    url = _stated(tree, "link[rel=canonical]", "href") or _stated(tree, 'meta[property="og:url"]')
    return url, _stated(tree, 'meta[property="article:published_time"]')


def _stated(tree: Any, selector: str, attribute: str = "content") -> str | None:
    element = tree.head and tree.head.query_selector(selector)
    return (element.getattr(attribute) or None) if element else None


def _fast_text(tree: Any) -> str:
    from resiliparse.extract.html2text import extract_plain_text

    left_out = dict.fromkeys(("list_bullets", "alt_texts", "comments", "post_meta"), False)
    return extract_plain_text(tree, main_content=True, **left_out)  # type: ignore[arg-type]


def _exact_text(html: str) -> str:
    with warnings.catch_warnings(action="ignore"):  # About proxies, which nothing here uses.
        from trafilatura import extract

    # It takes a fragment, such as a column holds, for no HTML at all.
    whole = html if re.search("(?i)<html", html) else f"<html>{html}</html>"
    return extract(whole, include_comments=False, favor_precision=True) or ""
