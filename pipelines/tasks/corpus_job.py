"""What a run over a corpus checks before its graph, and writes after it."""

import os
from collections.abc import Callable
from functools import partial
from typing import Any

from ...transforms.clean.pseudonyms import key_check
from ...transforms.custom.source import NamedFunction
from ...transforms.dedup import against
from ...transforms.dedup.held_out import Corpus
from ...transforms.dedup.keys import recipe
from ...transforms.dedup.stored import KEY_FILES
from ...transforms.engine import storage
from ...transforms.engine.findings import Findings
from ...transforms.engine.output import CARD, REPORT
from ...transforms.engine.workspace import Workspace
from ...transforms.filter.rows import LISTS, with_lists_of_files
from ...transforms.read.files import InputFile, Listing, list_files, with_targets
from ...transforms.read.formats import holds_pages
from ...transforms.read.numbering import LeftOut
from ...transforms.read.sources import most_readers, probe
from ...transforms.split.given import split_files
from ...transforms.split.options import SplitOptions
from ...transforms.split.plan import SplitPlan
from ...transforms.tokenize.frame import Frame
from ...transforms.tokenize.options import WORDS
from ...transforms.tokenize.packing import document_frame
from ...transforms.tokenize.staged import NEW_TOKENS
from ...transforms.vocabulary.candidates import CANDIDATES_FILE
from ...transforms.vocabulary.preparing import (
    NoTokenizer,
    SavedTokenizer,
    Tokenizers,
    WantedTokenizer,
)
from ...transforms.vocabulary.word_lists import with_words_of_files
from ...transforms.write.formats import DROPPED_FILES, all_shard_files
from ..config import Config
from ..output.manifest import KEY_PART, STEPS_PART
from ..report.documents import write_documents
from ..report.figures import figures_of
from . import Finisher, given_data
from .choice import task_for
from .text import Text


