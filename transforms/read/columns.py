"""Which columns to read, and how their names are matched."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from ..engine.batch import needed_column
from ..engine.errors import InputError, suggestion
from .options import InputOptions

TEXT_CANDIDATES = (
    "full_text", "tweet", "tweet_text", "rawcontent", "content", "body", "message", "post",
    "comment", "sentence",
)  # fmt: skip


@dataclass(frozen=True)
class Selection:
    texts: Mapping[str, str | None]
    """A text column's name in the batch, and the column that the user named for it."""
    others: Mapping[str, str] = field(default_factory=dict)
    types: Mapping[str, Any] = field(default_factory=dict)
    """The Arrow types of the other columns that `adapt` makes. They are lists, by default empty."""
    adapt: Callable[[Any], dict[str, Any]] | None = None
    """Turns a JSON value of a task's own shape into a record."""
    explain_absence: Callable[[Sequence[str]], InputError] | None = None
    """The error where no record has what `adapt` looks for, given the keys that they have."""

    @staticmethod
    def of(options: InputOptions, needed: Sequence[str] = (), pairs: bool = False) -> "Selection":
        texts = {"text": options.text_column}
        if pairs:
            texts = {"source": options.source_column, "target": options.target_column}
        kept = {name: name for name in options.keep_columns}
        return Selection(texts, kept | {needed_column(name): name for name in needed})

    @property
    def names(self) -> list[str]:
        return [*self.texts, *self.others]


def fold(name: str) -> str:
    return name.strip().casefold()


def find(wanted: str, available: Sequence[str]) -> str | None:
    if wanted in available:
        return wanted
    return next((name for name in available if fold(name) == fold(wanted)), None)


def candidates(available: Sequence[str]) -> list[str]:
    """The columns that could be the text; nested ones only where no column at the top could."""
    for names in (("text",), TEXT_CANDIDATES):
        if found := [name for name in available if fold(name) in names]:
            return found
    nested = [name for name in available if name.count(".") == 1]
    return [name for name in nested if fold(name).split(".")[1] in ("text", *TEXT_CANDIDATES)]


def resolve_texts(
    selection: Selection, available: Sequence[str], file: str, hint: str = ""
) -> dict[str, str]:
    resolved = {}
    for name, wanted in selection.texts.items():
        found = find(wanted or name, available)
        if found is None and wanted is None and name == "text":
            possible = candidates(available)
            found = possible[0] if len(possible) == 1 else None
        if found is None:
            example = next(iter(candidates(available)), "NAME")
            raise InputError(
                f"{_missing(file, wanted or name, available)}\n"
                f"Choose one with --set input.{name}_column={example}{hint}"
            )
        resolved[name] = found
    return resolved


def resolve_others(selection: Selection, available: Sequence[str], file: str) -> dict[str, str]:
    resolved = {}
    for name, wanted in selection.others.items():
        found = find(wanted, available)
        if found is None:
            raise no_such_column(file, wanted, available)
        resolved[name] = found
    return resolved


def no_such_column(file: str, wanted: str, available: Sequence[str]) -> InputError:
    return InputError(_missing(file, wanted, available) + suggestion(wanted, available))


def _missing(file: str, wanted: str, available: Sequence[str]) -> str:
    shown = [name[:40] for name in available[:60]]
    if len(available) > 60:
        shown.append("…")
    return f'{file} has no column "{wanted}". Its columns are: {", ".join(shown)}.'
