"""Opens an input file, whatever it is compressed with or packed in."""

import contextlib
import io
import lzma
import sys
import zipfile
import zlib
from collections.abc import Iterator
from typing import IO, Any, cast

import pyarrow as pa
from isal import igzip, isal_zlib

from ..engine import storage
from .archives import check_unpacked_size
from .files import InputFile

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

DAMAGE: tuple[Any, ...] = (
    EOFError,
    lzma.LZMAError,
    zipfile.BadZipFile,
    zlib.error,
    isal_zlib.error,
    zstd.ZstdError,
)
_ZSTD_WINDOW = {zstd.DecompressionParameter.window_log_max: 31}
"""2 GB, which Reddit's dumps need. Arrow's reader stops at 128 MB."""
_PIECE_BYTES = 1 << 20


@contextlib.contextmanager
def open_archive(file: InputFile) -> Iterator[zipfile.ZipFile | None]:
    """The zip file that holds this one, if any does."""
    if file.member is None:
        yield None
        return
    with storage.open_file(file.entry) as raw, zipfile.ZipFile(raw) as archive:
        yield archive


@contextlib.contextmanager
def open_unpacked(file: InputFile, archive: zipfile.ZipFile | None = None) -> Iterator[IO[bytes]]:
    with contextlib.ExitStack() as stack:
        archive = archive or stack.enter_context(open_archive(file))
        if archive and file.member is not None:
            stream = stack.enter_context(archive.open(archive.infolist()[file.member]))
        else:
            stream = stack.enter_context(storage.open_file(file.entry))
        if file.compression == "xz":
            stream = as_file(_xz_pieces(stream))
        elif file.compression == "zstd":
            stream = cast(IO[bytes], zstd.ZstdFile(stream, options=cast(Any, _ZSTD_WINDOW)))
        elif file.compression == "gzip":  # Twice as fast as zlib.
            stream = cast(IO[bytes], igzip.open(stream))
        elif file.compression:
            stream = io.BufferedReader(pa.CompressedInputStream(stream, file.compression), 1 << 16)
        # The size of a zip file's member is known beforehand, unless it is compressed once more.
        is_limited = file.compression == "xz" or (archive and file.compression)
        yield as_file(_within_the_limit(stream, file)) if is_limited else stream


def _xz_pieces(packed: IO[bytes]) -> Iterator[bytes]:
    """`lzma.open` ends without an error at a later stream that is damaged, or follows padding."""
    data = packed.read(_PIECE_BYTES)
    while data:
        decoder = lzma.LZMADecompressor(lzma.FORMAT_XZ)
        while not decoder.eof:
            if decoder.needs_input and not (data := data or packed.read(_PIECE_BYTES)):
                raise EOFError("it ends in the middle of its data")
            yield decoder.decompress(data, _PIECE_BYTES)
            data = b""
        data = decoder.unused_data.lstrip(b"\0")
        while not data and (more := packed.read(_PIECE_BYTES)):
            data = more.lstrip(b"\0")


def _within_the_limit(stream: IO[bytes], file: InputFile) -> Iterator[bytes]:
    size = 0
    for piece in pieces_of(stream):
        size += len(piece)
        check_unpacked_size(file.name, size, file.entry.size)
        yield piece


def pieces_of(stream: IO[bytes]) -> Iterator[bytes]:
    while piece := stream.read(_PIECE_BYTES):
        yield piece


def as_file(pieces: Iterator[bytes]) -> IO[bytes]:
    return io.BufferedReader(_Pieces(pieces))


class _Pieces(io.RawIOBase):
    def __init__(self, pieces: Iterator[bytes]) -> None:
        self._pieces = pieces
        self._rest, self._position = memoryview(b""), 0

    def readable(self) -> bool:
        return True

    def tell(self) -> int:
        return self._position

    def readinto(self, target: Any) -> int:
        self._rest = self._rest or memoryview(next(filter(None, self._pieces), b""))
        size = min(len(target), len(self._rest))
        target[:size], self._rest = self._rest[:size], self._rest[size:]
        self._position += size
        return size
