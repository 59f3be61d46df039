"""Mastodon: the archive's `outbox.json`, and statuses from the API. Their text is HTML."""

from .platform import Export, NoPost, Platform, Record, list_at, text_at

_ACTIVITIES = {"Announce": "a boost", "Like": "a like", "Delete": "a deletion", "Update": "an edit"}


def _is_record(record: Record) -> bool:
    if text_at(record, "type") in ("Create", *_ACTIVITIES):
        return "object" in record
    is_status = "reblog" in record or "spoiler_text" in record or record.get("type") == "Note"
    return is_status and "content" in record and not record.get("text")


def _text(record: Record) -> str | NoPost:
    if kind := _ACTIVITIES.get(text_at(record, "type")):
        return NoPost(kind)
    if record.get("reblog"):
        return NoPost("a boost")
    if _is_direct(record):
        return NoPost("a direct message")
    return text_at(record, "object", "content") or text_at(record, "content")


def _is_direct(record: Record) -> bool:
    """An activity says so only by going to neither the public nor followers."""
    readers = [str(reader) for key in ("to", "cc") for reader in list_at(record, key)]
    is_open = any(reader.endswith(("Public", "/followers")) for reader in readers)
    return record.get("visibility") == "direct" or (bool(readers) and not is_open)


MASTODON = Platform(
    "Mastodon",
    _is_record,
    _text,
    lists=("orderedItems", "statuses", "ancestors", "descendants"),
    wrappers=("object",),
    export=Export(
        posts=r"outbox\.json",
        others=r"(?:actor|likes|bookmarks)\.json|(?:avatar|header)\.\w+|media_attachments/.*",
    ),
)
