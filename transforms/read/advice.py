"""Messages about input that cannot be read as it is, each with a setting that gets further."""

import json
import re
import shlex
from collections.abc import Mapping, Sequence
from typing import Any

from ..engine.errors import InputError, suggestion
from .columns import Selection, candidates, find_any
from .nested import lookup

_COLUMNS_SHOWN = 60


def no_text_column(
    file: str, selection: Selection, available: Sequence[str], rows: Sequence[Mapping[str, Any]]
) -> str:
    """`rows` are a few of the file's."""
    found = {name: find_any(selection.names_for(name), available) for name in selection.texts}
    lacking = [name for name, column in found.items() if column is None]
    by_prose = sorted(available, key=lambda name: -_prose(lookup(row, name) for row in rows))
    likely = [*dict.fromkeys([*candidates(by_prose), *by_prose])]
    chosen = [name for name in likely if name and name not in found.values()][: len(lacking)]
    settings = (
        setting(f"input.{name.removeprefix('text_')}_column", column)
        for name, column in zip(lacking, sorted(chosen, key=available.index), strict=False)
    )
    shown = available if len(available) <= _COLUMNS_SHOWN else likely
    missing = _missing(file, '" or "'.join(selection.names_for(lacking[0])), shown)
    if len(chosen) < len(lacking):
        return missing
    return f"{missing}\nChoose {'one' if len(chosen) == 1 else 'two'} with {' '.join(settings)}"


def naming_fields(selection: Selection, rows: Sequence[Sequence[str]]) -> str:
    """The setting for a table with no header. Its longest fields are taken for the text."""
    texts = [selection.names_for(name)[0] for name in selection.texts]
    width = max([len(texts), *map(len, rows[:1])])
    by_prose = sorted(range(width), key=lambda at: -_prose(row[at] for row in rows if row[at:]))
    named = dict(zip(sorted(by_prose[: len(texts)]), texts, strict=True))
    names = ",".join(_as_yaml(named.get(at, f"field{at + 1}")) for at in range(width))
    return "--set " + shlex.quote(f"input.columns=[{names}]")


def if_it_has_no_header(selection: Selection, rows: Sequence[Sequence[str]]) -> str:
    return f"\nIf the file has no header, name its fields: {naming_fields(selection, rows)}"


def another_encoding(encoding: str) -> str:
    if encoding == "utf-8":
        return "Name the file's encoding, as in --set input.encoding=cp1252"
    return f"Name another encoding than {encoding}. This one takes any byte: --set input.encoding=latin-1"


def no_such_column(
    file: str, selection: Selection, name: str, available: Sequence[str]
) -> InputError:
    wanted = selection.others[name]
    message = _missing(file, wanted, available) + suggestion(wanted, available)
    if key := selection.named_by.get(name):
        message += f"\nName the right column in {key}."
    return InputError(message)


def setting(key: str, value: str) -> str:
    return "--set " + shlex.quote(f"{key}={_as_yaml(value)}")


def _as_yaml(name: str) -> str:
    is_plain = re.fullmatch(r"\w[\w. -]*(?<! )", name) and name.lower() != "null"
    return name if is_plain else json.dumps(name, ensure_ascii=False)


def _prose(values: Any) -> int:
    """Grows with words, and far less with the length of links, dates and ids."""
    texts = (value for value in values if isinstance(value, str))
    return sum(10 * text.count(" ") + sum(map(str.isalpha, text[:300])) for text in texts)


def _missing(file: str, wanted: str, available: Sequence[str]) -> str:
    shown = [name[:40] for name in available[:_COLUMNS_SHOWN]]
    if len(available) > _COLUMNS_SHOWN:
        shown.append("…")
    listed = f"Its columns are: {', '.join(shown)}." if shown else "It is plain text."
    return f'{file} has no column "{wanted}". {listed}'
