"""Reads a list of words that a setting names: a plain list, or a table that a person has reviewed."""

from typing import NamedTuple

from ..engine.errors import InputError
from .columns import Selection
from .files import list_files
from .formats import read_file
from .options import InputOptions
from .reading import DETAIL, REASON, Reading
from .values import comparable

_ENDINGS = (".txt", ".csv", ".tsv", ".xlsx", ".parquet")
_COLUMNS = Selection({"text": ("word",)}, {"added": "added", "kind": "kind"})
_MARKS = dict.fromkeys(["yes", "y", "x", "1", "true", "ja", "wahr"], True)
_MARKS |= dict.fromkeys(["no", "n", "0", "false", "nein", "falsch"], False)


class ListedWord(NamedTuple):
    word: str
    is_wanted: bool | None
    """None where the row has no mark."""
    is_reviewed: bool = False
    """Whether its table has the column `added`."""
    is_piece: bool = False


def listed_words(given: str) -> list[ListedWord]:
    """`given` is a word itself, or the name of a file."""
    if not given.lower().endswith(_ENDINGS):
        return [ListedWord(given, None)]
    entries = []
    for file in list_files([given]).files:
        options = InputOptions(paths=(given,), format="lines" if file.suffix == ".txt" else None)
        reading = Reading(file, options, _COLUMNS, 0, file.size)
        try:
            rows = [row for table in read_file(reading) for row in table.to_pylist()]
        except InputError as error:
            cause = str(error).splitlines()[0]
            raise InputError(
                f'{cause}\nA list of words is a .txt file, or a table with a column "word".'
            ) from None
        entries += [_entry(row, reading) for row in rows if (row["text"] or "").strip()]
    return entries


def _entry(row: dict[str, str | None], reading: Reading) -> ListedWord:
    if row.get(REASON):
        raise reading.refuse(
            f"has a row that cannot be read ({row[DETAIL]}). Save it as CSV in UTF-8."
        )
    word, mark = str(row["text"]).strip(), comparable(row["added"]).strip().lower()
    if mark and mark not in _MARKS:
        raise reading.refuse(f'has "{mark}" under `added` for "{word}". Write yes, no or nothing.')
    if word[:1] == "'" and word[1:2] in tuple("=+-@"):  # It kept a spreadsheet from a formula.
        word = word[1:]
    return ListedWord(word, _MARKS.get(mark), "added" in reading.present, row["kind"] == "piece")
