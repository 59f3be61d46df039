"""Reads the files that `vocabulary.include` and `exclude` name: plain lists, or a reviewed table."""

from typing import NamedTuple

from ..engine.errors import InputError
from ..read.columns import Selection
from ..read.files import list_files
from ..read.formats import read_file
from ..read.options import InputOptions
from ..read.reading import DETAIL, REASON, Reading
from ..read.values import comparable
from ..write.text_formats import FORMULA_GUARD
from .options import VocabularyOptions

_ENDINGS = (".txt", ".csv", ".tsv", ".xlsx", ".parquet")
_COLUMNS = Selection({"text": ("word",)}, {"added": "added", "kind": "kind"})
_MARKS = dict.fromkeys(["yes", "y", "x", "1", "true", "ja", "wahr"], True)
_MARKS |= dict.fromkeys(["no", "n", "0", "false", "nein", "falsch"], False)


class _Entry(NamedTuple):
    word: str
    is_wanted: bool | None
    """None where the row has no mark."""
    is_reviewed: bool = False
    """Whether its table has the column `added`."""
    is_piece: bool = False


def with_words_of_files(options: VocabularyOptions) -> VocabularyOptions:
    """In a reviewed table, a `no` excludes a word under either key, and a `yes` includes it."""
    included, excluded = (
        [entry for given in own for entry in _entries(given)]
        for own in (options.include, options.exclude)
    )
    exclude = [e.word for e in included + excluded if e.is_wanted is False]
    has_rejections = any(entry.is_wanted is False for entry in excluded)
    exclude += [e.word for e in excluded if not (e.is_reviewed and has_rejections)]
    wanted = (e.word for e in included if not e.is_piece and (e.is_wanted or not e.is_reviewed))
    barred = dict.fromkeys(exclude)
    include = tuple(word for word in dict.fromkeys(wanted) if word not in barred)
    return options.model_copy(update={"include": include, "exclude": tuple(barred)})


def _entries(given: str) -> list[_Entry]:
    if not given.lower().endswith(_ENDINGS):
        return [_Entry(given, None)]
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


def _entry(row: dict[str, str | None], reading: Reading) -> _Entry:
    if row.get(REASON):
        raise reading.refuse(
            f"has a row that cannot be read ({row[DETAIL]}). Save it as CSV in UTF-8."
        )
    word, mark = str(row["text"]).strip(), comparable(row["added"]).strip().lower()
    if mark and mark not in _MARKS:
        raise reading.refuse(f'has "{mark}" under `added` for "{word}". Write yes, no or nothing.')
    if word[:1] == FORMULA_GUARD and word[1:2] in tuple("=+-@"):
        word = word[1:]
    return _Entry(word, _MARKS.get(mark), "added" in reading.present, row["kind"] == "piece")
