"""Reads dictionaries of word pairs, and lists of words."""

import csv
import re
import unicodedata

from ..read.columns import Selection
from ..read.files import InputFile
from ..read.formats import read_file
from ..read.reading import REASON
from .vectors import reading_of

_ALL_QUOTED = re.compile(r'"[^"]+"\s+"[^"]+"')
_SCORE = re.compile(r"-?\d+(?:[.,]\d+)?(?:[eE][-+]?\d+)?")


def read_words(file: InputFile) -> list[str]:
    """The lines of a text file, or the column `word` of a Parquet file."""
    reading = reading_of(file)
    if file.suffix == ".parquet":
        reading.selection = Selection({"text": ("word",)})
    else:
        reading.options = reading.options.model_copy(update={"format": "lines"})
    words: list[str] = []
    for table in read_file(reading):
        if REASON in table.column_names:
            raise reading.refuse("is not valid UTF-8. Save it as UTF-8.")
        words += table["text"].to_pylist()
    return [word.strip() for word in words if word and word.strip("\t ,;")]


def read_pairs(file: InputFile) -> list[tuple[str, ...]]:
    """Each line's fields, by the separator that gives most lines two."""
    lines = read_words(file)
    if not lines:
        raise reading_of(file).refuse("is empty.")

    def fields(line: str, separator: str) -> tuple[str, ...]:
        parts = line.split(separator.strip(" ") or None)
        # Between tabs or spaces, a lone quote is a word.
        is_quoted = '"' in line if separator in ",;" else bool(_ALL_QUOTED.fullmatch(line))
        if is_quoted and "\r" not in line and len(line) < 1000:
            parts = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
        return tuple(filter(None, map(str.strip, parts)))

    def pairs_in(lines: list[str], separator: str) -> list[tuple[str, ...]]:
        return _without_scores([fields(line, separator) for line in lines])

    separator = max("\t;, ", key=lambda s: sum(len(p) == 2 for p in pairs_in(lines[:1000], s)))
    pairs = pairs_in(lines, separator)
    if sum(len(pair) == 2 for pair in pairs) <= len(pairs) // 2:
        raise reading_of(file).refuse("should have two words on each line, and most lines do not.")
    return pairs


def _without_scores(rows: list[tuple[str, ...]]) -> list[tuple[str, ...]]:
    """Only where most rows have one, since `Windows Windows 10` has none."""
    scored = [len(row) == 3 and bool(_SCORE.fullmatch(row[2])) for row in rows]
    if sum(scored) <= len(rows) // 2:
        return rows
    return [row[:2] if has_score else row for row, has_score in zip(rows, scored, strict=True)]


class WordIndex:
    """Finds a word as it is spelled, or else in another letter case or Unicode form."""

    def __init__(self, rows: dict[str, int]) -> None:
        self._rows = rows
        self._folded = {_fold(word): row for word, row in reversed(rows.items())}

    def get(self, word: str) -> int | None:
        return self._rows.get(word, self._folded.get(_fold(word)))


def _fold(word: str) -> str:
    return unicodedata.normalize("NFC", word).lower()
