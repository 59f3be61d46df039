"""What a run over a corpus checks before its graph, and writes after it."""

import importlib
import os
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

from ...transforms.dedup import against
from ...transforms.dedup.held_out import Corpus
from ...transforms.dedup.keys import recipe
from ...transforms.dedup.stored import KEY_FILES
from ...transforms.engine import storage
from ...transforms.engine.findings import Findings
from ...transforms.engine.output import CARD, REPORT, SHARD_NUMBERS
from ...transforms.engine.workspace import Workspace
from ...transforms.read.columns import Selection
from ...transforms.read.files import InputFile, list_files, with_targets
from ...transforms.read.sources import is_one_small_source, probe
from ...transforms.spans import annotations
from ...transforms.spans.table import LABELS_FILE
from ...transforms.tokenize.options import WORDS
from ...transforms.tokenize.staged import NEW_TOKENS
from ...transforms.vocabulary.preparing import Tokenizers, prepare_tokenizers
from ...transforms.write.shards import DROPPED_FILES, shard_files
from ..config import Config
from ..report.documents import write_documents
from ..report.figures import figures_of
from . import Finisher


def selection_of(config: Config) -> Selection:
    selection = Selection.of(config.input, config.needed_columns, config.task == "translation")
    if config.task == "ner":
        return annotations.with_spans(selection, config.ner, config.input.spans_column)
    return selection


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
        corpus = Corpus(
            options=config.input,
            endings=frozenset(file.suffix for file in self.files),
            has_pairs=config.task == "translation",
            annotated_text=annotations.text_alone if config.task == "ner" else None,
        )
        self._against = against.resolve(config.dedup.against, corpus, self._recipe, output)

    @property
    def is_small(self) -> bool:
        """Done in less time than a second process takes to load the tokenizer."""
        alone = not self._against.outputs and not self._against.test_sets
        return alone and is_one_small_source(self.files)

    def paths(self) -> list[str]:
        """What the workers read."""
        targets = [file.target for file in self.files if file.target]
        files = [file.path for file in (*self.files, *targets, *self._against.files)]
        return files + [keys.folder for keys in self._against.outputs]

    def check_input(self) -> None:
        probe(self.files, self.config.input, self.selection)

    def stamps(self) -> dict[str, Any]:
        files = [side for file in self.files for side in (file, file.target) if side]
        return {
            "input": [(file.path, file.name, file.size, file.stamp) for file in files],
            "content of dedup.against": self._against.stamps(),
        }

    def prepare(self, workspace: Workspace, call: Callable[..., Any]) -> None:
        config = self.config
        arguments = (config.tokenizer, config.task, config.tokenize, config.vocabulary)
        self.tokenizers: Tokenizers = call(prepare_tokenizers, workspace, *arguments)
        if "spacy" in config.output.formats:
            from ...transforms.spans.docbin import check_language

            call(check_language, config.ner.language)

    def outputs(self) -> list[str]:
        config, staged = self.config, self.tokenizers.source.folder
        names = [CARD, REPORT, DROPPED_FILES, *KEY_FILES, "vocabulary.parquet", "vocabulary.csv"]
        names += [shard_files(f, split) for f in config.output.formats for split in config.split]
        if config.task == "ner":
            names += [LABELS_FILE, f"spans/*-{SHARD_NUMBERS}.parquet"]
        folders = ["tokenizer"]
        if config.task == "translation" and config.tokenizer == WORDS:
            folders = ["tokenizer/source", "tokenizer/target"]
            names += ["vocabulary-target.parquet", "vocabulary-target.csv"]
        files = [entry.path[len(staged) + 1 :] for entry in storage.files_below(staged)]
        if config.vocabulary.add or config.vocabulary.include:
            files.append(NEW_TOKENS)
        return names + [f"{folder}/{name}" for folder in folders for name in files]

    def build(self, pipeline: Any, workspace: Workspace) -> Any:
        plan = Plan(
            config=self.config,
            workspace=workspace,
            files=self.files,
            selection=self.selection,
            against=self._against,
            recipe=self._recipe,
            tokenizers=self.tokenizers,
        )
        return importlib.import_module(f"..{self.config.task}", __name__).build(pipeline, plan)

    def finisher(self, workspace: Workspace) -> Finisher:
        without_secrets = self.config.model_copy(update={"beam": {}})
        notices = [text for test_set in self._against.test_sets for text in test_set.notices]
        if self._skipped:
            names = ", ".join(os.path.basename(path) for path in self._skipped[:5])
            notices.append(f"Not read, as no data ({len(self._skipped):,}): {names}")
        return partial(_finish, without_secrets, workspace, self.tokenizers, notices)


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
