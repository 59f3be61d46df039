"""A text a line, or a document a file."""

from collections.abc import Iterator

import pyarrow as pa
import pyarrow.compute as pc

from ..reading import Reading, Rejected, Row
from ..stream import TextFile, as_one_text


def read_lines(file: TextFile) -> Iterator[pa.Table]:
    """Only LF ends a line, so that a row's number is its line's in any editor."""
    reading = file.reading
    _require_plain_text(reading)
    for block in file.share_of_blocks():
        if isinstance(block, Rejected):
            yield from reading.tables([block])
            continue
        block = block.removesuffix(b"\n")
        if (text := as_one_text(block)) is not None:
            lines = pc.split_pattern(text, "\n").flatten()
            yield reading.table([pc.utf8_rtrim(lines, "\r") if b"\r" in block else lines])
        else:
            rows = (_decoded(reading, line.rstrip(b"\r")) for line in block.split(b"\n"))
            yield from reading.tables(rows)


def read_document(file: TextFile) -> Iterator[pa.Table]:
    reading = file.reading
    _require_plain_text(reading)
    if not reading.start:
        content = file.stream.read(reading.options.max_row_bytes + 1)
        fits = len(content) <= reading.options.max_row_bytes
        yield from reading.tables(
            [_decoded(reading, content) if fits else reading.too_large(content)]
        )


def _decoded(reading: Reading, content: bytes) -> Row:
    try:
        return (content.decode(),)
    except UnicodeDecodeError:
        return reading.undecodable(content)


def _require_plain_text(reading: Reading) -> None:
    if len(reading.selection.texts) > 1:
        raise reading.refuse(
            "has one text a line, and a pair needs two. Name the other side's file in "
            "input.target_paths, or this file's fields in input.columns."
        )
    reading.absent = set(reading.selection.others)
