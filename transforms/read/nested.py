"""Finds values in nested records by their dotted paths."""

from collections.abc import Iterable
from typing import Any

from .columns import find

MISSING = object()


def lookup(record: Any, path: str) -> Any:
    """By a dotted path, in any letter case. A key may itself hold a dot."""
    if not isinstance(record, dict):
        return MISSING
    if path in record:
        return record[path]
    if (key := find(path, list(record))) is not None:
        return record[key]
    first, _, rest = path.partition(".")
    return lookup(lookup(record, first), rest) if rest else MISSING


def paths_in(records: Iterable[Any], depth: int = 4) -> list[str]:
    """The dotted paths of values that are no objects, the shallow ones first."""
    paths: dict[str, None] = {}
    level = [("", record) for record in records if isinstance(record, dict)]
    for _ in range(depth):
        items = [(prefix + key, value) for prefix, r in level for key, value in r.items()]
        paths.update((path, None) for path, value in items if not isinstance(value, dict))
        level = [(path + ".", value) for path, value in items if isinstance(value, dict)]
    return list(paths)
