"""CoNLL: a token a line, with IOB1, IOB2 or BILOU tags. A sentence is a row."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import Any

import pyarrow as pa

from ..reading import Rejected, Row
from ..stream import TextFile
from ..tags import TAG, is_by_character, record_of
from .records import Records

_PHRASE_TAGS = {"B-NP", "I-NP", "B-VP", "I-VP"}
"""CoNLL-2003 has a column of phrases before that of entities."""


def read_conll(file: TextFile) -> Iterator[pa.Table]:
    reading = file.reading
    if reading.selection.adapt is None:
        raise reading.refuse("is in CoNLL format, which is for `task: ner`.")
    if not reading.start and file.head.strip():
        columns, records = _Columns(file), Records(reading, [])
        yield from reading.tables(_rows(file, columns, records))


def _rows(file: TextFile, columns: "_Columns", records: Records) -> Iterator[Row]:
    for sentence in _sentences(file):
        if isinstance(sentence, Rejected):
            yield sentence
            continue
        try:
            lines = sentence.decode().split("\n")
        except UnicodeDecodeError:
            yield file.reading.undecodable(sentence)
            continue
        record = columns.record(lines)
        if record is not None:
            yield record if isinstance(record, Rejected) else records.row(record)


def _sentences(file: TextFile) -> Iterator[bytes | Rejected]:
    pending, limit = b"", file.reading.options.max_row_bytes
    for block in file.blocks():
        if isinstance(block, Rejected):
            yield block
            continue
        *whole, pending = re.split(rb"\n(?:[ \t\r]*+\n)++", pending + block)
        yield from whole
        if len(pending) > limit:
            raise file.reading.refuse("has no empty lines between its sentences.")
    yield pending


class _Columns:
    """Which field is the token and which are tags, settled from the file's first lines."""

    def __init__(self, file: TextFile) -> None:
        sample = file.sample().decode(errors="replace")
        self._separator = file.reading.options.delimiter or ("\t" if "\t" in sample else None)
        lines = [line for line in sample.split("\n")[:3000] if line.strip()]
        lines = [line for line in lines if not line.startswith(("#", "-DOCSTART-"))]
        self._cuts = -1
        widths = Counter(len(row) for row in map(self._fields, lines) if row[-1] == "O")
        if widths and self._separator is None:  # What follows the last cut is a label with spaces.
            self._cuts = widths.most_common(1)[0][0] - 1
        rows = list(map(self._fields, lines))
        width = max(map(len, rows[:1] + rows[1:20][-1:]), default=0)
        columns = list(zip(*(row for row in rows if len(row) == width), strict=True))
        self._tags = [
            index
            for index, values in enumerate(columns)
            if index
            and sum(bool(TAG.fullmatch(value)) for value in values) > 0.6 * len(values)
            and _PHRASE_TAGS.isdisjoint(values)
        ]
        if not self._tags:
            raise file.reading.refuse("is not JSON, and has no column of tags such as O and B-PER.")
        self._token = int(self._tags[0] > 1 and all(value.isdigit() for value in columns[0]))
        self._by_character = is_by_character(columns[self._token])

    def _fields(self, line: str) -> list[str]:
        """A line that has a tag alone, behind white space, is that of a space."""
        fields = [field.strip(" \r") for field in line.split(self._separator, self._cuts)]
        return ["", *fields] if len(fields) == 1 and line[:1].isspace() else fields

    def _is_token(self, fields: list[str]) -> bool:
        return len(fields) > self._tags[-1] and all(TAG.fullmatch(fields[i]) for i in self._tags)

    def record(self, lines: list[str]) -> dict[str, Any] | Rejected | None:
        rows = []
        for number, line in enumerate(lines, start=1):
            if not line.strip() or line.startswith("-DOCSTART-"):
                continue
            if self._is_token(fields := self._fields(line)):
                rows.append(fields)
            elif not line.startswith("#"):
                return Rejected("\n".join(lines), f"has no valid tag in its line {number}")
        if not rows:
            return None
        tokens = [row[self._token] for row in rows]
        return record_of(
            tokens, ([row[at] for row in rows] for at in self._tags), self._by_character
        )
