"""`tokenizer: words`: a dictionary of the corpus's own words, as a Hugging Face tokenizer."""

import json
from collections.abc import Iterable
from typing import Any

from tokenizers import AddedToken, Regex, Tokenizer, decoders, models, pre_tokenizers, processors

from ..tokenize.staged import StagedTokenizer
from ..tokenize.structure import WORDS_PATTERN, structure_of

# In brackets, which no word has, so that the corpus's "PAD" and "BOS" are ordinary words.
PAD, UNK, BOS, EOS = SPECIAL_TOKENS = ("[PAD]", "[UNK]", "[BOS]", "[EOS]")


def word_splitter() -> StagedTokenizer:
    """Tells words apart as a dictionary does, for a run with no tokenizer. It needs no transformers."""
    spec = json.loads(_backend({UNK: 0}).to_str())
    return StagedTokenizer(
        folder="",
        engine=json.dumps(spec),
        structure=structure_of(spec),
        is_target=False,
        size=1,
        before=(),
        after=(),
        special_tokens=(),
        unk=0,
        pad=None,
        eos=None,
        max_length=None,
        pads_left=False,
        truncates_left=False,
        is_dictionary=True,
    )


def _backend(vocab: dict[str, int]) -> Tokenizer:
    backend = Tokenizer(models.WordLevel(vocab, unk_token=UNK))
    backend.pre_tokenizer = pre_tokenizers.Sequence(
        [pre_tokenizers.WhitespaceSplit(), pre_tokenizers.Split(Regex(WORDS_PATTERN), "isolated")]
    )
    return backend


def dictionary_of(words: Iterable[str], masks: Iterable[str] = ()) -> Any:
    """`masks` are among the words. Those that the splitter would cut are found before it."""
    from transformers import PreTrainedTokenizerFast

    vocab = {word: id for id, word in enumerate(dict.fromkeys((*SPECIAL_TOKENS, *words)))}
    backend = _backend(vocab)
    backend.add_tokens([AddedToken(mask, normalized=False) for mask in masks if not mask.isalnum()])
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
