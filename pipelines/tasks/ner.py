"""Annotated texts in; cleaned texts, their entities and token labels out."""

import json
from collections.abc import Callable
from typing import Any

from ...transforms.engine import storage
from ...transforms.engine.errors import InputError
from ...transforms.engine.findings import Findings
from ...transforms.engine.output import SHARD_NUMBERS
from ...transforms.engine.step import Step
from ...transforms.engine.workspace import Workspace
from ...transforms.read.columns import Selection
from ...transforms.spans import annotations, carrying
from ...transforms.spans.docbin import check_language
from ...transforms.spans.figures import AffectedSpans, SpanFigures
from ...transforms.spans.sink import span_sink
from ...transforms.spans.table import LABELS_FILE, SIGNATURE
from ...transforms.vocabulary.preparing import Tokenizers
from ...transforms.write.shards import Extra
from .text import Text


class Ner(Text):
    compared = SIGNATURE
    annotated_text = staticmethod(annotations.text_alone)

    def selection(self) -> Selection:
        keys = self.config.input.spans_column
        return annotations.with_spans(super().selection(), self.config.ner, keys)

    def cleaning_step(self) -> Step:
        return carrying.cleaning_step(self.config.clean)

    def check(self, tokenizers: Tokenizers, call: Callable[..., Any]) -> None:
        if not tokenizers.source.engine:
            raise InputError(
                f"{self.config.tokenizer} gives no offsets, which labels need. "
                "Choose a fast tokenizer."
            )
        if "spacy" in self.config.output.formats:
            call(check_language, self.config.ner.language)

    def tokenizing_stage(self, extended: list[Any], tokenizers: Tokenizers) -> Any:
        from ...transforms.spans.transform import LabelTokens

        return LabelTokens(extended[0], self.config.tokenize, self.config.ner)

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
        return {
            "labels": json.loads(storage.read(workspace.output_path(LABELS_FILE))),
            "spans": {"read": spans.read, "kept": spans.kept_by_label.total(), **reasons},
        }
