"""`tokenizer: words`: a dictionary of the corpus's own words, as a Hugging Face tokenizer."""

from collections.abc import Iterable
from typing import Any

from tokenizers import Regex, Tokenizer, decoders, models, pre_tokenizers, processors

from ..tokenize.structure import WORDS_PATTERN

# In brackets, which no word has, so that the corpus's "PAD" and "BOS" are ordinary words.
PAD, UNK, BOS, EOS = SPECIAL_TOKENS = ("[PAD]", "[UNK]", "[BOS]", "[EOS]")


def dictionary_of(words: Iterable[str]) -> Any:
    from transformers import PreTrainedTokenizerFast

    vocab = {word: id for id, word in enumerate((*SPECIAL_TOKENS, *words))}
    backend = Tokenizer(models.WordLevel(vocab, unk_token=UNK))
    backend.pre_tokenizer = pre_tokenizers.Sequence(
        [pre_tokenizers.WhitespaceSplit(), pre_tokenizers.Split(Regex(WORDS_PATTERN), "isolated")]
    )
    backend.post_processor = processors.TemplateProcessing(
        single=f"{BOS} $A {EOS}", special_tokens=[(BOS, vocab[BOS]), (EOS, vocab[EOS])]
    )
    backend.decoder = decoders.Sequence(
        [
            decoders.WordPiece(cleanup=False),
            decoders.Fuse(),
            decoders.Replace(Regex(r" (?=[.,;:!?%)}…]|\])|(?<=[({\[¿¡„]) "), ""),
        ]
    )
    return PreTrainedTokenizerFast(
        tokenizer_object=backend,
        pad_token=PAD,
        unk_token=UNK,
        bos_token=BOS,
        eos_token=EOS,
        model_input_names=["input_ids", "attention_mask"],
    )


def empty_dictionary() -> Any:
    """Splits words as the finished one will, and knows none of them."""
    return dictionary_of(())
