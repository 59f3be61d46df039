"""Takes the selected values out of parsed JSON."""

import json
from collections.abc import Iterator, Sequence
from typing import Any

from .. import columns
from ..nested import MISSING, lookup, paths_in
from ..platforms import PLATFORMS
from ..platforms.platform import NoPost, Platform
from ..platforms.twitter import TWITTER
from ..reading import Reading, Rejected, Row
from ..values import as_text

_USUAL_LISTS = ("data", "statuses", "tweets", "posts", "results", "items", "records", "rows")


_ANNOTATED = {"text", "sentence", "entities", "completions", "tokens", "annotation_id"}


class Unusable(Exception):
    """Raised by a selection's `adapt` for a record that is to be dropped."""

    def __init__(
        self, reason: str, detail: str, has: Sequence[str] = (), likely: str | None = None
    ) -> None:
        """The record `has` these columns all the same, or a `likely` key that may be one."""
        self.reason, self.detail, self.has, self.likely = reason, detail, has, likely


class Records:
    """The platform, or else the text's path, is settled once for a file, from a sample of its values."""

    def __init__(self, reading: Reading, sample: list[Any]) -> None:
        self.reading, selection = reading, reading.selection
        self.texts = [selection.names_for(name)[0] for name in selection.texts]
        self._first_names = selection.names_for(next(iter(selection.texts)))
        has_posts = "text" in selection.texts and not selection.adapt
        self.platforms: tuple[Platform, ...] = PLATFORMS if has_posts else ()
        records = [record for value in sample for record in self.unwrap(value)]
        self.found = [platform for platform in self.platforms if platform.has_records(records)]
        """The sample's platforms."""
        self._wrappers = [key for platform in self.found for key in platform.wrappers]
        inner = [lookup(record, key) for key in self._wrappers for record in records]
        if self.found and selection.guesses_text:
            reading.has_names = True
        elif selection.adapt is None and any(isinstance(r, dict) for r in records):
            self._find_texts([*records, *inner])
        if selection.others and not reading.available:
            reading.available.update(dict.fromkeys(paths_in([*inner, *records])[:100], False))
        reading.notices.update(f"Read as posts from {one.name}." for one in self.found)
        if sample and self.platforms:
            # Most of X's posts look like any record, so those that are cut short can come later.
            self.platforms = tuple(dict.fromkeys([*self.found, TWITTER]))
        self._giving_text = [
            platform
            for platform in self.platforms
            if self.texts[0] in platform.text_keys
            or (selection.guesses_text and platform in self.found)
        ]

    @property
    def reads_posts_of_x(self) -> bool:
        """Whether a post's whole text is read, and else `text`."""
        return self.texts == ["text"] and self._giving_text == [TWITTER]

    def _find_texts(self, records: list[Any]) -> None:
        selection = self.reading.selection
        named = (path for name in selection.texts for path in selection.names_for(name))
        known = [path for path in named if any(self._has(record, path) for record in records)]
        available = [*dict.fromkeys([*paths_in(records), *known])]
        self.texts = self.reading.resolve_texts(available, lambda: records)
        self.reading.leave_out(available, [*self.texts, *selection.others.values()])

    def unwrap(self, value: Any) -> list[Any]:
        """The records in a page of results, or else the value itself."""
        if not isinstance(value, dict):
            return [value]
        if key := self.reading.options.records:
            found = lookup(value, key)
            return found if isinstance(found, list) else [value if found is MISSING else found]
        is_annotated = self.reading.selection.adapt and not _ANNOTATED.isdisjoint(value)
        for platform in () if "text" in value else self.platforms:
            if records := platform.records_on(value):
                return records
            if platform.is_record(value):
                return [value]
        if is_annotated or self._has_text(value):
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
                else self._has_text(r) or self._has(r, "sentence") or self._has(r, "tokens")
                for r in first
            )
        return (
            any(map(self._has_text, first))
            or any(platform.has_records(first) for platform in self.platforms)
            or (self._guesses and bool(columns.candidates(paths_in(first, 2))))
        )

    @property
    def _guesses(self) -> bool:
        return self.reading.selection.guesses_text

    def _has_text(self, record: Any) -> bool:
        return any(self._has(record, path) for path in {self.texts[0], *self._first_names})

    @staticmethod
    def _has(record: Any, path: str) -> bool:
        value = lookup(record, path)
        return value is not MISSING and not isinstance(value, dict)

    def rows(self, value: Any) -> Iterator[Row]:
        return map(self.row, self.unwrap(value))

    def row(self, record: Any) -> Row:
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
            values = [self._first_text(record), *(lookup(record, path) for path in self.texts[1:])]
        elif isinstance(record, str) and len(selection.texts) == 1:
            values = [record]
        else:
            return Rejected(_dump(record), "is not a JSON object")
        for index, value in enumerate(values):
            if isinstance(value, NoPost):
                return Rejected("", value.kind, "not_a_post")
            if value is MISSING:
                return Rejected(_dump(record), f'has no "{self.texts[index]}"', "missing_text")
            if isinstance(value, dict | list):
                return Rejected(_dump(record), f'holds no text in "{self.texts[index]}"')
            values[index] = as_text(value)
        for name, path in selection.others.items():
            value = self._value(source, path)
            if value is not MISSING:
                self.reading.present.add(name)
            absent: Any = [] if name in selection.types else None
            values.append(absent if value is MISSING else value)
        return values

    def _first_text(self, record: dict[str, Any]) -> Any:
        for platform in self._giving_text:
            if platform.is_record(record):
                return platform.text(record)
        for path in (self.texts[0], *self._first_names):
            if (value := self._value(record, path)) is not MISSING:
                break
        return value

    def _value(self, record: Any, path: str) -> Any:
        value = lookup(record, path)
        for key in self._wrappers:
            if value is MISSING:
                value = lookup(lookup(record, key), path)
        return value


def _dump(record: Any) -> str:
    return json.dumps(record, ensure_ascii=False, default=str)
