"""What a platform declares: how its records look, where their text is, and which files hold them."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

Record = dict[str, Any]


class NoPost(NamedTuple):
    kind: str
    """Such as "a like". It quotes nothing of the record."""


class Export(NamedTuple):
    """Patterns for the paths in a download, from its root."""

    posts: str
    others: str
    """Such as pictures, likes and private messages. They are passed over beside the posts."""


@dataclass(frozen=True)
class Platform:
    name: str
    is_record: Callable[[Record], bool]
    text: Callable[[Record], str | NoPost]
    lists: tuple[str, ...] = ()
    """The dotted paths at which a page of results, or a whole export, has its records."""
    on_page: Callable[[Record], list[Any]] | None = None
    """Gives a page's records, where a path is not enough."""
    wrappers: tuple[str, ...] = ()
    """The keys under which a record may hold the post. A column may be named without them."""
    text_keys: tuple[str, ...] = ()
    """Naming one of these as the text's column still gives the platform's whole text."""
    export: Export | None = None

    def records_on(self, page: Record) -> list[Any]:
        """None at all, unless it is one of this platform's pages."""
        if self.on_page:
            return self.on_page(page)
        found = [record for path in self.lists for record in _walk(page, path.split("."))]
        return found if self.has_records(found) else []

    def has_records(self, values: list[Any]) -> bool:
        return any(isinstance(value, dict) and self.is_record(value) for value in values)


def _walk(value: Any, keys: list[str]) -> Iterator[Any]:
    inner = get(value, keys[0])
    if keys[1:]:
        for item in inner if isinstance(inner, list) else [inner]:
            yield from _walk(item, keys[1:])
    elif isinstance(inner, list):
        yield from inner


def get(value: Any, *keys: str) -> Any:
    """None where any step is missing, or is no object."""
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def text_at(value: Any, *keys: str) -> str:
    text = get(value, *keys)
    return text if isinstance(text, str) else ""


def list_at(value: Any, *keys: str) -> list[Any]:
    items = get(value, *keys)
    return items if isinstance(items, list) else []
