"""CoNLL: a token a line, with IOB1, IOB2 or BILOU tags. A sentence is a row."""

import re
from collections.abc import Iterator
from itertools import accumulate
from typing import Any

import pyarrow as pa

from ..reading import Rejected, Row
from ..stream import TextFile
from .records import Records

_TAG = re.compile(r"O|[BILUES]-\S+")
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
        rows = [self._fields(line) for line in sample.split("\n")[:3000] if line.strip()]
        rows = [row for row in rows if not row[0].startswith(("#", "-DOCSTART-"))]
        width = max(map(len, rows[:1] + rows[1:20][-1:]), default=0)
        columns = list(zip(*(row for row in rows if len(row) == width), strict=True))
        self._tags = [
            index
            for index, values in enumerate(columns)
            if index
            and sum(bool(_TAG.fullmatch(value)) for value in values) > 0.6 * len(values)
            and _PHRASE_TAGS.isdisjoint(values)
        ]
        if not self._tags:
            raise file.reading.refuse("is not JSON, and has no column of tags such as O and B-PER.")
        self._token = int(self._tags[0] > 1 and all(value.isdigit() for value in columns[0]))

    def _fields(self, line: str) -> list[str]:
        return [field.strip(" \r") for field in line.split(self._separator)]

    def _is_token(self, fields: list[str]) -> bool:
        return len(fields) > self._tags[-1] and all(_TAG.fullmatch(fields[i]) for i in self._tags)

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
        starts = list(accumulate((len(token) + 1 for token in tokens), initial=0))
        entities = [
            [starts[first], starts[end] - 1, label]
            for column in self._tags
            for first, end, label in spans_of([row[column] for row in rows])
        ]
        return {"text": " ".join(tokens), "entities": entities, "offsets": "characters"}


def spans_of(tags: list[str]) -> Iterator[tuple[int, int, str]]:
    """["I-PER", "B-PER", "L-PER", "O"] -> (0, 1, "PER"), (1, 3, "PER")"""
    first, label = 0, ""
    for index, tag in enumerate([*tags, "O"]):
        if label and (tag[0] in "OBUS" or tag[2:] != label or tags[index - 1][0] in "LUES"):
            yield first, index, label
            label = ""
        if not label and tag != "O":
            first, label = index, tag[2:]
