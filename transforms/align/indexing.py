"""The one step that sees all words: it finds the usable vectors and the dictionaries' rows."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from ..engine import tables
from ..engine.checkpoint import Checkpoint
from ..engine.errors import InputError
from ..engine.findings import Findings
from ..engine.part import Part
from ..read.files import InputFile
from ..write.formats import parquet_sink
from .figures import Coverage
from .mapping import unit_length
from .vectors import SIDES, VectorFile, matrix_of
from .word_lists import WordIndex, read_pairs, read_words

Dropped = list[tuple[str, int, str, str]]


class Inputs(NamedTuple):
    sides: list[VectorFile]
    lists: dict[str, InputFile]
    """`dictionary`, and `test` and `words` where they are given."""


@dataclass(frozen=True)
class VectorBlock:
    index: int
    side: int
    part: Part
    unusable: tuple[int, ...]
    start: int
    end: int
    """Its usable rows' numbers among those of its side."""

    def load(self) -> pa.Table:
        table = tables.load(self.part.path)
        if self.unusable:
            table = table.take(np.delete(np.arange(len(table)), self.unusable))
        return table.set_column(0, "word", table["word"].cast(pa.string()))


class Index(NamedTuple):
    blocks: list[VectorBlock]
    means: list[np.ndarray]
    """Of each side's vectors at unit length."""
    pairs: dict[str, np.ndarray]
    """For each dictionary, its (source row, target row) pairs."""
    wanted: np.ndarray | None
    """The source rows that the lexicon is to have, if not all."""
    findings: Findings

    def side(self, side: int) -> list[VectorBlock]:
        return [block for block in self.blocks if block.side == side]


def index_words(parts: list[Part], inputs: Inputs, checkpoint: Checkpoint) -> Index:
    findings, dropped, blocks = Findings(), Dropped(), list[VectorBlock]()
    means, indices = [], []
    for side, vectors in enumerate(inputs.sides):
        own = sorted(
            (part for part in parts if part.split == SIDES[side]), key=lambda part: part.index
        )
        rows, mean = _index_side(own, vectors, blocks, dropped, findings)
        means.append(mean)
        indices.append(WordIndex(rows))
    lists = dict(inputs.lists)
    wanted = None
    if file := lists.pop("words", None):
        found = [(word, indices[0].get(word)) for word in read_words(file)]
        dropped += [
            (file.name, n, "no_vector", w) for n, (w, row) in enumerate(found) if row is None
        ]
        findings.counts["read"] += len(found)
        wanted = np.unique(np.array([row for _, row in found if row is not None], int))
    pairs = {name: _match(name, file, indices, dropped, findings) for name, file in lists.items()}
    if "test" in pairs and (
        seen := len(np.intersect1d(pairs["test"][:, 0], pairs["dictionary"][:, 0]))
    ):
        findings.notices.add(f"{seen:,} test words are also in the dictionary.")
    findings.counts["dropped"].update(reason for _, _, reason, _ in dropped)
    if dropped:
        with parquet_sink(checkpoint, "dropped-00000-of-00001", findings, "dropped") as write:
            names = ["source_file", "source_row", "reason", "text"]
            write(pa.table(list(zip(*dropped, strict=True)), names))
    return Index(blocks, means, pairs, wanted, findings)


def _index_side(
    parts: list[Part],
    vectors: VectorFile,
    blocks: list[VectorBlock],
    dropped: Dropped,
    findings: Findings,
) -> tuple[dict[str, int], np.ndarray]:
    rows: dict[str, int] = {}
    total, read, name = np.zeros(vectors.dimensions), 0, vectors.file.name
    for part in parts:
        table, start, unusable = tables.load(part.path), len(rows), []
        matrix = matrix_of(table)
        for at, (raw, is_set) in enumerate(
            zip(table["word"].to_pylist(), np.count_nonzero(matrix, axis=1).tolist(), strict=True)
        ):
            word = raw.decode(errors="backslashreplace")
            if reason := _fault(word, raw, is_set, rows):
                unusable.append(at)
                dropped.append((name, read + at, reason, word))
            else:
                rows[word] = len(rows)
        total += unit_length(np.delete(matrix, unusable, axis=0)).sum(axis=0, dtype=np.float64)
        read += len(table)
        if len(rows) > start:
            blocks.append(
                VectorBlock(
                    len(blocks),
                    SIDES.index(str(part.split)),
                    part,
                    tuple(unusable),
                    start,
                    len(rows),
                )
            )
    if vectors.promised_rows not in (None, read):
        raise InputError(
            f"{name} has {read:,} vectors, and its first line promises {vectors.promised_rows:,}. "
            "If you cut it short on purpose, remove that line."
        )
    findings.counts["read"] += int(read)
    return rows, total / max(len(rows), 1)


def _fault(word: str, raw: bytes, is_set: int, earlier: dict[str, int]) -> str | None:
    if word.encode() != raw:
        return "unreadable"
    if not word or " " in word or "\n" in word:
        return "not_one_word"
    return "duplicate" if word in earlier else None if is_set else "zero_vector"


def _match(
    name: str, file: InputFile, indices: list[WordIndex], dropped: Dropped, findings: Findings
) -> np.ndarray:
    lines, found = read_pairs(file), []
    for number, pair in enumerate(lines):
        rows = [index.get(word) for index, word in zip(indices, pair, strict=False)]
        if len(pair) == 2 and None not in rows:
            found.append(rows)
        else:
            dropped.append(
                (file.name, number, "no_vector" if len(pair) == 2 else "unreadable", " ".join(pair))
            )
    if not found:
        raise InputError(
            f"None of the {len(lines):,} pairs in {file.name} has a vector on both sides. Its first "
            "word must be in the source's language and its second in the target's."
        )
    findings.counts["read"] += len(lines)
    findings.add(Coverage(pairs=len(lines), covered=len(found)), name)
    return np.unique(np.array(found), axis=0)