class CorpusJob:
    def __init__(self, config: Config, output: str | None, data: InputFile | None = None) -> None:
        given = config.input
        listing = (
            Listing([data], [])
            if data
            else list_files(given.all_paths, output, given.has_documents)
        )
        if any(holds_pages(file, given) for file in listing.files):
            config = config.for_documents()
        self.stated = config
        lists = {
            "vocabulary": with_words_of_files(config.vocabulary),
            "filter": with_lists_of_files(config.filter),
        }
        config = config.model_copy(update=lists)
        self.config, self.task = config, task_for(config).for_input(listing.files)
        self._functions = [NamedFunction.find(name) for name in config.steps]
        self.selection, self.steps = self.task.selection(), self.task.row_steps(self._functions)
        files = with_targets(listing.files, config.input.target_paths, output)
        # These keys alone, so that the checkpoint does not depend on the rest of the config.
        options = SplitOptions(**{key: getattr(config, key) for key in SplitOptions.model_fields})
        self.files, self._splits, self._notices = split_files(files, config.input, options, output)
        self._data, self._skipped = data, listing.skipped
        corpus = Corpus(
            options=config.input,
            endings=frozenset(file.suffix for file in self.files),
            has_pairs=self.task.has_pairs,
            annotated_text=type(self.task).annotated_text,
        )
        made_by = recipe(config.clean, len(self.selection.texts))
        self._against = against.resolve(config.dedup.against, corpus, made_by, output)
        self._overlap = against.overlap_sets(config.dedup.overlap, corpus, output)

    @property
    def useful_processes(self) -> int:
        return most_readers([*self.files, *self._test_files()]) + len(self._against.outputs)

    def _test_files(self) -> list[InputFile]:
        return [*self._against.files, *(file for own in self._overlap for file in own.files)]

    def _input(self) -> list[InputFile]:
        return [side for file in self.files for side in (file, file.target) if side]

    def paths(self) -> list[str]:
        files = [*(() if self._data else self._input()), *self._test_files()]
        return [file.path for file in files] + [keys.folder for keys in self._against.outputs]

    def check(self, call: Callable[..., Any]) -> None:
        probe(self.files, self.config.input, self.selection)
        config, options = self.config, self.config.tokenize
        self._saved: SavedTokenizer | NoTokenizer = NoTokenizer()
        if config.tokenizer:
            wanted = WantedTokenizer(
                config.tokenizer,
                has_pairs=self.task.has_pairs,
                extends=config.vocabulary.extends,
                source_language=options.source_language,
                target_language=options.target_language,
            )
            self._saved = SavedTokenizer(wanted, call)
        self.tokenizers = tokenizers = self._saved.in_place()
        self.task.check(tokenizers, call)
        # These refuse a length that cannot work.
        (document_frame if options.keeps_documents_whole else Frame.of)(tokenizers.source, options)
        Frame.of(tokenizers.target, options.for_target())

    def stamps(self) -> dict[str, Any]:
        return {
            "input": [file.identity for file in self.files],
            "content of dedup.against": self._against.stamps(),
            "content of dedup.overlap": [f.identity for own in self._overlap for f in own.files],
            STEPS_PART: [function.source_hash for function in self._functions],
            "words to include and exclude": [
                self.config.vocabulary.include,
                self.config.vocabulary.exclude,
            ],
            "lists of the filters": [getattr(self.config.filter, key) for key in LISTS],
            KEY_PART: key_check(self.config.clean),
            "tokenizer": self._saved.content_hash,
        }

    def prepare(self, workspace: Workspace) -> None:
        if self._data and (storage.is_remote(workspace.root) or self.config.shared_paths):
            self.files = [given_data.copy(self._data, workspace.root)]
        self.tokenizers = self._saved.stage(workspace.path("tokenizer"))

    def outputs(self) -> list[str]:
        config, staged = self.config, self.tokenizers.source.folder
        names = [CARD, REPORT, DROPPED_FILES, *KEY_FILES, *self.task.files()]
        names += [
            glob
            for format in config.output.formats
            for split in self._splits.names
            for glob in all_shard_files(format, split)
        ]
        for words in self.task.vocabularies(self.tokenizers):
            names += [words.table, words.table.removesuffix("parquet") + "csv"]
        if not config.tokenizer:
            return names
        if config.tokenizer != WORDS:
            names.append(CANDIDATES_FILE)
        files = [entry.path[len(staged) + 1 :] for entry in storage.files_below(staged)]
        if config.vocabulary.extends:
            files.append(NEW_TOKENS)
        return names + [f"{place}/{f}" for place in self.task.tokenizer_folders() for f in files]

    def build(self, pipeline: Any, workspace: Workspace) -> Any:
        from .graph import clean_rows, deduplicate_rows, write_rows

        parts = clean_rows(pipeline, self.task, self.files, self._splits, self.steps, workspace)
        parts = deduplicate_rows(parts, self.task, self._against, self._overlap, workspace)
        return write_rows(parts, self.task, self._splits, self.tokenizers)

    def finisher(self, workspace: Workspace) -> Finisher:
        notices = [
            text for own in (*self._against.test_sets, *self._overlap) for text in own.notices
        ]
        notices += self._notices
        if self._skipped:
            names = ", ".join(os.path.basename(path) for path in self._skipped[:5])
            notices.append(f"Not read, as no data ({len(self._skipped):,}): {names}")
        return partial(_finish, self.task, self._splits, workspace, self.tokenizers, notices)


def _finish(
    task: Text,
    splits: SplitPlan,
    workspace: Workspace,
    tokenizers: Tokenizers,
    notices: list[str],
    findings: Findings,
) -> dict[str, Any]:
    left_out = findings.get(LeftOut).columns
    findings.notices.update(notices, task.notices(sorted(left_out, key=left_out.__getitem__)))
    figures = figures_of(task, splits, findings, workspace, tokenizers)
    write_documents(task.config, splits.names, figures, findings, workspace)
    return figures
