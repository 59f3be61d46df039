"""Finds the splits that the input's files came in."""

import posixpath
import re
from typing import NamedTuple

from ..engine.errors import InputError
from ..read.files import FORMAT_BY_ENDING, InputFile, list_files
from ..read.options import InputOptions
from .options import TRAIN, SplitOptions
from .plan import SplitPlan

MAX_SPLITS = 30
# As the `datasets` library knows them, but in any letter case.
_KEYWORDS = {
    **dict.fromkeys(["train", "training"], TRAIN),
    **dict.fromkeys(["validation", "valid", "dev", "val"], "validation"),
    **dict.fromkeys(["test", "testing", "eval", "evaluation"], "test"),
}
_BETWEEN_WORDS = re.compile(r"[-._ 0-9/]+")

_PAGES = [ending for ending, format in FORMAT_BY_ENDING.items() if format == "html"]


class SplitFiles(NamedTuple):
    files: list[InputFile]
    """In the order in which they are to be read."""
    plan: SplitPlan
    notices: list[str]


def split_files(
    files: list[InputFile], given: InputOptions, options: SplitOptions, output: str | None
) -> SplitFiles:
    splits, notices = [TRAIN] * len(files), list[str]()
    if given.splits:
        splits = _named_outright(files, given, output)
    elif not options.split and not options.split_by_time.column:
        splits, notices = _by_their_names(files, given)
    names = sorted(set(splits) - {TRAIN}, key=lambda name: (not name.startswith("test"), name))
    ranks = {name: rank for rank, name in enumerate([*names, TRAIN])}
    ordered = sorted(zip(files, splits, strict=True), key=lambda pair: ranks[pair[1]])
    plan = SplitPlan(options, tuple((name, splits.count(name)) for name in names), TRAIN in splits)
    return SplitFiles([file for file, _ in ordered], plan, notices)


def _named_outright(files: list[InputFile], given: InputOptions, output: str | None) -> list[str]:
    if len(given.splits) > MAX_SPLITS:
        raise InputError(f"input.splits may name at most {MAX_SPLITS} splits.")
    by_path: dict[str, str] = {}
    for name, paths in given.splits.items():
        for file in list_files(paths, output, given.has_documents).files:
            if by_path.setdefault(file.path, name) != name:
                raise InputError(
                    f"input.splits has {file.path} in both {by_path[file.path]} and {name}."
                )
    return [by_path[file.path] for file in files]


def _by_their_names(files: list[InputFile], given: InputOptions) -> tuple[list[str], list[str]]:
    """The folders' names decide if they can, or else the files' own, or else both.

    The name of a single document, such as `train.py` or `night-train.html`, says nothing of a split.
    """
    paths = [
        f"{posixpath.dirname(file.name)}/"
        if given.has_documents or file.suffix in _PAGES
        else file.name
        for file in files
    ]
    for part in (posixpath.dirname, posixpath.basename, str):
        found = [_splits_in(part(path)) for path in paths]
        if any(TRAIN in splits for splits in found) and any(
            splits and TRAIN not in splits for splits in found
        ):
            break
    else:
        return [TRAIN] * len(files), []
    for file, splits in zip(files, found, strict=True):
        if len(splits) > 1:
            raise InputError(
                f"{file.name} is named like {' and like '.join(sorted(splits))}. Say which it is in "
                "input.splits, or take all files as one with --set split.train=1"
            )
    names = [min(splits, default=TRAIN) for splits in found]
    examples = {name: file.name for file, name in zip(files[::-1], names[::-1], strict=True)}
    listed = ", ".join(
        f"{name} ({examples[name]}{' and more' if names.count(name) > 1 else ''})"
        for name in sorted(examples)
    )
    notices = [
        f"The input comes split, and keeps its splits: {listed}. Set `split` to split it anew."
    ]
    if unnamed := [file.name for file, splits in zip(files, found, strict=True) if not splits]:
        notices.append(
            f"Named like no split, and so in train ({len(unnamed):,}): {', '.join(unnamed[:5])}"
        )
    return names, notices


def _splits_in(name: str) -> set[str]:
    return {_KEYWORDS[word] for word in _BETWEEN_WORDS.split(name.lower()) if word in _KEYWORDS}
