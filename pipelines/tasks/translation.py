"""Sentence pairs in, `input_ids` and `labels` out."""

from typing import Any

from ...transforms.tokenize.options import WORDS
from ...transforms.vocabulary.preparing import Tokenizers
from .text import Text, Vocabulary


class Translation(Text):
    has_pairs = True

    def tokenizer_folders(self) -> list[str]:
        has_two = self.config.tokenizer in (WORDS, None)
        return ["tokenizer/source", "tokenizer/target"] if has_two else ["tokenizer"]

    def vocabularies(self, tokenizers: Tokenizers) -> list[Vocabulary]:
        source, target = tokenizers
        if self.config.tokenizer in (WORDS, None):
            return [
                Vocabulary(source, ("source",)),
                Vocabulary(target, ("target",), "vocabulary-target.parquet"),
            ]
        # Marian has a model for each side, and its vocabulary table is that of the source.
        return [Vocabulary(source, ("source", "target") if source.engine else ("source",))]

    def last_stages(self, extended: list[Any], tokenizers: Tokenizers) -> list[Any]:
        from ...transforms.tokenize.transform import TokenizePairs

        if not extended:
            return []
        return [TokenizePairs(extended[0], extended[-1], tokenizers.target, self.config.tokenize)]
