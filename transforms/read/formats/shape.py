"""Works out a table's separator, quoting and header from its first lines."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice

from .. import columns
from ..reading import Reading
from .dialect import Dialect, Record

DELIMITERS = ",\t;|"
TITLE_ROWS = 30
"""How far down a header may be."""
_ROWS_COMPARED = 300


@dataclass(frozen=True)
class Shape:
    dialect: Dialect
    names: list[str]
    first_row: int
    """The offset at which the data begins."""

    def is_padded(self, sample: bytes) -> bool:
        """Whether the separator comes with a space, as in `a, b`, which is no part of a field."""
        records = islice(self.dialect.records(sample[self.first_row :]), _ROWS_COMPARED)
        rows = [record.fields for record in records if len(record.fields) == len(self.names)]
        filled = ([f for f in column if f] for column in list(zip(*rows, strict=True))[1:])
        return any(
            sum(field.startswith(b" ") for field in fields) > 0.9 * len(fields) for fields in filled
        )


def is_header(cells: Sequence[str], reading: Reading) -> int:
    """2 if these cells name every text column, 1 if they hold a candidate for the text."""
    selection = reading.selection
    if all(columns.find_any(selection.names_for(name), cells) for name in selection.texts):
        return 2
    return int(selection.guesses_text and bool(columns.candidates(cells)))


def header_row(rows: Sequence[Sequence[str]], reading: Reading) -> int | None:
    """A title can spell a column's name too, but it fills fewer cells than the header does."""
    found = [
        (sum(map(bool, cells)) > 1, rank, -index)
        for index, cells in enumerate(rows[:TITLE_ROWS])
        if (rank := is_header(cells, reading))
    ]
    if not found:
        return None
    _, _, negative_index = found[0] if found[0][0] else max(found)
    return -negative_index


def find_shape(sample: bytes, reading: Reading, usual: str) -> Shape | None:
    """None where no header is found and the user gave no column names."""
    options = reading.options
    delimiters = options.delimiter or usual + DELIMITERS.replace(usual, "")
    shapes = [s for d in delimiters if (s := _shape_with(Dialect(d, '"'), sample, reading))]
    if not shapes:
        return None
    shape = shapes[0]
    if len(shapes) > 1:
        shape = max(shapes, key=lambda s: (len(s.names) > 1, _share_that_fits(s, sample)))
    quote = options.quote or _find_quote(
        shape, sample[shape.first_row :], sample[: shape.first_row]
    )
    return Shape(Dialect(shape.dialect.delimiter, quote), shape.names, shape.first_row)


def first_rows(sample: bytes, usual: str, delimiter: str | None) -> list[list[str]]:
    """For a message: the likeliest header and some rows, by the separator that fits best."""

    def split_at(delimiter: str) -> list[list[str]]:
        records = list(islice(Dialect(delimiter, '"').records(sample), TITLE_ROWS))
        width = usual_width(records)
        return [_cells(record)[:width] for record in records if record.filled == width] or [[]]

    tables = map(split_at, delimiter or usual + DELIMITERS.replace(usual, ""))
    return max(tables, key=lambda rows: (len(rows[0]) > 1, len(rows), len(rows[0])))


def table_delimiter(sample: bytes) -> str | None:
    """The separator that nearly every line has equally often, if there is one."""
    lines = [line for line in map(bytes.strip, sample.splitlines()[:_ROWS_COMPARED]) if line]
    for delimiter in "\t|;,":
        counts = Counter(line.count(delimiter.encode()) for line in lines)
        count, rows = counts.most_common(1)[0] if counts else (0, 0)
        if delimiter in "\t|":
            is_table = count > 0 and rows >= max(2, 0.75 * len(lines))
        else:
            # Prose has these too, but with a space behind them.
            tight = sum(_has_tight(line, delimiter.encode()) for line in lines)
            is_table = tight >= max(3, 0.9 * len(lines))
        if is_table:
            return delimiter
    return None


def usual_width(records: Sequence[Record]) -> int:
    widths = Counter(record.filled for record in records if not record.is_blank)
    return max(widths, key=lambda width: (widths[width], width), default=0)


def _has_tight(line: bytes, delimiter: bytes) -> bool:
    return line.count(delimiter) > line.count(delimiter + b" ") + line.endswith(delimiter)


def _cells(record: Record) -> list[str]:
    return [field.decode(errors="replace").strip() for field in record.fields]


def _shape_with(dialect: Dialect, sample: bytes, reading: Reading) -> Shape | None:
    records = list(islice((r for r in dialect.records(sample) if not r.is_blank), TITLE_ROWS))
    rows = [[cell.strip("'") for cell in _cells(record)] for record in records]
    if names := list(reading.options.columns):
        folded = list(map(columns.fold, names))
        repeats = (
            r for r, row in zip(records, rows, strict=True) if [*map(columns.fold, row)] == folded
        )
        return Shape(dialect, names, next((record.end for record in repeats), 0))
    index = header_row(rows, reading)
    if index is None:
        return None
    # What stands above a header is a title. Rows as full as the header are data.
    filled = records[index].filled
    if sum(record.filled >= filled for record in records[:index]) > (2 if filled < 3 else 0):
        return None
    return Shape(dialect, rows[index], records[index].end)


def _share_that_fits(shape: Shape, sample: bytes) -> float:
    records = list(islice(shape.dialect.records(sample[shape.first_row :]), _ROWS_COMPARED))
    # Trailing tabs give a line of another kind the right number of fields, but only one is filled.
    fitting = (len(r.fields) == len(shape.names) and r.filled > 1 for r in records)
    return sum(fitting) / (len(records) or 1)


def _find_quote(shape: Shape, rows: bytes, header: bytes) -> str:
    delimiter, width = shape.dialect.delimiter, len(shape.names)
    starts = rows.replace(b"\n", delimiter.encode())
    possible = ['"']
    if b'\\"' in rows:
        possible.append('\\"')
    if f"{delimiter}'".encode() in starts or rows.startswith(b"'"):
        possible.append("'")
    if shape.dialect.often_unquoted and b'"' in rows:
        possible.append("none")
    if len(possible) == 1:
        return '"'
    parsed = {quote: list(Dialect(delimiter, quote).records(rows, width)) for quote in possible}

    def fitting_bytes(quote: str) -> int:
        fitting = (r for r in parsed[quote] if len(r.fields) == width and not r.malformed)
        return sum(record.end - record.start for record in fitting)

    if "none" in parsed and not _quotes_on_purpose(parsed['"'], header):
        possible = ["none", *possible[1:-1]]
    elif "none" in parsed:
        possible.remove("none")
    if header.lstrip().startswith(b"'") and "'" in possible:
        return "'"
    return max(possible, key=fitting_bytes)


def _quotes_on_purpose(records: list[Record], header: bytes) -> bool:
    """A writer that quotes, quotes every text with a quote in it; people's own come at random."""
    quoted = [record for record in records if record.quoted]
    if b'"' in header or len(quoted) > max(2, 0.9 * len(records)):
        return True
    bare = sum(not r.quoted and any(b'"' in field for field in r.fields) for r in records)
    # Excel also quotes a comma, in any kind of file.
    bare_commas = any(b"," in field for r in records if not r.quoted for field in r.fields)
    marks = b'"\t|\n\r' + (b"" if bare_commas else b",")
    needed = sum(any(mark in field for field in r.fields for mark in marks) for r in quoted)
    return needed > bare
