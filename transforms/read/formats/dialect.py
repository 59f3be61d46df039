"""Splits delimited text into records, in a way that a stray quote cannot derail."""

import functools
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple


class Record(NamedTuple):
    fields: list[bytes]
    start: int
    end: int
    quoted: bool = False
    malformed: bool = False
    """Its quotes made no sense, so they were taken as text."""

    @property
    def is_blank(self) -> bool:
        return not any(field.strip() for field in self.fields)

    @property
    def filled(self) -> int:
        """The number of fields, less the empty ones at the end."""
        return next((n for n in range(len(self.fields), 0, -1) if self.fields[n - 1].strip()), 0)


@dataclass(frozen=True)
class Dialect:
    delimiter: str
    quote: str
    """As in `input.quote`."""

    @property
    def often_unquoted(self) -> bool:
        """Text rarely holds a tab or a pipe, so their writers often do not quote at all."""
        return self.delimiter not in ",;"

    def records(self, data: bytes, width: int = 0, more: bool = False) -> Iterator[Record]:
        """With `more` data to come, stops before a record whose quote is still open."""
        delimiter, quote = self.delimiter.encode(), self.quote[-1].encode()
        at = 0
        while at < len(data):
            end = data.find(b"\n", at) + 1 or len(data)
            line = data[at:end].rstrip(b"\r\n")
            record = Record(line.split(delimiter), at, end)
            if self.quote != "none" and quote in line:
                whole, unfinished, _ = self._patterns
                if (match := whole.match(data, at)) and not self._swallows_rows(match[0], width):
                    fields, quoted = self._fields(match[0].rstrip(b"\r\n"))
                    record = Record(fields, at, match.end(), quoted)
                elif more and unfinished.match(data, at):
                    return
                else:
                    record = record._replace(malformed=True)
            yield record
            at = record.end

    def _swallows_rows(self, record: bytes, width: int) -> bool:
        """One post opens a quote and a later one closes it: each line between is a whole row."""
        lines = [line for line in record.splitlines() if line.strip()]
        if not self.often_unquoted or width < 2 or len(lines) < 2:
            return False
        return all(line.count(self.delimiter.encode()) >= width - 1 for line in lines)

    def _fields(self, record: bytes) -> tuple[list[bytes], bool]:
        quote = self.quote[-1].encode()
        found = self._patterns[2].findall(record + self.delimiter.encode())
        if len(self.quote) == 1:
            fields = [q[1:-1].replace(quote * 2, quote) if q else bare for q, bare in found]
        else:
            fields = [re.sub(rb'\\(["\\])', rb"\1", q[1:-1]) if q else bare for q, bare in found]
        return fields, any(q for q, _ in found)

    @functools.cached_property
    def _patterns(self) -> tuple[re.Pattern[bytes], ...]:
        """A whole record, one whose last quote is open, and a field. None of them backtracks."""
        d, q = f"\\x{ord(self.delimiter):02x}", self.quote[-1]
        inside = rf"(?:[^{q}]++|{q}{q})*+" if len(self.quote) == 1 else r'(?:[^"\\]++|\\[\s\S])*+'
        pad = "" if self.delimiter == " " else " *+"
        field = rf"(?:{pad}{q}{inside}{q}{pad}|(?!{q})[^{d}\n]*+)"
        return tuple(
            re.compile(pattern.encode())
            for pattern in (
                rf"(?:{field}{d})*+{field}\r*(?:\n|\Z)",
                rf"(?:{field}{d})*+{pad}{q}{inside}\Z",
                rf"(?:{pad}({q}{inside}{q}){pad}|([^{d}]*+)){d}",
            )
        )

    def regular_block(self, width: int) -> str:
        """A Rust pattern for a block so regular that Arrow's reader and `records` must agree."""
        d, q = f"\\x{ord(self.delimiter):02x}", self.quote[-1]
        field = rf"[^{d}\r\n]*"
        if self.quote != "none":
            breaks = r"\n" if self.often_unquoted else ""
            bare = (
                rf"(?: *[^{d}{q} \r\n][^{d}\r\n]*| *)" if self.delimiter != " " else "[^ \r\n\"']*"
            )
            field = rf"(?:{q}(?:[^{q}{breaks}]|{q}{q})*{q}|{bare})"
        return rf"\A(?:(?:(?:{field}{d}){{{width - 1}}}{field})?\r?\n)*\z"
