"""Finds a post's whole text in what Twitter's API returns, where `text` is often cut short."""

import re
from typing import Any

MARKERS = ("full_text", "extended_tweet", "retweeted_status", "referenced_tweets", "note_tweet")
"""A record with none of these keys has nothing longer than its `text`."""

_RETWEET = re.compile(r"RT @\w+: ")


def included(page: Any) -> dict[str, Any]:
    """API v2 sends retweeted posts beside the page, by id."""
    posts = _get(page, "includes", "tweets")
    return {str(_get(post, "id")): post for post in posts} if isinstance(posts, list) else {}


def full_text(record: dict[str, Any], included: dict[str, Any]) -> str | None:
    post = (
        record["data"] if "text" not in record and isinstance(record.get("data"), dict) else record
    )
    if not any(marker in post for marker in MARKERS):
        return None
    text = _own_text(post)
    marker = _RETWEET.match(text or "")
    original = _own_text(_retweeted(post, included)) if marker else None
    return marker[0] + original if marker and original else text


def _own_text(post: Any) -> str | None:
    places = (("note_tweet", "text"), ("extended_tweet", "full_text"), ("full_text",), ("text",))
    texts = (_get(post, *place) for place in places)
    return next((text for text in texts if text and isinstance(text, str)), None)


def _retweeted(post: dict[str, Any], included: dict[str, Any]) -> Any:
    references = post.get("referenced_tweets")
    for reference in references if isinstance(references, list) else ():
        if _get(reference, "type") == "retweeted":
            return included.get(str(reference.get("id")), reference)
    return post.get("retweeted_status")


def _get(value: Any, *keys: str) -> Any:
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value
