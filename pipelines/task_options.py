"""What each task adds to a config. `tasks/` has the rest, which is too slow to import for a check."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class TaskOptions:
    keys: tuple[str, ...]
    """A config may set these only if its task lists them."""
    columns: tuple[str, ...]
    """Those that it writes, which a kept column may not be named like."""
    formats: Mapping[str, str | None] = field(default_factory=dict)
    """Output formats that only this task writes, each with the key that it needs, if any."""
    defaults: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    """Its own, by section."""
    languages: int | None = None
    """Set where `filter.languages` has one for each text."""


_RULES_FOR_POSTS = (
    "emoji", "faces", "plus_and_star_runs", "pipes", "repeated_marks", "surplus_brackets",
)  # fmt: skip

_OF_ONE_TEXT = ("input.text_column", "tokenize.overflow")
_OF_DOCUMENTS = ("input.html_column", "dedup.lines")

TASK_OPTIONS = {
    "text": TaskOptions(
        keys=(*_OF_ONE_TEXT, *_OF_DOCUMENTS, "tokenize.pack"),
        columns=("text",),
        formats={"megatron": None},
    ),
    "classification": TaskOptions(
        keys=(
            *_OF_ONE_TEXT,
            *_OF_DOCUMENTS,
            "input.label_column",
            "input.pair_column",
            "labels",
            "classification.kind",
            "classification.separator",
        ),
        columns=("text", "text_pair", "token_type_ids"),
        defaults={"filter": {"untranslated": False, "max_length_ratio": None}},
    ),
    "translation": TaskOptions(
        keys=(
            "input.source_column",
            "input.target_column",
            "input.target_paths",
            "filter.same_numbers",
            "tokenize.prefix",
            "tokenize.max_target_length",
            "tokenize.source_language",
            "tokenize.target_language",
        ),
        columns=("source", "target", "labels"),
        languages=2,
        defaults={"clean": {"links": "keep"} | dict.fromkeys(_RULES_FOR_POSTS, False)},
    ),
    "ner": TaskOptions(
        keys=(*_OF_ONE_TEXT, "input.spans_column", "ner.language", "labels"),
        columns=("text", "entities", "labels"),
        formats={"spacy": "ner.language"},
    ),
}
