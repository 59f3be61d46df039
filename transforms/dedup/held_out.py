"""Works out how to read each file of a test set. One that is misread would match nothing."""

import contextlib
import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from ..engine.batch import needed_column
from ..engine.errors import InputError
from ..engine.findings import Findings
from ..read.advice import another_encoding
from ..read.columns import Selection
from ..read.files import InputFile
from ..read.formats import read_file
from ..read.options import InputOptions
from ..read.reading import DETAIL, REASON, Reading

_ADVICE = re.compile(r"--set '?input\.(\w+)=([^'\n]+(?=')|[^\s';]+)'?")
_FORM = ("format", "delimiter", "quote", "columns", "records", "encoding")


class Corpus(NamedTuple):
    """The run's own input, as far as it can help to read a test set."""

    options: InputOptions
    endings: frozenset[str]
    has_pairs: bool
    annotated_text: Callable[..., dict[str, Any]] | None
    """For `task: ner`: takes a record and `columns`, and gives its text."""
    key: str = "dedup.against"
    """The config's key that names the test sets."""


class Method(NamedTuple):
    options: InputOptions
    selection: Selection
    is_borrowed: bool = False
    """Whether the options are the input's."""


@dataclass(frozen=True)
class HeldOut:
    """Those files of one test set that are read alike. Of a pair, only the source is read."""

    name: str
    method: Method
    files: list[InputFile]
    key: str

    @property
    def notices(self) -> list[str]:
        if not self.method.is_borrowed:
            return []
        changed = self.method.options.model_dump(include=set(_FORM), exclude_defaults=True)
        keys = " and ".join(f"input.{key}" for key in changed)
        return [f"The test set {self.name} cannot be read by itself, and was read with {keys}."]

    def check(self, rows: int, findings: Findings) -> None:
        """A row that was not read cannot keep its copies out of training."""
        if not rows:
            raise InputError(f"The test set {self.name} in {self.key} has no rows.")
        dropped, allowed = findings.counts["dropped"], self.method.options.max_unreadable or 0
        unread = {why: n for why, n in dropped.items() if why not in ("empty", "not_a_post")}
        if sum(unread.values()) > allowed * rows:
            reasons = ", ".join(f"{count:,} {why}" for why, count in unread.items())
            raise _about(
                self.name,
                self.key,
                f"Of its {rows:,} rows, some gave no text ({reasons}). Mend them.\n"
                f"{another_encoding(self.method.options.encoding)}\n"
                "To go on without them, --set input.max_unreadable=1",
            )


def plan_readings(
    name: str, files: list[InputFile], corpus: Corpus, own: InputOptions | None = None
) -> list[HeldOut]:
    """`own` are the options that the user gave for this test set."""
    plain = InputOptions(paths=(name,), max_row_bytes=corpus.options.max_row_bytes)
    methods = _methods(own or plain, corpus)
    form = {key: getattr(corpus.options, key) for key in _FORM}
    if form["format"] in ("lines", "html", "warc"):  # Any file can be read as the first two.
        form["format"] = None
    like_input = plain.model_copy(update=form)
    borrowed = [] if own or like_input == plain else _methods(like_input, corpus, is_borrowed=True)
    groups: list[HeldOut] = []
    for file in files:
        try:
            method = _choose(file, methods, borrowed, corpus)
        except InputError as error:
            raise _about(name, corpus.key, str(error)) from None
        group = next((group for group in groups if group.method is method), None)
        if group is None:
            groups.append(group := HeldOut(name, method, [], corpus.key))
        group.files.append(file)
    return groups


def _methods(options: InputOptions, corpus: Corpus, is_borrowed: bool = False) -> list[Method]:
    """A method for each name that the text's column may have, the likeliest first."""
    if named := (options.source_column,) if options.source_column else options.text_column:
        columns = [named]
    elif corpus.has_pairs:
        columns = [(*filter(None, [corpus.options.source_column]), "source"), ()]
    else:
        columns = list(dict.fromkeys([corpus.options.text_column, ()]))
    pair = corpus.options.pair_column and (options.pair_column or corpus.options.pair_column)
    second = {"text_pair": (pair,)} if pair else {}
    selections = [Selection({"text": names} | second) for names in columns]
    if adapt := corpus.annotated_text:
        selections[:0] = [Selection({"text": c}, adapt=partial(adapt, columns=c)) for c in columns]
    return [Method(options, selection, is_borrowed) for selection in selections]


def _choose(file: InputFile, own: list[Method], borrowed: list[Method], corpus: Corpus) -> Method:
    """The input's options count only for a file that names no column of text itself."""
    as_lines, error = None, InputError()
    for method in own:
        try:
            reading, _ = _sample(file, method)
        except InputError as failure:
            error = failure
            continue
        if reading.has_names or method.selection.adapt or file.suffix not in corpus.endings:
            return method
        as_lines = method
    for method in borrowed:
        with contextlib.suppress(InputError):
            if _text_is_longest(
                file, method, texts=1 + (corpus.has_pairs or len(method.selection.texts) > 1)
            ):
                return method
    if as_lines is None:
        raise error
    return as_lines


def _sample(file: InputFile, method: Method) -> tuple[Reading, pa.Table | None]:
    reading = Reading(file, method.options, method.selection, 0, min(file.size, 1 << 16))
    with contextlib.closing(read_file(reading)) as tables:
        table = next(tables, None)
    faults = []
    if table is not None and REASON in table.column_names:
        faults = table[DETAIL].filter(pc.not_equal(table[REASON], "not_a_post")).to_pylist()
    if faults and not method.options.max_unreadable:
        detail = faults[0]
        way_out = "To go on without such rows, --set input.max_unreadable=1"
        if detail == f"not valid {method.options.encoding}":
            way_out = another_encoding(method.options.encoding)
        raise reading.refuse(f"has a row that gives no text ({detail}).\n{way_out}")
    return reading, table


def _text_is_longest(file: InputFile, method: Method, texts: int) -> bool:
    """Names that fit a table's width can still be in the wrong order for it."""
    fields = {needed_column(name): name for name in method.options.columns}
    selection = replace(method.selection, others=fields)
    _, table = _sample(file, method._replace(selection=selection))
    if table is None or not fields:
        return True

    def size(name: str) -> int:
        return pc.sum(pc.binary_length(table[name].cast(pa.large_string()))).as_py() or 0

    return sum(size(field) > size("text") for field in fields) < texts


def _about(name: str, key: str, message: str) -> InputError:
    """A reader's advice is for the input's options, which a test set does not share."""

    def for_a_test_set(advice: re.Match[str]) -> str:
        return f"""--set '{key}={{paths: "{name}", {advice[1]}: {advice[2]}}}'"""

    advised = _ADVICE.sub(for_a_test_set, message)
    return InputError(f"The test set {name} in {key} cannot be read. {advised}")
