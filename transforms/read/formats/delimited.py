"""CSV, TSV and their like."""

from collections.abc import Iterator
from functools import partial
from itertools import islice

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from ...engine.arrays import series
from ...engine.errors import InputError
from ..advice import if_it_has_no_header
from ..ahead import parse_ahead
from ..reading import Reading, Rejected, Row
from ..stream import TextFile, as_one_text
from .dialect import Record
from .shape import Shape, find_shape, first_rows

_MAX_FAST_WIDTH = 200


def read_delimited(file: TextFile, usual: str) -> Iterator[pa.Table]:
    reading, sample = file.reading, file.sample()
    if reading.start or (file.is_short and not sample.strip()):
        return
    shape = find_shape(sample, reading, usual)
    if shape is None:
        raise no_header(reading, first_rows(sample, usual, reading.options.delimiter))
    table = _Table(reading, shape, sample)
    if reading.options.columns:
        table.check_names(sample[shape.first_row :])
    blocks, pending = table.cut_anew(file.blocks(), shape.first_row), b""
    for block, regular in parse_ahead(table.read_if_regular, blocks, reading.file.size):
        if isinstance(block, Rejected):
            yield from reading.tables([*map(table.row, table.records(pending)), block])
            pending = b""
        elif regular is not None and not pending:  # Or else the block starts within a record.
            yield regular
        else:
            tables, pending = table.read(pending + block)
            yield from tables
    yield from reading.tables(map(table.row, table.records(pending)))


def no_header(reading: Reading, rows: list[list[str]]) -> InputError:
    """Raises another error if the first row, taken for a header, names no text."""
    hint = if_it_has_no_header(reading.selection, rows)
    reading.resolve(rows[0], partial(_named, rows[0], rows[1:]), hint)
    return reading.refuse(f"has no header that can be told from its rows.{hint}")


def _named(names: list[str], rows: list[list[str]]) -> list[dict[str, str]]:
    return [dict(zip(names, row, strict=False)) for row in rows]


