"""The main task, raw texts in and token ids out. Each other task says where it differs."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, ClassVar, NamedTuple, Self

from ...transforms.clean.rows import cleaning_step
from ...transforms.custom.rows import user_step
from ...transforms.custom.source import NamedFunction
from ...transforms.engine.findings import Findings
from ...transforms.engine.step import Step
from ...transforms.engine.workspace import Workspace
from ...transforms.filter.rows import (
    filtering_steps,
    length_step,
    quality_steps,
    steps_before_cleaning,
)
from ...transforms.read.columns import Selection, fold
from ...transforms.read.files import InputFile
from ...transforms.read.formats import holds_pages
from ...transforms.read.pages import PAGE_COLUMNS
from ...transforms.tokenize.staged import StagedTokenizer
from ...transforms.vocabulary.preparing import Tokenizers
from ...transforms.write.shards import Extra
from ..config import Config

_COLUMNS_NAMED = 8


class Vocabulary(NamedTuple):
    """A tokenizer that is written to the output, and the columns whose words it may learn."""

    base: StagedTokenizer
    columns: tuple[str, ...] = ("text",)
    table: str = "vocabulary.parquet"


@dataclass(frozen=True)
class Text:
    config: Config
    declared: tuple[str, ...] = ()
    """The classes or tags that the input's files give for their numbers."""
    has_pages: bool = False
    """Whether the input holds web pages."""

    has_pairs: ClassVar[bool] = False
    compared: ClassVar[str | None] = None
    """A column in which copies should agree."""
    annotated_text: ClassVar[Callable[..., dict[str, Any]] | None] = None
    """Set where records have shapes of the task's own: it takes one and gives its text."""

    def for_input(self, files: list[InputFile]) -> Self:
        """With what the task has to learn from the files."""
        given = self.config.input
        has_pages = bool(given.html_column) or any(holds_pages(file, given) for file in files)
        return replace(self, has_pages=has_pages)

    def selection(self) -> Selection:
        selection = Selection.of(self.config.input, self.config.needed_columns, self.has_pairs)
        if not self.has_pages or self.config.tokenize.pack:
            return selection
        kept = set(map(fold, self.config.input.keep_columns))
        added = {name: name for name in PAGE_COLUMNS if name not in kept}
        return replace(selection, others={**added, **selection.others}, optional=frozenset(added))

    def cleaning_step(self) -> Step:
        return cleaning_step(self.config.clean)

    def row_steps(self, functions: list[NamedFunction]) -> list[Step]:
        """Cleaning is the first that drops rows, so that none keeps a name that it masks."""
        options, masks = self.config.filter, self.config.clean.masks_in_use
        own, filters = map(user_step, functions), filtering_steps(options, masks)
        filters += [] if self.config.dedup.lines else quality_steps(options, masks)
        return [*steps_before_cleaning(options), self.cleaning_step(), *own, *filters]

    def steps_after_lines(self) -> list[Step]:
        """With `dedup.lines`, a document is judged by what is left of it."""
        options, masks = self.config.filter, self.config.clean.masks_in_use
        return [length_step(options, masks), *quality_steps(options, masks)]

    def check(self, tokenizers: Tokenizers, call: Callable[..., Any]) -> None:
        """Refuses what only this task cannot work with. `call` runs a function elsewhere."""

    def tokenizer_folders(self) -> list[str]:
        """Within the output, one for each vocabulary."""
        return ["tokenizer"]

    def vocabularies(self, tokenizers: Tokenizers) -> list[Vocabulary]:
        return [Vocabulary(tokenizers.source)]

    def last_stages(self, extended: list[Any], tokenizers: Tokenizers) -> list[Any]:
        """`extended` has a collection for each vocabulary, whose element is its tokenizer, or is empty."""
        from ...transforms.tokenize.transform import Tokenize

        return [Tokenize(tokenizer, self.config.tokenize) for tokenizer in extended]

    def sink(self) -> Extra | None:
        """Writes files of the task's own beside each shard."""
        return None

    def files(self) -> list[str]:
        """Globs of those files within the output."""
        return []

    def figures(self, findings: Findings, workspace: Workspace) -> dict[str, Any]:
        """What it adds to the manifest."""
        return {}

    def notices(self, left_out: list[str]) -> list[str]:
        """`left_out` are the input's columns that nothing used."""
        if not left_out:
            return []
        labels = next((name for name in left_out if fold(name) in ("label", "labels")), None)
        shown = sorted(left_out, key=lambda name: name != labels)
        listed = ", ".join(shown[:_COLUMNS_NAMED]) + (", …" if shown[_COLUMNS_NAMED:] else "")
        notice = f"Columns that were left out: {listed}. input.keep_columns keeps them."
        if labels and type(self) is Text:
            notice += f' To train on "{labels}", --set task=classification'
        return [notice]
