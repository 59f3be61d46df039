"""A text file as UTF-8 bytes, in blocks of whole lines."""

import codecs
import contextlib
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain
from typing import IO

import pyarrow as pa

from .reading import BLOCK_BYTES, Reading, Rejected
from .unpacking import as_file, open_unpacked, pieces_of

HEAD_BYTES = 1 << 18


@dataclass
class TextFile:
    reading: Reading
    head: bytes
    """The first bytes, from which a reader works out the file's shape."""
    stream: IO[bytes]
    """Starts at the head."""
    raw: IO[bytes] | None
    """The file itself, where its bytes are the stream's and so can be cut anywhere."""

    @property
    def is_short(self) -> bool:
        return len(self.head) < HEAD_BYTES - len(codecs.BOM_UTF8)

    def sample(self) -> bytes:
        """The head's whole lines."""
        return self.head if self.is_short else self.head[: self.head.rfind(b"\n") + 1] or self.head

    def blocks(self) -> Iterator[bytes | Rejected]:
        """For a format that only one reader can cut: that of the first share reads it all."""
        return iter(()) if self.reading.start else self._blocks(self.stream, None)

    def share_of_blocks(self) -> Iterator[bytes | Rejected]:
        """The lines that start in this reader's share."""
        start, end = self.reading.start, self.reading.end
        if self.raw is None or end - start >= self.reading.file.size:
            yield from self.blocks()
            return
        self.raw.seek(max(start - 1, 0))
        if start:
            self.raw.readline(end - start + 1)
        elif self.raw.read(3) != codecs.BOM_UTF8:
            self.raw.seek(0)
        yield from self._blocks(self.raw, end - self.raw.tell())

    def _blocks(self, stream: IO[bytes], budget: int | None) -> Iterator[bytes | Rejected]:
        limit = self.reading.options.max_row_bytes
        while budget is None or budget > 0:
            block = stream.read(min(BLOCK_BYTES, budget or BLOCK_BYTES))
            if not block:
                return
            rest = b"" if block.endswith(b"\n") else stream.readline(limit + 1)
            used = len(block) + len(rest)
            if len(rest) <= limit:
                yield block + rest
            else:
                lines, newline, start = block.rpartition(b"\n")
                yield from [lines + newline] if newline else []
                yield self.reading.too_large(start + rest)
                while rest and not rest.endswith(b"\n"):
                    rest = stream.readline(BLOCK_BYTES)
                    used += len(rest)
            budget = budget and budget - used


@contextlib.contextmanager
def open_text(reading: Reading, is_in_lines: bool = True) -> Iterator[TextFile]:
    encoding = reading.options.encoding
    with open_unpacked(reading.file, reading.archive) as raw:
        stream = raw if encoding == "utf-8" else as_file(_transcode(raw, encoding))
        head = stream.read(HEAD_BYTES).removeprefix(codecs.BOM_UTF8)
        if head.count(0) > len(head) // 8 or head.startswith((b"\xff\xfe", b"\xfe\xff")):
            other = "utf-32" if encoding.startswith("utf-16") else "utf-16"
            raise reading.refuse(
                f"is not {encoding} text. If it is no text file, check its name's ending or set "
                f"input.format.\nIf it is {other.upper()}, --set input.encoding={other}"
            )
        pieces: Iterator[bytes] = chain([head], pieces_of(stream))
        ends_lines_in_cr = is_in_lines and _ends_lines_in_cr(head)
        if ends_lines_in_cr:
            head = head.replace(b"\r", b"\n")
            pieces = (piece.replace(b"\r", b"\n") for piece in pieces)
        is_plain = stream is raw and not reading.file.is_packed and not ends_lines_in_cr
        yield TextFile(reading, head, as_file(pieces), raw if is_plain else None)


def _ends_lines_in_cr(head: bytes) -> bool:
    """As Excel for Mac saves. In any other file, a lone CR is part of a text."""
    first_line = head.partition(b"\n")[0].rstrip(b"\r")
    has_one = b"\r" in first_line or b"\n" not in head
    return has_one and b"\r\n" not in head and head.count(b"\r") > head.count(b"\n")


def _transcode(raw: IO[bytes], encoding: str) -> Iterator[bytes]:
    """A byte that the encoding lacks stays invalid, and so costs only its own row."""
    texts = codecs.iterdecode(pieces_of(raw), encoding, errors="surrogateescape")
    return (text.encode(errors="surrogatepass") for text in texts)


def as_one_text(block: bytes) -> pa.Array | None:
    """An array of one text, or None where the block is not valid UTF-8."""
    try:
        return pa.array([block], pa.large_binary()).cast(pa.large_string())
    except pa.ArrowInvalid:
        return None
