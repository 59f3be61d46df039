"""What a run over a corpus checks before its graph, and writes after it."""

import importlib
import os
from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import dataclass
from functools import partial
from typing import Any

from ...transforms.core import storage
from ...transforms.core.findings import Findings
from ...transforms.core.later import later
from ...transforms.core.workspace import Workspace
from ...transforms.dedup import against
from ...transforms.dedup.keys import recipe
from ...transforms.read.columns import Selection
from ...transforms.read.files import InputFile, list_files, with_targets
from ...transforms.read.sources import is_one_small_source, probe
from ...transforms.spans import annotations
from ...transforms.tokenize.preparing import Tokenizers, prepare_tokenizers
from ..config import Config
from ..figures import figures_of
from ..report import write_documents


def selection_of(config: Config) -> Selection:
    selection = Selection.of(config.input, config.needed_columns, config.task == "translation")
    return annotations.with_spans(selection, config.ner) if config.task == "ner" else selection


@dataclass(frozen=True)
class Plan:
    """All that a task's graph is built from."""

    config: Config
    workspace: Workspace
    files: list[InputFile]
    selection: Selection
    against: against.Against
    recipe: dict[str, Any]
    tokenizers: Tokenizers


class CorpusJob:
    def __init__(self, config: Config, output: str | None) -> None:
        self.config, self.selection = config, selection_of(config)
        listing = list_files(config.input.paths, output)
        self.files = with_targets(listing.files, config.input.target_paths, output)
        self.size = sum(file.size for file in self.files)
        self._skipped = listing.skipped
        self._recipe = recipe(config.clean, len(self.selection.texts))
        self._against = against.resolve(config.dedup.against, self._recipe, output)

    @property
    def is_small(self) -> bool:
        """Done in less time than a second process takes to load the tokenizer."""
        alone = not self._against.outputs and not self._against.test_sets
        return alone and is_one_small_source(self.files)

    def paths(self) -> list[str]:
        """What the workers read."""
        test_sets = [file for files in self._against.test_sets.values() for file in files]
        targets = [file.target for file in self.files if file.target]
        files = [file.path for file in (*self.files, *targets, *test_sets)]
        return files + [keys.folder for keys in self._against.outputs]

    def stamps(self) -> dict[str, Any]:
        name = self.config.tokenizer
        is_folder = storage.is_remote(name) or os.path.isdir(os.path.expanduser(name))
        tokenizer = storage.files_below(storage.absolute(name)) if is_folder else []
        files = [side for file in self.files for side in (file, file.target) if side]
        return {
            "input": [(file.path, file.name, file.size, file.stamp) for file in files],
            "tokenizer": sorted((file.path, file.size, file.stamp) for file in tokenizer),
            "content of dedup.against": self._against.stamps(),
        }

    def prepare(self, workspace: Workspace, call: Callable[..., Any]) -> Tokenizers:
        """Fails here, before any work, on a wrong column, tokenizer or length."""
        config = self.config
        probe(self.files, config.input, self.selection)
        arguments = (config.tokenizer, config.task, config.tokenize, config.vocabulary)
        tokenizers: Tokenizers = call(prepare_tokenizers, workspace, *arguments)
        if "spacy" in config.output.formats:
            from ...transforms.spans.docbin import check_language

            call(check_language, config.ner.language)
        return tokenizers

    def build(self, pipeline: Any, workspace: Workspace, preparing: Future[Tokenizers]) -> Any:
        build = importlib.import_module(f"..{self.config.task}", __name__).build
        known = (self.config, workspace, self.files, self.selection, self._against, self._recipe)
        return build(pipeline, Plan(*known, _tokenizers_of(preparing)))

    def finisher(self, workspace: Workspace, preparing: Future[Tokenizers]) -> Callable[..., Any]:
        without_secrets = self.config.model_copy(update={"beam": {}})
        names = ", ".join(os.path.basename(path) for path in self._skipped[:5])
        notices = [f"Not read, as no data ({len(self._skipped):,}): {names}"] * bool(names)
        return partial(_finish, without_secrets, workspace, _tokenizers_of(preparing), notices)


def _tokenizers_of(preparing: Future[Tokenizers]) -> Tokenizers:
    return Tokenizers(later(preparing, "source"), later(preparing, "target"))


def _finish(
    config: Config,
    workspace: Workspace,
    tokenizers: Tokenizers,
    notices: list[str],
    findings: Findings,
) -> dict[str, Any]:
    findings.count("notices", dict.fromkeys(notices, 1))
    figures = figures_of(config, findings, workspace, tokenizers)
    write_documents(config, figures, findings, workspace)
    return figures
