"""The stage of `task: ner` that makes labels, for Beam."""

import json
from collections.abc import Iterable

import apache_beam as beam

from ..engine import storage
from ..engine.beam import LightWork
from ..engine.checkpoint import Checkpoint
from ..engine.fingerprint import fingerprint
from ..engine.output import LABELS_FILE
from ..engine.rows import Rows, Stage
from ..read.tags import tag_list, tags_of_types
from ..tokenize.options import TokenizeOptions
from ..tokenize.rows import tokenizing_step
from ..tokenize.staged import StagedTokenizer
from ..tokenize.transform import GivenTokenizer, coming
from .labels import label_names, label_tokens
from .options import NerOptions


class LabelTokens(Stage):
    """Adds `input_ids`, `labels` and `entities`, and writes the one label list of all shards."""

    def __init__(
        self,
        tokenizer: GivenTokenizer,
        tokenize: TokenizeOptions,
        options: NerOptions,
        labels: tuple[str, ...] = (),
    ) -> None:
        """`labels` fixes the entity types, or the tags."""
        super().__init__()
        self._labels = labels
        self._tokenizer, self._tokenize, self._options = tokenizer, tokenize, options

    def apply_to(self, rows: Rows) -> Rows:
        tokenizer, checkpoint = coming(self._tokenizer, rows), rows.checkpoint("labels")
        names = rows.read(checkpoint, label_names) | beam.CombineGlobally(_union)
        side = beam.pvalue.AsSingleton(tokenizer.collection)
        both = names | LightWork(_write_labels, side, self._labels, checkpoint)
        step = tokenizing_step("label tokens", label_tokens, self._tokenize, self._options)
        return rows.then_with(step, both, fingerprint(tokenizer.made_by, self._labels))


def _union(sets: Iterable[frozenset[str]]) -> frozenset[str]:
    return frozenset().union(*sets)


def _write_labels(
    names: frozenset[str],
    tokenizer: StagedTokenizer,
    labels: tuple[str, ...],
    checkpoint: Checkpoint,
) -> tuple[StagedTokenizer, list[str]]:
    tags = tag_list(labels) if labels else tags_of_types(sorted(names))
    storage.write(checkpoint.output_path(LABELS_FILE), json.dumps(tags).encode())
    return tokenizer, tags
