"""What a run over a corpus checks before its graph, and writes after it."""

import importlib
import os
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

from ...transforms.custom.source import NamedFunction
from ...transforms.dedup import against
from ...transforms.dedup.held_out import Corpus
from ...transforms.dedup.keys import recipe
from ...transforms.dedup.stored import KEY_FILES
from ...transforms.engine import storage
from ...transforms.engine.errors import InputError
from ...transforms.engine.findings import Findings
from ...transforms.engine.output import CARD, REPORT, SHARD_NUMBERS
from ...transforms.engine.step import Step
from ...transforms.engine.workspace import Workspace
from ...transforms.read.columns import Selection
from ...transforms.read.files import InputFile, Listing, list_files, with_targets
from ...transforms.read.sources import most_readers, probe
from ...transforms.spans import annotations
from ...transforms.spans.table import LABELS_FILE
from ...transforms.tokenize.frame import Frame
from ...transforms.tokenize.options import WORDS
from ...transforms.tokenize.staged import NEW_TOKENS
from ...transforms.vocabulary.preparing import SavedTokenizer, Tokenizers, Wanted
from ...transforms.write.formats import DROPPED_FILES, shard_files
from ..config import Config
from ..output.manifest import STEPS_PART
from ..report.documents import write_documents
from ..report.figures import figures_of
from . import Finisher, given_data
from .steps import row_steps, selection_of


@dataclass(frozen=True)
class Plan:
    """All that a task's graph is built from."""

    config: Config
    workspace: Workspace
    files: list[InputFile]
    selection: Selection
    against: against.Against
    steps: list[Step]
    tokenizers: Tokenizers


class CorpusJob:
    def __init__(self, config: Config, output: str | None, data: InputFile | None = None) -> None:
        self.config, self.selection, self.steps = config, selection_of(config), row_steps(config)
        listing = Listing([data], []) if data else list_files(config.input.paths, output)
        self.files = with_targets(listing.files, config.input.target_paths, output)
        self._data, self._skipped = data, listing.skipped
        corpus = Corpus(
            options=config.input,
            endings=frozenset(file.suffix for file in self.files),
            has_pairs=config.task == "translation",
            annotated_text=annotations.text_alone if config.task == "ner" else None,
        )
        made_by = recipe(config.clean, len(self.selection.texts))
        self._against = against.resolve(config.dedup.against, corpus, made_by, output)

    @property
    def useful_processes(self) -> int:
        return most_readers([*self.files, *self._against.files]) + len(self._against.outputs)

    def _input(self) -> list[InputFile]:
        return [side for file in self.files for side in (file, file.target) if side]

    def paths(self) -> list[str]:
        files = [*(() if self._data else self._input()), *self._against.files]
        return [file.path for file in files] + [keys.folder for keys in self._against.outputs]

    def check_input(self) -> None:
        probe(self.files, self.config.input, self.selection)

    def stamps(self, call: Callable[..., Any]) -> dict[str, Any]:
        config, options = self.config, self.config.tokenize
        if "spacy" in config.output.formats:
            from ...transforms.spans.docbin import check_language

            call(check_language, config.ner.language)
        wanted = Wanted(
            config.tokenizer,
            has_pairs=config.task == "translation",
            extends=config.vocabulary.extends,
            source_language=options.source_language,
            target_language=options.target_language,
        )
        self._saved = SavedTokenizer(wanted, call)
        return {
            "input": [file.identity for file in self.files],
            "content of dedup.against": self._against.stamps(),
            STEPS_PART: [NamedFunction.find(name).source_hash for name in config.steps],
            "tokenizer": self._saved.content_hash,
        }

    def prepare(self, workspace: Workspace) -> None:
        config = self.config
        if self._data and (storage.is_remote(workspace.root) or config.shared_paths):
            self.files = [given_data.copy(self._data, workspace.root)]
        self.tokenizers = source, target = self._saved.stage(workspace.path("tokenizer"))
        if config.task == "ner" and not source.engine:
            raise InputError(
                f"{config.tokenizer} gives no offsets, which labels need. Choose a fast tokenizer."
            )
        Frame.of(source, config.tokenize)  # Refuses a length that cannot work.
        Frame.of(target, config.tokenize.for_target())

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
        if config.vocabulary.extends:
            files.append(NEW_TOKENS)
        return names + [f"{folder}/{name}" for folder in folders for name in files]

    def build(self, pipeline: Any, workspace: Workspace) -> Any:
        plan = Plan(
            config=self.config,
            workspace=workspace,
            files=self.files,
            selection=self.selection,
            against=self._against,
            steps=self.steps,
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
    findings.notices.update(notices)
    figures = figures_of(config, findings, workspace, tokenizers)
    write_documents(config, figures, findings, workspace)
    return figures