class _Table:
    def __init__(self, reading: Reading, shape: Shape, sample: bytes) -> None:
        self.reading, self.dialect = reading, shape.dialect
        self.width = len(shape.names)
        self.is_padded = shape.is_padded(sample)
        found = reading.resolve(shape.names, list)
        for name in found:
            if shape.names.count(name) > 1:
                raise reading.refuse(f'has two columns named "{name}". Rename one of them.')
        self.picks = [shape.names.index(name) for name in found]
        self.named = max(index for index, name in enumerate(shape.names) if name) + 1
        # With no quoting, a separator in the last field can only be part of that field's text.
        is_bare = self.dialect.delimiter == "|" or (
            self.dialect.often_unquoted and bool(reading.options.columns)
        )
        self.last_takes_rest = self.picks == [0] == [self.width - 1] or (
            is_bare and len(reading.selection.texts) == 1 and self.picks[0] == self.width - 1
        )

    def check_names(self, sample: bytes) -> None:
        rows = [row for _, row in islice(self.records(sample), 300)]
        fitting = sum(row.filled <= self.width <= len(row.fields) for row in rows)
        if fitting < len(rows) / 2 and self.width > 1:
            raise self.reading.refuse(
                f"has rows of {rows[len(rows) // 2].filled} fields when split at "
                f"{self.dialect.delimiter!r}, but input.columns names {self.width}. "
                "Correct input.columns, or set input.delimiter."
            )

    def cut_anew(self, blocks: Iterator[bytes | Rejected], skip: int) -> Iterator[bytes | Rejected]:
        """Where records seem to end, and without the first `skip` bytes."""
        rest = b""
        for block in blocks:
            if isinstance(block, Rejected):
                yield from (rest, block)
                rest = b""
                continue
            data, skip = rest + block[skip:], 0
            end = self._last_record_end(data) or len(data)
            yield data[:end]
            rest = data[end:]
        yield rest

    def read_if_regular(self, block: bytes | Rejected) -> tuple[bytes | Rejected, pa.Table | None]:
        return block, self._read_regular(block) if isinstance(block, bytes) else None

    def read(self, data: bytes) -> tuple[list[pa.Table], bytes]:
        """The data's whole records, and what is left over for the next block."""
        end = self._last_record_end(data)
        if end and (table := self._read_regular(data[:end])) is not None:
            return [table], data[end:]
        more = len(data) <= self.reading.options.max_row_bytes + (2 << 20)
        records = list(self.dialect.records(data, self.width, more))
        rows = (self.row((data, record)) for record in records if self._is_row(record))
        return list(self.reading.tables(rows)), data[records[-1].end if records else 0 :]

    def records(self, data: bytes) -> Iterator[tuple[bytes, Record]]:
        return ((data, r) for r in self.dialect.records(data, self.width) if self._is_row(r))

    def _is_row(self, record: Record) -> bool:
        return not record.is_blank or (self.width == 1 and record.quoted)

    def row(self, found: tuple[bytes, Record]) -> Row:
        data, record = found
        fields, content = record.fields, data[record.start : record.end].rstrip(b"\r\n")
        if len(fields) > self.width and record.filled > self.width and self.last_takes_rest:
            rest = self.dialect.delimiter.encode().join(fields[self.width - 1 :])
            fields = [*fields[: self.width - 1], rest]
        elif len(fields) < self.named or (len(fields) > self.width and record.filled > self.width):
            return Rejected(content, f"has {len(fields)} fields where {self.width} are expected")
        try:
            content.decode()
        except UnicodeDecodeError:
            return self.reading.undecodable(content)
        values = [fields[index].decode() for index in self.picks]
        return [value.strip(" ") for value in values] if self.is_padded else values

    def _last_record_end(self, data: bytes) -> int:
        """A guess from the number of quotes, which `_read_regular` then proves or rejects."""
        end = data.rfind(b"\n") + 1
        quote = self.dialect.quote.encode()
        is_open = len(quote) == 1 and data.count(quote, 0, end) % 2
        start = end
        for _ in range(100):
            if not is_open or not start:
                break
            previous = data.rfind(b"\n", 0, start - 1) + 1
            is_open ^= data.count(quote, previous, start) % 2
            start = previous
        return end if is_open else start

    def _read_regular(self, block: bytes) -> pa.Table | None:
        quote = self.dialect.quote
        text = as_one_text(block) if quote != '\\"' and 1 < self.width <= _MAX_FAST_WIDTH else None
        if text is None or not block.strip():
            return None
        if not series(text).str.contains(self.dialect.regular_block(self.width)).item():
            return None
        names = list(map(str, range(self.width)))
        table = pyarrow.csv.read_csv(
            pa.py_buffer(block),
            pyarrow.csv.ReadOptions(use_threads=False, block_size=len(block), column_names=names),
            pyarrow.csv.ParseOptions(
                delimiter=self.dialect.delimiter,
                quote_char=quote != "none" and quote,
                newlines_in_values=True,
            ),
            pyarrow.csv.ConvertOptions(
                check_utf8=False,
                column_types=dict.fromkeys(names, pa.string()),
                include_columns=[names[index] for index in sorted(set(self.picks))],
            ),
        )
        values = [table[names[index]] for index in self.picks]
        if self.is_padded:
            values = [pc.ascii_trim(column, " ") for column in values]
        has_blank_text = pc.any(pc.equal(pc.ascii_ltrim_whitespace(values[0]), "")).as_py()
        if has_blank_text and series(text).str.contains(self._blank_row).item():
            return None
        return self.reading.table(values)

    @property
    def _blank_row(self) -> str:
        delimiter = f"\\x{ord(self.dialect.delimiter):02x}"
        return rf"""(?m)^[\s"']*{delimiter}[\s"'{delimiter}]*$"""
