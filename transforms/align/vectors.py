"""Reads word vectors into parked blocks. Nothing is ever unpickled."""

import re
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..engine.arrays import lengths_in, whole
from ..engine.checkpoint import Checkpoint
from ..engine.part import Part
from ..read.columns import Selection
from ..read.files import InputFile
from ..read.formats import refusing_damage
from ..read.options import InputOptions
from ..read.reading import BLOCK_BYTES, Reading, Rejected
from ..read.stream import open_text
from ..read.unpacking import open_unpacked

BLOCK_ROWS = 1 << 14
SHARE_BYTES = 32 << 20
SIDES = ("source", "target")
_MOST_PARTS_OF_A_RANGE = 1 << 20
MAX_DIMENSIONS = 1 << 13
_HEADER = re.compile(rb"(?:\xef\xbb\xbf)?\s*(\d{1,12})[ \t]+(\d{1,6})[ \t\r]*\n")
_FASTTEXT_MODEL = b"\xba\x16\x4f\x2f"

WordVectors = tuple[pa.Array, np.ndarray]
"""Words as bytes, and their vectors."""


class VectorFile(NamedTuple):
    file: InputFile
    dimensions: int
    promised_rows: int | None
    """From the header, if there is one."""
    is_binary: bool


class VectorRange(NamedTuple):
    """The bytes of one side's file that one worker reads."""

    number: int
    side: int
    vectors: VectorFile
    start: int
    end: int


def reading_of(file: InputFile, start: int = 0, end: int | None = None) -> Reading:
    options = InputOptions(paths=(file.path,))
    return Reading(file, options, Selection.of(options), start, file.size if end is None else end)


def inspect(file: InputFile) -> VectorFile:
    reading = reading_of(file)
    with refusing_damage(reading), open_unpacked(file) as stream:
        head = stream.read(1 << 18)
    if head.startswith((b"\x80", b"PK", b"\x93NUMPY", _FASTTEXT_MODEL)):
        raise reading.refuse(
            "is a pickle, an archive or a whole model, which is never loaded. Export its vectors "
            "as text, as gensim's save_word2vec_format does."
        )
    header = _HEADER.match(head)
    body = head[header.end() if header else 0 :].lstrip()
    fields = body.partition(b"\n")[0].split()
    dimensions = int(header[2]) if header else len(fields) - 1
    is_text = all(re.fullmatch(rb"[-+.,\w]+", field) for field in fields[1:]) and len(fields) > 1
    if header and len(fields) != dimensions + 1:
        is_text &= not re.search(rb"[\x00-\x08\x0e-\x1f]", body[: 100 + 4 * dimensions])
    if not 0 < dimensions <= MAX_DIMENSIONS or not (header or is_text) or not body:
        raise reading.refuse(f"does not start with a word and up to {MAX_DIMENSIONS} numbers.")
    return VectorFile(file, dimensions, int(header[1]) if header else None, not is_text)


def plan_ranges(sides: list[VectorFile]) -> Iterator[VectorRange]:
    for side, vectors in enumerate(sides):
        size, can_cut = vectors.file.size, not (vectors.is_binary or vectors.file.is_packed)
        count = size // SHARE_BYTES + 1 if can_cut else 1
        for n in range(count):
            yield VectorRange(
                2 * n + side, side, vectors, size * n // count, size * (n + 1) // count
            )


def read_vectors(numbered: tuple[int, VectorRange], checkpoint: Checkpoint) -> list[Part]:
    """A part's `split` is its side, and its `index` gives its order within that side."""
    _, share = numbered
    reading, pieces = reading_of(share.vectors.file, share.start, share.end), list[Part]()
    read = _read_binary if share.vectors.is_binary else _read_text
    pending: list[pa.Table] = []

    def park() -> None:
        index = share.number * _MOST_PARTS_OF_A_RANGE + len(pieces)
        table = pa.concat_tables(pending).combine_chunks()
        pieces.append(checkpoint.save_rows(table, index, SIDES[share.side]))
        pending.clear()

    for words, vectors in read(reading, share.vectors):
        if len(bad := np.flatnonzero(~np.isfinite(vectors).all(axis=1))):
            raise reading.refuse(f"has NaN or infinity in the vector of {_shown(words, bad[0])}.")
        pending.append(as_table(words, vectors))
        if sum(map(len, pending)) >= BLOCK_ROWS:
            park()
    if pending:
        park()
    return pieces


def as_table(words: pa.Array, vectors: np.ndarray) -> pa.Table:
    flat = pa.array(vectors.astype(np.float32).ravel())
    return pa.table(
        {"word": words, "vector": pa.FixedSizeListArray.from_arrays(flat, vectors.shape[1])}
    )


def matrix_of(table: pa.Table) -> np.ndarray:
    column = whole(table["vector"])
    return column.flatten().to_numpy().reshape(-1, column.type.list_size)


def _shown(words: pa.Array, row: int) -> str:
    return '"' + words[row].as_py().decode(errors="replace")[:60] + '"'


def _read_text(reading: Reading, vectors: VectorFile) -> Iterator[WordVectors]:
    has_header = vectors.promised_rows is not None and not reading.start
    with refusing_damage(reading), open_text(reading) as file:
        for block in file.share_of_blocks():
            if isinstance(block, Rejected):
                raise reading.refuse("has a line of over 16 MB.")
            lines = [
                line for line in map(bytes.strip, block.replace(b"\t", b" ").split(b"\n")) if line
            ]
            if lines := lines[has_header:]:
                yield _parse(reading, lines, vectors.dimensions)
            has_header = False


def _parse(reading: Reading, lines: list[bytes], dimensions: int) -> WordVectors:
    binary = pa.large_binary()
    fields = pc.split_pattern(pa.array(lines, binary), " ", max_splits=dimensions, reverse=True)
    words = pc.list_element(fields, 0)
    # GloVe has a few words with spaces in them; a word that ends in a number is one number too many.
    ragged = (lengths_in(fields) <= dimensions) | pc.match_substring_regex(
        words, r" [-+]?[0-9]*\.?[0-9]+(e[-+]?[0-9]+)?$"
    ).to_numpy(False)
    if ragged.any():
        word, *numbers = lines[np.argmax(ragged)].decode(errors="replace").split()
        raise reading.refuse(
            f'has {len(numbers)} numbers for "{word[:60]}", and should have {dimensions}.'
        )
    try:
        numbers = pc.list_slice(fields, 1).flatten().view(pa.large_string()).cast(pa.float32())
    except pa.ArrowInvalid as error:
        raise reading.refuse(f"has a vector with something that is no number. {error}") from None
    return words, numbers.to_numpy().reshape(-1, dimensions)


def _read_binary(reading: Reading, vectors: VectorFile) -> Iterator[WordVectors]:
    record = re.compile(rb"(?s)\n?([^ ]{0,2000}+) (.{%d})" % (4 * vectors.dimensions))
    with refusing_damage(reading), open_unpacked(reading.file) as stream:
        stream.readline()
        data = b""
        while block := stream.read(BLOCK_BYTES):
            data, at, found = data + block, 0, []
            while match := record.match(data, at):
                found.append(match.groups())
                at = match.end()
            if not found:
                break
            words, numbers = zip(*found, strict=True)
            matrix = np.frombuffer(b"".join(numbers), "<f4").reshape(len(words), -1)
            yield pa.array(words, pa.large_binary()), matrix
            data = data[at:]
    if data.strip():
        raise reading.refuse(
            "ends in the middle of a vector, or is not in word2vec's binary format."
        )
