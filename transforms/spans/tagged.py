"""Records that have a list of tokens and a list of their tags, as `datasets` has them."""

from typing import Any

from ..engine.batch import ANNOTATIONS
from ..engine.errors import InputError
from ..read.formats.records import Unusable
from ..read.nested import lookup
from ..read.tags import as_tag, is_by_character, record_of

TAG_KEYS = ("ner_tags", "ner", "tags", "labels", "label")
_TOKEN_KEYS = ("tokens", "words")


def tokens_in(record: dict[str, Any], columns: tuple[str, ...]) -> list[str] | None:
    return _list_in(record, columns or _TOKEN_KEYS, {str})


def from_tokens(
    record: dict[str, Any],
    columns: tuple[str, ...],
    keys: tuple[str, ...],
    numbered: tuple[str, ...],
) -> dict[str, Any] | None:
    """The text and its entities, or None for a record of another form."""
    tokens = tokens_in(record, columns)
    tags = None if tokens is None else _list_in(record, keys or TAG_KEYS, {str, int})
    if tokens is None or tags is None or (tokens and not tags and "text" in record):
        return None
    if len(tags) != len(tokens):
        detail = f"has {len(tokens)} tokens and {len(tags)} tags"
        raise Unusable("bad_label", detail, has=[ANNOTATIONS])
    names = [as_tag(_name_of(str(tag).strip(), numbered)) for tag in tags]
    return record_of(tokens, [names], is_by_character(tokens))


def _list_in(record: dict[str, Any], keys: tuple[str, ...], kinds: set[type]) -> list[Any] | None:
    lists = (lookup(record, key) for key in keys)
    return next(
        (one for one in lists if isinstance(one, list) and {*map(type, one)} <= kinds), None
    )


def _name_of(tag: str, numbered: tuple[str, ...]) -> str:
    is_number = tag.removeprefix("-").isdecimal()
    if tag and not is_number:
        return tag
    if is_number and not numbered:
        raise InputError(
            "The input's tags are numbers, and no file says what they stand for. List all tags in "
            "their order, as in --set 'labels=[O,B-PER,I-PER]'"
        )
    if not is_number or not 0 <= int(tag) < len(numbered):
        raise Unusable("bad_label", "a tag is none of the listed ones", has=[ANNOTATIONS])
    return numbered[int(tag)]
