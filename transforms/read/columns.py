"""Which columns to read, and how their names are matched."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from ..engine.batch import needed_column
from ..engine.errors import InputError
from .options import InputOptions

TEXT_CANDIDATES = (
    "full_text", "tweet", "tweet_text", "rawcontent", "content", "body", "message", "post",
    "comment", "sentence",
)  # fmt: skip


@dataclass(frozen=True)
class Selection:
    texts: Mapping[str, tuple[str, ...]]
    """A text column's name in the batch, and the columns that the user named for it, if any."""
    others: Mapping[str, str] = field(default_factory=dict)
    types: Mapping[str, Any] = field(default_factory=dict)
    """The Arrow types of the other columns that `adapt` makes. They are lists, by default empty."""
    adapt: Callable[[Any], dict[str, Any]] | None = None
    """Turns a JSON value of a task's own shape into a record."""
    explain_absence: Callable[[Sequence[str]], InputError] | None = None
    """The error where no record has what `adapt` looks for, given the keys that they have."""
    named_by: Mapping[str, str] = field(default_factory=dict)
    """For some of the other columns, the config's key that names them, for the error if one is lacking."""
    optional: frozenset[str] = frozenset()
    """Those of the other columns that the input need not have. They are then null."""

    @staticmethod
    def of(options: InputOptions, needed: Sequence[str] = (), pairs: bool = False) -> "Selection":
        texts = {"text": (options.html_column,) if options.html_column else options.text_column}
        if options.pair_column:
            texts["text_pair"] = (options.pair_column,)
        if pairs:
            named = {"source": options.source_column, "target": options.target_column}
            texts = {side: (column,) if column else () for side, column in named.items()}
        kept = {name: name for name in options.keep_columns}
        return Selection(texts, kept | {needed_column(name): name for name in needed})

    @property
    def names(self) -> list[str]:
        return [*self.texts, *self.others]

    @property
    def guesses_text(self) -> bool:
        return self.texts == {"text": ()}

    def names_for(self, text: str) -> tuple[str, ...]:
        return self.texts[text] or (text,)


def fold(name: str) -> str:
    return name.strip().casefold()


def find(wanted: str, available: Sequence[str]) -> str | None:
    if wanted in available:
        return wanted
    return next((name for name in available if fold(name) == fold(wanted)), None)


def find_any(wanted: Sequence[str], available: Sequence[str]) -> str | None:
    return next(filter(None, (find(name, available) for name in wanted)), None)


def candidates(available: Sequence[str]) -> list[str]:
    """The columns that could be the text; nested ones only where no column at the top could."""
    for names in (("text",), TEXT_CANDIDATES):
        if found := [name for name in available if fold(name) in names]:
            return found
    nested = [name for name in available if name.count(".") == 1]
    return [name for name in nested if fold(name).split(".")[1] in ("text", *TEXT_CANDIDATES)]


def text_columns(selection: Selection, available: Sequence[str]) -> list[str] | None:
    """The file's column for each text, or None if one is lacking."""
    found = [find_any(selection.names_for(name), available) for name in selection.texts]
    if found == [None] and selection.guesses_text:
        possible = candidates(available)
        return possible if len(possible) == 1 else None
    return None if None in found else list(filter(None, found))
