"""Takes the selected values out of parsed JSON."""

import json
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from .. import columns
from ..platforms import twitter
from ..reading import Reading, Rejected, Row
from ..values import as_text

MISSING = object()
_USUAL_LISTS = ("data", "statuses", "tweets", "posts", "results", "items", "records", "rows")


_ANNOTATED = {"text", "sentence", "entities", "completions"}


class Unusable(Exception):
    """Raised by a selection's `adapt` for a record that is to be dropped."""

    def __init__(
        self, reason: str, detail: str, has: Sequence[str] = (), likely: str | None = None
    ) -> None:
        """The record `has` these columns all the same, or a `likely` key that may be one."""
        self.reason, self.detail, self.has, self.likely = reason, detail, has, likely


def lookup(record: Any, path: str) -> Any:
    """By a dotted path, in any letter case. A key may itself hold a dot."""
    if not isinstance(record, dict):
        return MISSING
    if path in record:
        return record[path]
    if (key := columns.find(path, list(record))) is not None:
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


class Records:
    """The text's path is settled once for a file, from a sample of its values."""

    def __init__(self, reading: Reading, sample: list[Any]) -> None:
        self.reading = reading
        self.texts = [wanted or name for name, wanted in reading.selection.texts.items()]
        records = [record for value in sample for record in self.unwrap(value)]
        if reading.selection.adapt is None and any(isinstance(r, dict) for r in records):
            known = [path for path in self.texts if any(self._has(r, path) for r in records)]
            self.texts = reading.resolve_texts([*dict.fromkeys([*paths_in(records), *known])])
        if reading.selection.others and not reading.available:
            reading.available.update(dict.fromkeys(paths_in(records)[:100], False))
        self.holds_tweets = self.texts in (["text"], ["full_text"], ["data.text"])

    def unwrap(self, value: Any) -> list[Any]:
        """The records in a page of results, or else the value itself."""
        if not isinstance(value, dict):
            return [value]
        if key := self.reading.options.records:
            found = lookup(value, key)
            return found if isinstance(found, list) else [value if found is MISSING else found]
        is_annotated = self.reading.selection.adapt and not _ANNOTATED.isdisjoint(value)
        if is_annotated or self._has(value, self.texts[0]):
            return [value]
        lists = [key for key, item in value.items() if self.is_record_list(item)]
        if not lists or (self._guesses and any("." not in c for c in columns.candidates([*value]))):
            return [value]
        usual = [key for key in lists if key.lower() in _USUAL_LISTS]
        if len(lists) > 1 and len(usual) != 1:
            raise self.ambiguous(lists)
        return value[(usual or lists)[0]]

    def ambiguous(self, keys: list[str]) -> Exception:
        return self.reading.refuse(
            f"holds records under several keys: {', '.join(keys)}.\n"
            f"Choose one with --set input.records={keys[0]}"
        )

    def is_record_list(self, value: Any) -> bool:
        first = value[:20] if isinstance(value, list) else []
        if self.reading.selection.adapt:
            return any(
                [*map(type, r)] == [str, dict]
                if isinstance(r, list)
                else self._has(r, self.texts[0]) or self._has(r, "sentence")
                for r in first
            )
        return any(self._has(record, self.texts[0]) for record in first) or (
            self._guesses and bool(columns.candidates(paths_in(first, 2)))
        )

    @property
    def _guesses(self) -> bool:
        return self.reading.selection.texts == {"text": None}

    @staticmethod
    def _has(record: Any, path: str) -> bool:
        value = lookup(record, path)
        return value is not MISSING and not isinstance(value, dict)

    def rows(self, value: Any) -> Iterator[Row]:
        records = self.unwrap(value)
        included = twitter.included(value) if self.holds_tweets else {}
        for record in records:
            yield self.row(record, included)

    def row(self, record: Any, included: dict[str, Any] | None = None) -> Row:
        selection = self.reading.selection
        source = record
        if selection.adapt:
            try:
                adapted = selection.adapt(record)
            except Unusable as error:
                self.reading.present.update(error.has)
                if error.likely:
                    self.reading.available[error.likely] = True
                return Rejected(_dump(record), error.detail, error.reason)
            source, values = adapted, [adapted["text"]]
        elif isinstance(record, dict):
            values = [lookup(record, path) for path in self.texts]
            if self.holds_tweets:
                values[0] = twitter.full_text(record, included or {}) or values[0]
        elif isinstance(record, str) and len(selection.names) == 1:
            return (record,)
        else:
            return Rejected(_dump(record), "is not a JSON object")
        for index, value in enumerate(values):
            if value is MISSING:
                return Rejected(_dump(record), f'has no "{self.texts[index]}"', "missing_text")
            if isinstance(value, dict | list):
                return Rejected(_dump(record), f'holds no text in "{self.texts[index]}"')
            values[index] = as_text(value)
        for name, path in selection.others.items():
            value = lookup(source, path)
            if value is not MISSING:
                self.reading.present.add(name)
            absent: Any = [] if name in selection.types else None
            values.append(absent if value is MISSING else value)
        return values


def _dump(record: Any) -> str:
    return json.dumps(record, ensure_ascii=False, default=str)
