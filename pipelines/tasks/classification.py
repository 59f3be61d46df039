"""Texts or sentence pairs with a class, several classes or a score in; `labels` and ids out."""

import json
from collections.abc import Callable
from dataclasses import replace
from typing import Any, Self

from ...transforms.classify.counting import ClassFigures, class_counter
from ...transforms.classify.values import LABEL, LabelReader, label_reading_step
from ...transforms.custom.source import NamedFunction
from ...transforms.engine import storage
from ...transforms.engine.batch import needed_column
from ...transforms.engine.findings import Findings
from ...transforms.engine.output import LABELS_FILE
from ...transforms.engine.step import Step
from ...transforms.engine.workspace import Workspace
from ...transforms.read.class_names import declared_classes
from ...transforms.read.columns import Selection
from ...transforms.read.files import InputFile
from ...transforms.tokenize.sentence_pairs import PairFrame
from ...transforms.vocabulary.preparing import Tokenizers
from ...transforms.write.shards import Extra
from .text import Text, Vocabulary

_TAKEN_BY_TRAINER = ("label", "labels", "label_ids")
"""Transformers' Trainer would take a kept column of such a name in place of `labels`."""


class Classification(Text):
    compared = LABEL

    @property
    def _reader(self) -> LabelReader:
        columns = self.config.input.label_column or ("label",)
        fixed = self.config.labels or self.declared or (columns if columns[1:] else ())
        return LabelReader(columns, self.config.classification, fixed, self.declared)

    def for_input(self, files: list[InputFile]) -> Self:
        column, *others = self._reader.columns
        task = super().for_input(files)
        return task if others else replace(task, declared=declared_classes(files, (column,)))

    def selection(self) -> Selection:
        selection = super().selection()
        others = {
            needed_column(own) if name in _TAKEN_BY_TRAINER else name: own
            for name, own in selection.others.items()
        }
        labels = {needed_column(column): column for column in self._reader.columns}
        named_by = dict.fromkeys(labels, "input.label_column")
        return replace(selection, others=others | labels, named_by=named_by)

    def row_steps(self, functions: list[NamedFunction]) -> list[Step]:
        return [*super().row_steps(functions), label_reading_step(self._reader)]

    def check(self, tokenizers: Tokenizers, call: Callable[..., Any]) -> None:
        if self.config.input.pair_column and self.config.tokenizer:
            PairFrame.of(tokenizers.source, self.config.tokenize)

    def vocabularies(self, tokenizers: Tokenizers) -> list[Vocabulary]:
        return [Vocabulary(tokenizers.source, tuple(self.selection().texts))]

    def last_stages(self, extended: list[Any], tokenizers: Tokenizers) -> list[Any]:
        from ...transforms.classify.transform import LabelRows

        return [LabelRows(self._reader), *super().last_stages(extended, tokenizers)]

    def sink(self) -> Extra:
        return class_counter

    def files(self) -> list[str]:
        return [LABELS_FILE]

    def figures(self, findings: Findings, workspace: Workspace) -> dict[str, Any]:
        names = json.loads(storage.read(workspace.output_path(LABELS_FILE)))
        splits = findings.each(ClassFigures)
        has_lists = any(figures.rows_with_lists for figures in splits.values())
        has_scores = any(figures.rows_with_scores for figures in splits.values())
        kind = "single" if names else "regression" if has_scores else None
        return {
            "labels": names,
            "label_kind": "multiple" if has_lists else kind,
            "classes": {
                split: {name: figures.rows[id] for id, name in enumerate(names)}
                for split, figures in splits.items()
                if names
            },
        }

    def notices(self, left_out: list[str]) -> list[str]:
        taken = (name for name in self.config.input.keep_columns if name in _TAKEN_BY_TRAINER)
        cause = "was not kept, since Trainer would take it for `labels`"
        return [*super().notices(left_out), *(f'The column "{name}" {cause}.' for name in taken)]
