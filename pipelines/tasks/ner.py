"""Annotated texts in; cleaned texts, their entities and token labels out."""

import json
from collections.abc import Callable
from dataclasses import replace
from typing import Any, Self

from ...transforms.engine import storage
from ...transforms.engine.errors import InputError
from ...transforms.engine.findings import Findings
from ...transforms.engine.output import LABELS_FILE, SHARD_NUMBERS
from ...transforms.engine.step import Step
from ...transforms.engine.workspace import Workspace
from ...transforms.read.class_names import declared_classes
from ...transforms.read.columns import Selection
from ...transforms.read.files import InputFile
from ...transforms.read.tags import tag_list
from ...transforms.spans import annotations, carrying
from ...transforms.spans.docbin import check_language
from ...transforms.spans.figures import AffectedSpans, SpanFigures
from ...transforms.spans.labels import entity_listing_step
from ...transforms.spans.sink import span_sink
from ...transforms.spans.table import SIGNATURE
from ...transforms.spans.tagged import TAG_KEYS
from ...transforms.vocabulary.preparing import Tokenizers
from ...transforms.write.shards import Extra
from .text import Text


class Ner(Text):
    compared = SIGNATURE
    annotated_text = staticmethod(annotations.text_alone)

    def for_input(self, files: list[InputFile]) -> Self:
        keys = self.config.input.spans_column or TAG_KEYS
        return replace(self, declared=declared_classes(files, keys))

    def selection(self) -> Selection:
        config = self.config
        numbered = self.declared or (config.labels if "O" in config.labels else ())
        keys = config.input.spans_column
        return annotations.with_spans(super().selection(), config.ner, keys, numbered)

    def cleaning_step(self) -> Step:
        return carrying.span_cleaning_step(self.config.clean)

    def check(self, tokenizers: Tokenizers, call: Callable[..., Any]) -> None:
        if not tokenizers.source.engine:
            raise InputError(
                f"{self.config.tokenizer} gives no offsets, which labels need. "
                "Choose a fast tokenizer."
            )
        if "spacy" in self.config.output.formats:
            call(check_language, self.config.ner.language)

    def last_stages(self, extended: list[Any], tokenizers: Tokenizers) -> list[Any]:
        from ...transforms.engine.rows import Steps
        from ...transforms.spans.transform import LabelTokens

        labels = self.config.labels or self.declared
        if not extended:
            return [
                "ListEntities" >> Steps(entity_listing_step(tag_list(labels) if labels else ()))
            ]
        return [LabelTokens(extended[0], self.config.tokenize, self.config.ner, labels)]

    def sink(self) -> Extra:
        return span_sink(self.config.ner, "spacy" in self.config.output.formats)

    def files(self) -> list[str]:
        return [LABELS_FILE, f"spans/*-{SHARD_NUMBERS}.parquet"]

    def figures(self, findings: Findings, workspace: Workspace) -> dict[str, Any]:
        spans, affected = findings.get(SpanFigures), findings.each(AffectedSpans)
        reasons = {
            fate: {why: some.by_fate[fate] for why, some in affected.items() if some.by_fate[fate]}
            for fate in ("lost", "changed")
        }
        figures = {"spans": {"read": spans.read, "kept": spans.kept_by_label.total(), **reasons}}
        if self.config.tokenizer is None:
            return figures
        return {"labels": json.loads(storage.read(workspace.output_path(LABELS_FILE))), **figures}
