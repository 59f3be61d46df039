"""The tokenizing stage for Beam."""

import os
import uuid
from dataclasses import replace
from typing import NamedTuple, TypeAlias

import apache_beam as beam

from ..engine.errors import InputError
from ..engine.fingerprint import fingerprint
from ..engine.rows import Rows, Stage, description_of
from .frame import Frame
from .loading import stage_tokenizer
from .options import TokenizeOptions
from .packing import packer
from .pairs import tokenize_pairs
from .rows import tokenize_rows, tokenizing_step
from .sentence_pairs import tokenize_sentence_pairs
from .staged import StagedTokenizer

GivenTokenizer: TypeAlias = str | os.PathLike[str] | StagedTokenizer | beam.PCollection
"""A name or a folder, what `stage_tokenizer` gave, or the `tokenizer` that ExtendTokenizer gives."""


class ComingTokenizer(NamedTuple):
    """Describes a collection whose one element is a tokenizer."""

    collection: beam.PCollection
    base: StagedTokenizer
    """What is known now. Extension changes neither special tokens nor lengths."""
    made_by: str


def staged(given: GivenTokenizer, rows: Rows) -> StagedTokenizer:
    if isinstance(given, StagedTokenizer):
        return given
    if not isinstance(given, str | os.PathLike):
        raise InputError("Give a tokenizer's name or folder here, or what stage_tokenizer gave.")
    folder = rows.stored.workspace.path(f"tokenizer-{uuid.uuid4().hex[:12]}")
    return stage_tokenizer(os.fspath(given), folder)


def coming(given: GivenTokenizer, rows: Rows) -> ComingTokenizer:
    if isinstance(given, beam.PCollection):
        problem = 'Of what ExtendTokenizer gives, Tokenize takes the "tokenizer".'
        return description_of(given, ComingTokenizer, problem)
    base = staged(given, rows)
    return ComingTokenizer(rows.parts.pipeline | beam.Create([base]), base, fingerprint(base))


class Tokenize(Stage):
    """Adds `input_ids`, of the text or of a sentence pair."""

    def __init__(self, tokenizer: GivenTokenizer, options: TokenizeOptions | None = None) -> None:
        super().__init__()
        self._tokenizer, self._options = tokenizer, options or TokenizeOptions()

    def apply_to(self, rows: Rows) -> Rows:
        if "input_ids" in rows.columns:
            raise InputError(
                "These rows have ids already. For two tokenizers, branch before Tokenize."
            )
        rows.require("Tokenize", "text")
        tokenizer = coming(self._tokenizer, rows)
        Frame.of(tokenizer.base, self._options)  # Refuses a length that cannot work.
        function = tokenize_sentence_pairs if "text_pair" in rows.pending.texts else tokenize_rows
        step = tokenizing_step("tokenize", function, self._options)
        rows = rows.then_with(step, tokenizer.collection, tokenizer.made_by)
        is_whole = self._options.overflow == "whole"
        return replace(rows, packer=packer(tokenizer.base, self._options), has_documents=is_whole)


class TokenizePairs(Stage):
    """Adds `input_ids` and `labels` to pairs. Both tokenizers come from ExtendTokenizer."""

    def __init__(
        self,
        source: beam.PCollection,
        target: beam.PCollection,
        base_target: StagedTokenizer,
        options: TokenizeOptions,
    ) -> None:
        super().__init__()
        self._source, self._target = source, target
        self._base_target, self._options = base_target, options

    def apply_to(self, rows: Rows) -> Rows:
        source, target = coming(self._source, rows), coming(self._target, rows)
        both = source.collection | beam.Map(_pair, beam.pvalue.AsSingleton(target.collection))
        step = tokenizing_step("tokenize pairs", tokenize_pairs, self._options, self._base_target)
        return rows.then_with(step, both, fingerprint(source.made_by, target.made_by))


def _pair(source: StagedTokenizer, target: StagedTokenizer) -> tuple[StagedTokenizer, ...]:
    return source, target
