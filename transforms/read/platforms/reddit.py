"""Reddit: comments and submissions, from the monthly dumps or the API."""

from collections.abc import Iterator
from typing import Any

from .platform import NoPost, Platform, Record, get, list_at, text_at

_GONE = {
    "[deleted]", "[removed]", "[deleted by user]", "[ removed by reddit ]",
    "[ removed by moderator ]",
}  # fmt: skip
_MORE = "corpusmill:more"


def _is_record(record: Record) -> bool:
    has_text = "body" in record or "title" in record or "selftext" in record
    return _MORE in record or ("subreddit" in record and has_text and "text" not in record)


def _text(record: Record) -> str | NoPost:
    if _MORE in record:
        return NoPost("a link to more comments")
    body = text_at(record, "selftext") or text_at(record, "body")
    pieces = list(filter(None, (text_at(record, "title"), body)))
    left = [piece for piece in pieces if len(piece) > 30 or piece.strip().lower() not in _GONE]
    return "\n\n".join(left) if left or not pieces else NoPost("deleted or removed")


def _things(listing: Any) -> Iterator[Any]:
    """The API wraps each record, and nests replies in their comment."""
    if get(listing, "kind") != "Listing":
        return
    for child in list_at(listing, "data", "children"):
        yield {_MORE: True} if get(child, "kind") == "more" else get(child, "data")
        yield from _things(get(child, "data", "replies"))


REDDIT = Platform("Reddit", _is_record, _text, on_page=lambda page: list(_things(page)))
