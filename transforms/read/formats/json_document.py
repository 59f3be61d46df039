"""JSON that spans lines: an array of records, or an object that holds one. It is streamed."""

import io
import re
from collections.abc import Iterator
from itertools import chain, islice
from typing import Any

import pyarrow as pa

from ..platforms import PLATFORMS
from ..platforms.twitter import SCRIPT_START
from ..reading import BLOCK_BYTES, Rejected
from ..stream import TextFile
from . import json_text
from .records import Records

_SPACE = re.compile(r"[\s,]*")
_TOKEN = re.compile(rf'{json_text.STRING}|[\[\]{{}},"]')
_BAD_BYTE = re.compile("[\udc80-\udcff]")
_WHOLE_OBJECT = 4 * BLOCK_BYTES
"""An object up to this size is parsed in one piece, which finds what an API page includes."""
_PLATFORM_LISTS = [tuple(path.split(".")) for platform in PLATFORMS for path in platform.lists]


def read_json_document(file: TextFile) -> Iterator[pa.Table]:
    reading = file.reading
    if reading.start:
        return
    values = _Scanner(file).values()
    sample = list(islice(values, 20))
    records = Records(reading, [value for value in sample if not isinstance(value, Rejected)])
    yield from reading.tables(
        row
        for value in chain(sample, values)
        for row in ([value] if isinstance(value, Rejected) else records.rows(value))
    )


def _leads_to_a_list(path: tuple[str, ...]) -> bool:
    return any(len(path) < len(own) and own[: len(path)] == path for own in _PLATFORM_LISTS)


class _Scanner:
    def __init__(self, file: TextFile) -> None:
        self.reading = file.reading
        self.source = io.TextIOWrapper(file.stream, "utf-8", "surrogateescape", newline="")
        self.text, self.at = "", 0
        self.has_bad_bytes = False

    def values(self) -> Iterator[Any]:
        if self._peek() and (script := SCRIPT_START.match(self.text)):
            self.at = script.end()
        while start := self._peek():
            if start == "[":
                yield from self._elements()
            elif start != "{":
                raise self._broken(f"has {self.text[self.at : self.at + 30]!r} between its records")
            elif (value := self._try_whole(_WHOLE_OBJECT)) is not None:
                yield value[0]
            else:
                yield from self._members()

    def _members(self) -> Iterator[Any]:
        """Streams the list of records in an object that is large or has a broken row."""
        unsettled, wanted = Records(self.reading, []), self.reading.options.records
        rest: dict[str, Any] = {}
        streamed: list[str] = []
        for key in self._keys():
            if not wanted and self._peek() == "{" and _leads_to_a_list((key,)):
                for record in self._nested((key,)):
                    streamed = streamed or [key]
                    yield record
                continue
            if self._peek() != "[":
                rest[key] = self._value()
                continue
            elements = self._elements()
            first = list(islice(elements, 20))
            if key == wanted or (not wanted and unsettled.is_record_list(first)):
                if streamed and not {(streamed[0],), (key,)} <= set(_PLATFORM_LISTS):
                    raise unsettled.ambiguous([*streamed, key])
                streamed.append(key)
                yield from chain(first, elements)
            else:
                rest[key] = first
                for _ in elements:
                    pass
        if not streamed:
            yield next((value for value in rest.values() if isinstance(value, Rejected)), rest)

    def _nested(self, path: tuple[str, ...]) -> Iterator[Any]:
        """The records below this path, where a platform has them, such as in each of many chats."""
        start = self._peek(required=True)
        if start == "[" and path in _PLATFORM_LISTS:
            yield from self._elements()
        elif start == "[" and _leads_to_a_list(path):
            self.at += 1
            while self._peek(required=True) != "]":
                yield from self._nested(path) if self._peek() == "{" else [self._value()]
            self.at += 1
        elif start == "{" and _leads_to_a_list(path):
            for key in self._keys():
                yield from self._nested((*path, key))
        else:
            self._value()

    def _keys(self) -> Iterator[str]:
        """Of the object that starts here. The caller takes each key's value before the next key."""
        self.at += 1
        while self._peek(required=True) != "}":
            key = self._try_whole(BLOCK_BYTES)
            if key is None or not isinstance(key[0], str) or self._peek() != ":":
                raise self._broken("has an object with a broken key")
            self.at += 1
            self._peek(required=True)
            yield key[0]
        self.at += 1

    def _elements(self) -> Iterator[Any]:
        self.at += 1
        while self._peek(required=True) != "]":
            yield self._value()
        self.at += 1

    def _value(self) -> Any:
        if (value := self._try_whole(BLOCK_BYTES // 16)) is not None:
            return value[0]
        text, size = self._cut_value()
        if size > self.reading.options.max_row_bytes:
            return self.reading.too_large(text)
        if _BAD_BYTE.search(text):
            return self.reading.undecodable(text.encode(errors="surrogateescape"))
        return json_text.parse(text)

    def _try_whole(self, size: int) -> tuple[Any] | None:
        """The next value, if it is sound and already in memory once `size` characters are."""
        while len(self.text) - self.at < size and self._fill():
            pass
        try:
            value, end = json_text.DECODER.scan_once(self.text, self.at)  # type: ignore[attr-defined]
        except (ValueError, StopIteration, RecursionError):
            return None
        text = self.text[self.at : end]
        if (self.has_bad_bytes and _BAD_BYTE.search(text)) or json_text.is_too_deep(text):
            return None
        self.at = end
        return (value,)

    def _cut_value(self) -> tuple[str, int]:
        """Finds a value's end by its brackets alone. Gives at most a row's worth, and its size."""
        limit = self.reading.options.max_row_bytes
        kept: list[str] = []
        depth = size = 0
        while True:
            end = stop = None
            for token in _TOKEN.finditer(self.text, self.at):
                mark = token[0]
                if mark == '"':
                    stop = token.start()
                    break
                if depth == 0 and mark in ",]}":
                    end = token.start() if size or token.start() > self.at else token.end()
                    break
                depth += (mark in "[{") - (mark in "]}")
                if depth == 0 and mark in "]}":
                    end = token.end()
                    break
            stop = next(at for at in (end, stop, len(self.text)) if at is not None)
            kept += [self.text[self.at : stop]] if size <= limit else []
            size, self.at = size + stop - self.at, stop
            if end is not None:
                return "".join(kept), size
            if len(self.text) - self.at > limit:
                # Keep only the opening quote of a huge string, and an escape that is cut in two.
                kept += [self.text[self.at : self.at + 1000]]
                size += len(self.text) - self.at
                slashes = len(self.text) - len(self.text.rstrip("\\"))
                self.text, self.at = '"' + "\\" * (slashes % 2), 0
            if not self._fill():
                raise self._broken("ends in the middle of a record")

    def _peek(self, required: bool = False) -> str:
        while True:
            self.at = _SPACE.match(self.text, self.at).end()  # type: ignore[union-attr]
            if self.at < len(self.text):
                return self.text[self.at]
            if not self._fill():
                if required:
                    raise self._broken("ends before its closing bracket")
                return ""

    def _fill(self) -> bool:
        piece = self.source.read(max(BLOCK_BYTES, len(self.text) - self.at))
        if piece:
            self.text, self.at = self.text[self.at :] + piece, 0
            self.has_bad_bytes = bool(_BAD_BYTE.search(self.text))
        return bool(piece)

    def _broken(self, cause: str) -> Exception:
        return self.reading.refuse(
            f"{cause}: it is cut off or is not valid JSON. Export it again, or, if it has a record "
            "a line, --set input.format=jsonl"
        )
