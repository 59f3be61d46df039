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
    formats: Mapping[str, str] = field(default_factory=dict)
    """Output formats that only this task writes, each with the key that it needs."""
    clean: Mapping[str, Any] = field(default_factory=dict)
    """Its own defaults for `clean`."""


_RULES_FOR_POSTS = (
    "emoji", "faces", "plus_and_star_runs", "pipes", "repeated_marks", "surplus_brackets",
)  # fmt: skip

TASK_OPTIONS = {
    "text": TaskOptions(keys=("input.text_column", "tokenize.pack"), columns=("text",)),
    "translation": TaskOptions(
        keys=(
            "input.source_column",
            "input.target_column",
            "input.target_paths",
            "tokenize.prefix",
            "tokenize.max_target_length",
            "tokenize.source_language",
            "tokenize.target_language",
        ),
        columns=("source", "target", "labels"),
        clean={"links": "keep"} | dict.fromkeys(_RULES_FOR_POSTS, False),
    ),
    "ner": TaskOptions(
        keys=("input.text_column", "input.spans_column", "ner.language"),
        columns=("text", "entities", "labels"),
        formats={"spacy": "ner.language"},
    ),
}
