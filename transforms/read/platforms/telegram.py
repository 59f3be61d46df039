"""Telegram Desktop's export as JSON, of one chat or of the whole account."""

from .platform import Export, NoPost, Platform, Record, text_at


def _is_record(record: Record) -> bool:
    if "id" not in record:
        return False
    if record.get("type") == "message":
        return isinstance(record.get("text"), str | list)
    return record.get("type") == "service" and ("action" in record or "text" in record)


def _text(record: Record) -> str | NoPost:
    """Formatted text is a list of plain pieces and of objects."""
    if record["type"] == "service":
        return NoPost("a service message")
    pieces = record["text"] if isinstance(record["text"], list) else [record["text"]]
    return "".join(piece if isinstance(piece, str) else text_at(piece, "text") for piece in pieces)


TELEGRAM = Platform(
    "Telegram",
    _is_record,
    _text,
    lists=("messages", "chats.list.messages", "left_chats.list.messages"),
    text_keys=("text",),
    export=Export(
        posts=r"result\.json",
        others=r"(?:chats/chat_[0-9]+/)?(?:contacts|files|photos|profile_pictures|stickers|stories"
        r"|(?:round_video|voice)_messages|video_files)/.*",
    ),
)
