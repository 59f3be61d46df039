"""Picks the reader for a file. A new format is added here."""

import contextlib
import re
from collections.abc import Generator, Iterator

import pyarrow as pa

from ..advice import naming_fields
from ..files import FORMAT_BY_ENDING, InputFile
from ..options import InputOptions
from ..platforms.twitter import SCRIPT_START
from ..reading import Reading, Rejected
from ..stream import TextFile, open_text
from ..unpacking import DAMAGE
from .aligned import read_aligned
from .columnar import read_arrow, read_parquet
from .conll import read_conll
from .delimited import read_delimited
from .html import read_html, with_main_texts
from .json_document import read_json_document
from .json_lines import read_json_lines, sample_values
from .lines import read_document, read_lines
from .shape import find_shape, first_rows, table_delimiter
from .tmx import read_tmx
from .warc import read_warc
from .xlsx import read_xlsx

_OF_BYTES = {
    "parquet": read_parquet,
    "arrow": read_arrow,
    "xlsx": read_xlsx,
    "tmx": read_tmx,
    "warc": read_warc,
    "html": read_html,
}
_WITHOUT_ANNOTATIONS = ("xlsx", "tmx", "csv", "lines", "documents", "warc", "html")
_ARCHIVES = (".zip", ".tar", ".tgz", ".7z", ".rar", ".xls")
_MARKUP = {
    "XML": (
        (".xml", ".rss", ".atom", ".xliff", ".svg"),
        r"<\?xml|<[A-Za-z][^<>]*>[ \t\r]*\n\s*<[A-Za-z]",
    ),
    "HTML": ((), r"(?i:<!doctype\s|<html[\s>])"),
    "JavaScript": ((".js", ".mjs"), r"(?:window\.[\w.$]+|(?:var|let|const) [\w$]+)\s*=\s*[\[{]"),
    "WARC": ((".wat",), r"WARC/[0-9]"),
}
"""The endings and the start of files whose lines are no texts."""
_JSON_START = re.compile(r'(?:\[\s*)?\{\s*"[^"\n]*"\s*:')


def read_file(reading: Reading) -> Generator[pa.Table, None, None]:
    tables = _read_one(reading) if reading.file.target is None else read_aligned(reading, _read_one)
    has_html = reading.options.html_column and not holds_pages(reading.file, reading.options)
    with contextlib.closing(tables):
        yield from with_main_texts(reading, tables) if has_html else tables


def holds_pages(file: InputFile, options: InputOptions) -> bool:
    return (options.format or FORMAT_BY_ENDING.get(file.suffix)) in ("warc", "html")


def is_read_whole(file: InputFile, options: InputOptions) -> bool:
    """Whether its first row can take all of its bytes."""
    name = options.format or FORMAT_BY_ENDING.get(file.suffix)
    return name in ("arrow", "xlsx") or (name == "parquet" and file.is_packed)


def _read_one(reading: Reading) -> Generator[pa.Table, None, None]:
    name = reading.options.format or FORMAT_BY_ENDING.get(reading.file.suffix)
    if reading.file.suffix in _ARCHIVES:
        raise reading.refuse("is of a kind that cannot be read. Unpack it, or save it as CSV.")
    if reading.selection.adapt and name in _WITHOUT_ANNOTATIONS:
        raise reading.refuse(
            "is not JSON, Parquet, Arrow or CoNLL, the forms that `task: ner` reads."
        )
    with refusing_damage(reading):
        if name in _OF_BYTES:
            yield from _OF_BYTES[name](reading)
        else:
            with open_text(reading, is_in_lines=name != "documents") as file:
                yield from _read_text(file, name)


@contextlib.contextmanager
def refusing_damage(reading: Reading) -> Iterator[None]:
    try:
        yield
    except UnicodeError as error:
        encoding = reading.options.encoding
        raise reading.refuse(f"is not {encoding} ({error}). Set input.encoding.") from None
    except (OSError, pa.ArrowInvalid, *DAMAGE) as error:
        raise reading.refuse(
            f"cannot be read: {error}\nIf it is cut off or damaged, fetch it again."
        ) from None


