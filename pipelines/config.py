"""The typed config. It gives validation, the defaults and docs/config.md."""

import re
from collections.abc import Mapping
from typing import Any, Literal, Self

from pydantic import Field, model_validator

from ..transforms.align.options import AlignOptions
from ..transforms.classify.options import ClassificationOptions
from ..transforms.clean.options import CleanOptions
from ..transforms.dedup.options import DedupOptions
from ..transforms.engine.options import Location, Options, Strings
from ..transforms.filter.options import FilterOptions
from ..transforms.read.options import InputOptions
from ..transforms.spans.options import NerOptions
from ..transforms.split.options import SplitOptions
from ..transforms.tokenize.options import WORDS, TokenizeOptions
from ..transforms.vocabulary.options import VocabularyOptions
from ..transforms.write.options import Destination, OutputOptions
from .presets import DOCUMENTS
from .runners.capacity import default_workers
from .task_options import TASK_OPTIONS

_COLUMNS_OF_EVERY_TASK = ("input_ids", "attention_mask", "source_file", "source_row")
_NEED_A_TOKENIZER = (
    "vocabulary.add", "vocabulary.include", "tokenize.pack", "tokenize.padding", "tokenize.overflow",
)  # fmt: skip


def _section(given: dict[str, Any], name: str) -> dict[str, Any]:
    own = given.get(name)
    own = own.model_dump(exclude_unset=True) if isinstance(own, Options) else own
    return own if isinstance(own, dict) else {}


def _with_section_defaults(
    given: dict[str, Any], defaults: Mapping[str, Mapping[str, Any]]
) -> dict[str, Any]:
    """What is no section at all stays, so that it gets its message."""
    sections = (name for name in defaults if isinstance(given.get(name, {}), dict | Options))
    return given | {name: {**defaults[name], **_section(given, name)} for name in sections}


class JobOptions(Options):
    """Where and how a job runs. None of it changes the result."""

    workers: int | None = Field(default=None, gt=0)
    """The number of worker processes on one machine, or the parallelism on a cluster.
    Unset: one a core, within a container's CPU quota, and at most one for each 1.1 GB of memory."""
    beam: dict[str, Any] = Field(default_factory=dict)
    """Where the job runs: Beam's `runner` and its options, by Beam's names. Unset: on this machine."""
    shared_paths: bool = False
    """Say that every worker of the cluster can reach the local paths in the config. Otherwise those are refused."""

    @model_validator(mode="before")
    @classmethod
    def _beams_name_for_workers(cls, given: Any) -> Any:
        beam = given.get("beam") if isinstance(given, dict) else None
        if not isinstance(beam, dict) or "direct_num_workers" not in beam:
            return given
        beam = dict(beam)
        workers = beam.pop("direct_num_workers")
        if str(given.get("workers") or workers) != str(workers):
            raise ValueError("--workers and --direct_num_workers mean the same. Give only one")
        return given | {"beam": beam, "workers": None if str(workers) == "0" else workers}

    @property
    def local_workers(self) -> int:
        return self.workers or default_workers()


