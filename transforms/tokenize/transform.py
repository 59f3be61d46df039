"""The tokenizing stage for Beam."""

from dataclasses import replace
from typing import Any

import apache_beam as beam

from ..engine.beam import Then, Work
from ..engine.part import Part
from .options import TokenizeOptions
from .pairs import tokenize_pairs
from .rows import show_sample, tokenize_rows
from .staged import StagedTokenizer

_PADDED_TOKENS_AT_ONCE = 1 << 22


def as_argument(tokenizer: StagedTokenizer | beam.PCollection) -> Any:
    is_computed = isinstance(tokenizer, beam.PCollection)
    return beam.pvalue.AsSingleton(tokenizer) if is_computed else tokenizer


def within_memory(parts: beam.PCollection, options: TokenizeOptions) -> beam.PCollection:
    """Padding can make a part of short rows a hundred times its size."""
    if options.padding == "none":
        return parts
    length = max(options.max_length or 1024, options.max_target_length or 0)
    return parts | beam.Map(_in_slices, _PADDED_TOKENS_AT_ONCE // length + 1)


def _in_slices(part: Part, rows: int) -> Part:
    return replace(part, rows_at_once=rows)


class Tokenize(beam.PTransform):
    """Adds `input_ids` to each part. `tokenizer` is staged, or comes from `ExtendTokenizer`."""

    def __init__(
        self, tokenizer: StagedTokenizer | beam.PCollection, options: TokenizeOptions | None = None
    ) -> None:
        super().__init__()
        self._tokenizer, self._options = tokenizer, options or TokenizeOptions()

    def expand(self, parts: beam.PCollection) -> beam.PCollection:
        return within_memory(parts, self._options) | Then(
            tokenize_rows, as_argument(self._tokenizer), self._options
        )


class TokenizePairs(beam.PTransform):
    """Adds `input_ids` and `labels` to each part of pairs."""

    def __init__(
        self,
        source: StagedTokenizer | beam.PCollection,
        target: StagedTokenizer | beam.PCollection,
        base_target: StagedTokenizer,
        options: TokenizeOptions,
    ) -> None:
        super().__init__()
        self._options = options
        self._args = (as_argument(source), as_argument(target), base_target, options)

    def expand(self, parts: beam.PCollection) -> beam.PCollection:
        return within_memory(parts, self._options) | Then(tokenize_pairs, *self._args)


class ShowSample(beam.PTransform):
    """Findings in, and out again with a sample's tokens for the report."""

    def __init__(self, before: StagedTokenizer, after: StagedTokenizer | beam.PCollection) -> None:
        super().__init__()
        self._args = (before, as_argument(after))

    def expand(self, findings: beam.PCollection) -> beam.PCollection:
        return findings | Work(show_sample, *self._args)
