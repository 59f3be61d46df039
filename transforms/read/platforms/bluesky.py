"""Bluesky: events from Jetstream, and feeds, searches and records from the API."""

from typing import Any

from .platform import NoPost, Platform, Record, get, list_at, text_at

_POST = "app.bsky.feed.post"
_KINDS = {
    "app.bsky.feed.like": "a like",
    "app.bsky.feed.repost": "a repost",
    "app.bsky.graph.follow": "a follow",
}
_PLACES = (("commit", "record"), ("post", "record"), ("record",), ("value",), ())


def _stored(record: Record) -> Any:
    """What the author's repository holds."""
    return next(filter(None, (get(record, *place) for place in _PLACES)), None)


def _collection(record: Record) -> str:
    """A post's address is at://AUTHOR/COLLECTION/KEY."""
    address = text_at(record, "post", "uri") or text_at(record, "uri")
    from_address = address.split("/")[3:4] if address.startswith("at://") else []
    named = text_at(record, "commit", "collection") or text_at(_stored(record), "$type")
    return named or "".join(from_address)


def _is_record(record: Record) -> bool:
    is_event = text_at(record, "did").startswith("did:") and "kind" in record
    return is_event or _collection(record).startswith("app.bsky.")


def _text(record: Record) -> str | NoPost:
    if (collection := _collection(record)) != _POST:
        return NoPost(_KINDS.get(collection, "another event"))
    if get(record, "commit", "operation") == "delete":
        return NoPost("a deletion")
    if text_at(record, "reason", "$type").endswith("reasonRepost"):
        return NoPost("a repost")
    return _with_whole_links(_stored(record))


def _with_whole_links(post: Any) -> str:
    """The app shortens a link to `example.org/a-lo...`. A facet has the rest, and counts in bytes."""
    content, pieces, done = text_at(post, "text").encode(errors="replace"), list[bytes](), 0
    for facet in list_at(post, "facets"):
        start, end = get(facet, "index", "byteStart"), get(facet, "index", "byteEnd")
        link = "".join(text_at(one, "uri") for one in list_at(facet, "features")[:1])
        if isinstance(start, int) and isinstance(end, int) and done <= start < end:
            shown, whole = content[start:end].removesuffix(b"..."), link.encode(errors="replace")
            if b"." in shown and shown in whole:
                pieces += (content[done:start], whole)
                done = end
    if not pieces:
        return text_at(post, "text")
    return b"".join([*pieces, content[done:]]).decode(errors="replace")


BLUESKY = Platform(
    "Bluesky",
    _is_record,
    _text,
    lists=("feed", "posts", "records"),
    wrappers=("commit.record", "post", "post.record", "record", "value"),
)
