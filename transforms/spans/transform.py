"""The stages of `task: ner` for Beam."""

import json
from collections.abc import Iterable

import apache_beam as beam

from ..clean.options import CleanOptions
from ..engine import storage
from ..engine.beam import LightWork, Then, Work
from ..engine.workspace import Workspace
from ..tokenize.options import TokenizeOptions
from ..tokenize.staged import StagedTokenizer
from ..tokenize.transform import as_argument, within_memory
from .carrying import clean_with_spans
from .labels import label_names, label_tokens
from .options import NerOptions
from .table import LABELS_FILE, label_list


class CleanWithSpans(beam.PTransform):
    """Like `CleanText`, and each span moves with its text."""

    def __init__(self, options: CleanOptions | None = None) -> None:
        super().__init__()
        self._options = options or CleanOptions()

    def expand(self, parts: beam.PCollection) -> beam.PCollection:
        return parts | Then(clean_with_spans, self._options)


class LabelTokens(beam.PTransform):
    """Adds `input_ids`, `labels` and `entities`, and stages the one label list of all shards."""

    def __init__(
        self,
        workspace: Workspace,
        tokenizer: StagedTokenizer | beam.PCollection,
        tokenize: TokenizeOptions,
        options: NerOptions,
    ) -> None:
        super().__init__()
        self._workspace, self._tokenizer, self._options = workspace, tokenizer, (tokenize, options)

    def expand(self, parts: beam.PCollection) -> beam.PCollection:
        names = (
            parts
            | Work(label_names)
            | beam.CombineGlobally(_union)
            | LightWork(_stage, self._workspace)
        )
        arguments = (as_argument(self._tokenizer), beam.pvalue.AsSingleton(names), *self._options)
        return within_memory(parts, self._options[0]) | Then(label_tokens, *arguments)


def _union(sets: Iterable[frozenset[str]]) -> frozenset[str]:
    return frozenset().union(*sets)


def _stage(names: frozenset[str], workspace: Workspace) -> tuple[str, ...]:
    storage.write(workspace.output_path(LABELS_FILE), json.dumps(label_list(names)).encode())
    return tuple(sorted(names))