def _read_text(file: TextFile, name: str | None) -> Iterator[pa.Table]:
    options = file.reading.options
    if name == "lines":
        return read_lines(file)
    if name == "documents":
        return read_document(file)
    start = file.head[:1000].decode(errors="replace").lstrip()
    if name is None and SCRIPT_START.match(start):
        return read_json_document(file)
    if name is None and start and not _JSON_START.match(start):
        _refuse_markup(file.reading, start)
    is_json = name in ("json", "jsonl") or file.head.lstrip().startswith((b'{"', b'["', b"[{"))
    if name == "conll" or (file.reading.selection.adapt and not is_json):
        return read_conll(file)
    if name in ("csv", "tsv"):
        return read_delimited(file, "," if name == "csv" else "\t")
    if name == "jsonl":
        return read_json_lines(file)
    if name == "json" or file.reading.selection.adapt:
        return read_json_lines(file) if _has_a_value_a_line(file) else read_json_document(file)
    if options.columns or options.delimiter:
        return read_delimited(file, "\t")
    if file.head.lstrip().startswith(b"{") and _has_a_value_a_line(file):
        return read_json_lines(file)
    return read_json_document(file) if _JSON_START.match(start) else _read_unnamed(file)


def _refuse_markup(reading: Reading, start: str) -> None:
    by_ending = [kind for kind, (endings, _) in _MARKUP.items() if reading.file.suffix in endings]
    by_start = [kind for kind, (_, pattern) in _MARKUP.items() if re.match(pattern, start)]
    kinds = by_ending + by_start[::-1]
    if kinds[:1] in (["HTML"], ["WARC"]) and not by_ending:
        raise reading.refuse(
            f"is {kinds[0]}. To read the text of its pages, --set input.format={kinds[0].lower()}\n"
            "If each line is one text all the same, --set input.format=lines"
        )
    if kinds:
        raise reading.refuse(
            f"is {kinds[0]}, whose lines are no texts. Export it as JSON or CSV, or leave it out.\n"
            "To read each file as one text, --set input.format=documents\n"
            "If each line is one text all the same, --set input.format=lines"
        )


def _has_a_value_a_line(file: TextFile) -> bool:
    start = file.head.lstrip()[:1]
    values = sample_values(file, 10)
    sound = [not isinstance(value, Rejected) for value in values]
    if start == b"[":
        # spaCy's [text, annotations], as against an array of records.
        return sound[0] and isinstance(values[0], list) and [*map(type, values[0])] == [str, dict]
    if not sound or (start == b"{" and sound[0]):
        return True
    lines = [line for line in file.sample().split(b"\n", 20)[:20] if line.strip()]
    one_a_line = sum(line[:1] == b"{" and line.rstrip()[-1:] == b"}" for line in lines)
    if file.reading.file.suffix in (".jsonl", ".ndjson"):
        return lines[0].strip() != b"{"
    return len(lines) > 1 and one_a_line >= len(lines) / 2 and not lines[0].rstrip().endswith(b"[")


def _read_unnamed(file: TextFile) -> Iterator[pa.Table]:
    """A `.txt`, or a name that says nothing."""
    sample = file.sample()
    delimiter = table_delimiter(sample)
    if delimiter is None:
        return read_lines(file)
    shape = find_shape(sample, file.reading, delimiter)
    if shape and len(shape.names) > 1:
        return read_delimited(file, delimiter)
    naming = naming_fields(file.reading.selection, first_rows(sample, delimiter, delimiter))
    as_lines = "\nIf each line is one text, --set input.format=lines"
    raise file.reading.refuse(
        f"looks like a table with no header, separated by {delimiter!r}. Name its fields, as in "
        f"{naming}{as_lines if len(file.reading.selection.texts) == 1 else ''}"
    )