class Config(SplitOptions, JobOptions):
    task: Literal["text", "classification", "translation", "ner"] = "text"
    """What the rows are: texts, texts with a class, translated pairs, or texts with entities."""
    preset: Literal["posts", "documents"] | None = None
    """A set of defaults. `documents` only repairs damage, and cuts long rows into windows.
    Unset: `documents` for web pages, crawls and `input.format: documents`, and else `posts`."""
    tokenizer: Location | None = None
    """The tokenizer: a name on the Hugging Face Hub, a folder, or `words` for a dictionary of the corpus.
    Unset: the output is cleaned text and word counts, with no ids."""
    input: InputOptions
    clean: CleanOptions = CleanOptions()
    steps: Strings = ()
    """Your own filters and rewrites, each as `module:function`. They run after `clean`."""
    filter: FilterOptions = FilterOptions()
    dedup: DedupOptions = DedupOptions()
    vocabulary: VocabularyOptions = VocabularyOptions()
    tokenize: TokenizeOptions = TokenizeOptions()
    labels: Strings = ()
    """The classes, or the entity types or tags, in the order of their ids. Unset: those found, sorted."""
    classification: ClassificationOptions = ClassificationOptions()
    ner: NerOptions = NerOptions()
    output: OutputOptions
    cache: Location | None = None
    """A folder that keeps the cleaned and split rows, so that a run with another tokenizer or output starts from them."""

    @model_validator(mode="before")
    @classmethod
    def _with_defaults(cls, given: Any) -> Any:
        """Those of the preset, and then those of the task."""
        task = TASK_OPTIONS.get(str(given.get("task", "text"))) if isinstance(given, dict) else None
        if task is None:
            return given
        read = _section(given, "input")
        if read.get("format") in ("documents", "warc", "html") or read.get("html_column"):
            given = given | {"preset": given.get("preset") or "documents"}
        formats = _section(given, "output").get("formats")
        formats = formats if isinstance(formats, list | tuple) else [formats]
        if "megatron" in formats and "megatron" in task.formats and given.get("tokenizer"):
            given = given | {"tokenize": _section(given, "tokenize") | {"overflow": "whole"}}
        if given.get("preset") == "documents":
            given = _with_section_defaults(given, DOCUMENTS)
            if given.get("tokenizer") and "tokenize.overflow" in task.keys:
                given = _with_section_defaults(given, {"tokenize": {"overflow": "windows"}})
        return _with_section_defaults(given, task.defaults)

    @model_validator(mode="after")
    def _suits_the_task(self) -> Self:
        own = TASK_OPTIONS[self.task]
        for name, task in TASK_OPTIONS.items():
            for key in task.keys:
                if key not in own.keys and self.is_set(key):
                    columns = " and ".join(key for key in own.keys if key.endswith("_column"))
                    hint = f", which has {columns}" if key.endswith("_column") else ""
                    raise ValueError(
                        f"{key} is for `task: {name}`, and the task is {self.task}{hint}"
                    )
            for format, needs in task.formats.items():
                if format in self.output.formats and not (
                    self.is_set(needs) if needs else task is own
                ):
                    needed = f"`task: {name}`" + (f" and a {needs}" if needs else "")
                    raise ValueError(f"{format} in output.formats needs {needed}")
        added = ["window", "window_start"] if self.tokenize.cuts_windows else []
        added += ["language", "language_score"] if self.filter.language_columns else []
        if own.languages and len(self.filter.languages) not in (0, own.languages):
            raise ValueError(
                "filter.languages takes the source's and the target's, such as [en, de]"
            )
        if self.tokenize.overflow == "whole" and "tokenize.pack" not in own.keys:
            raise ValueError("`tokenize.overflow: whole` is for `task: text`")
        if self.dedup.lines and (self.input.pair_column or not self.dedup.enabled):
            raise ValueError("dedup.lines needs dedup.enabled, and rows of one text")
        if taken := {*own.columns, *added, *_COLUMNS_OF_EVERY_TASK}.intersection(
            self.input.keep_columns
        ):
            raise ValueError(
                f'input.keep_columns has "{min(taken)}", a column of the output itself'
            )
        return self

    def is_set(self, key: str) -> bool:
        section, _, name = key.rpartition(".")
        options = getattr(self, section) if section else self
        return getattr(options, name) not in (type(options).model_fields[name].default, "")

    @model_validator(mode="after")
    def _parts_agree(self) -> Self:
        for name in self.clean.pseudonym_columns:
            if name not in self.input.keep_columns:
                raise ValueError(
                    f'clean.pseudonym_columns has "{name}". Add it to input.keep_columns'
                )
            if name in (self.dedup.label_column, *self.input.label_column):
                raise ValueError(
                    f'"{name}" cannot be both a label, which is shown, and a pseudonym'
                )
        if len(set(self.labels)) < len(self.labels):
            raise ValueError("labels has a name twice")
        for name in self.steps:
            if not re.fullmatch(r"\w+(\.\w+)*:\w+", name):
                raise ValueError(f'steps has "{name}". Write each as module:function')
        if self.tokenize.pack and self.input.keep_columns:
            raise ValueError("tokenize.pack mixes rows, so there can be no input.keep_columns")
        if self.tokenize.pack and self.filter.language_columns:
            raise ValueError("tokenize.pack mixes rows, so there can be no filter.language_columns")
        for key in _NEED_A_TOKENIZER:
            if self.tokenizer is None and self.is_set(key):
                raise ValueError(f"{key} needs a tokenizer. Give it with --tokenizer")
        if "megatron" in self.output.formats and self.tokenizer is None:
            raise ValueError(
                "megatron in output.formats needs a tokenizer. Give it with --tokenizer"
            )
        if self.tokenizer == WORDS and self.vocabulary.add:
            raise ValueError("With `tokenizer: words`, set vocabulary.size and not vocabulary.add")
        return self

    def for_documents(self) -> "Config":
        """With the preset that such input has by default."""
        if self.preset:
            return self
        return Config.model_validate(self.model_dump(exclude_unset=True) | {"preset": "documents"})

    @property
    def needed_columns(self) -> list[str]:
        """The input's columns that stages use, kept or not."""
        named = (*self.split_columns, self.dedup.label_column, *self.filter.input_columns())
        return [name for name in named if name]


class AlignConfig(AlignOptions, JobOptions):
    output: Destination
