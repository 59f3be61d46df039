"""Loads and checks a run's tokenizer before any work starts."""

from dataclasses import replace
from typing import Any, NamedTuple

from ..engine.errors import InputError, suggestion
from ..engine.executor import uses_transformers
from ..engine.workspace import Workspace
from ..tokenize.frame import Frame
from ..tokenize.loading import describe, load_tokenizer, stage, take_tokenizer
from ..tokenize.options import WORDS, TokenizeOptions
from ..tokenize.packing import packer
from ..tokenize.staged import StagedTokenizer
from .dictionary import empty_dictionary
from .extending import check_extendable
from .options import VocabularyOptions


class Tokenizers(NamedTuple):
    source: StagedTokenizer
    target: StagedTokenizer
    """The same, unless the task is translation."""


@uses_transformers
def prepare_tokenizers(
    workspace: Workspace,
    name: str,
    task: str,
    options: TokenizeOptions,
    vocabulary: VocabularyOptions,
) -> Tokenizers:
    folder = workspace.path("tokenizer")
    tokenizer = empty_dictionary() if name == WORDS else take_tokenizer(name)
    if task == "translation":
        tokenizer = _with_languages(tokenizer, name, options)
    is_final = name != WORDS and not vocabulary.add
    source = target = replace(stage(tokenizer, folder, name, is_final), is_dictionary=name == WORDS)
    if name == WORDS and task == "translation":
        target = replace(stage(tokenizer, f"{folder}-target", name), is_dictionary=True)
    elif task == "translation":
        target = describe(tokenizer, folder, is_target=True)
    if task == "ner" and not source.engine:
        raise InputError(f"{name} gives no offsets, which labels need. Choose a fast tokenizer.")
    Frame.of(source, options)
    Frame.of(target, options.for_target())
    packer(source, options)
    check_extendable(source, vocabulary)
    return Tokenizers(source, target)


def _with_languages(tokenizer: Any, name: str, options: TokenizeOptions) -> Any:
    """A wrong code would silently become <unk>."""
    given = {"source_language": options.source_language, "target_language": options.target_language}
    if not hasattr(tokenizer, "set_tgt_lang_special_tokens"):
        if any(given.values()):
            raise InputError(
                f"{name} has no language codes. Leave out tokenize.source_language and "
                "tokenize.target_language; T5 and Marian take a tokenize.prefix."
            )
        return tokenizer
    codes = list(getattr(tokenizer, "lang_code_to_id", None) or tokenizer.extra_special_tokens)
    codes = sorted(map(str, codes))
    for key, code in given.items():
        if code not in codes:
            starting = [known for known in codes if code and known.lower().startswith(code.lower())]
            hint = f" Did you mean {starting[0]}?" if starting else suggestion(code or "", codes)
            problem = f'"{code}" is none of them' if code else "it is not set"
            raise InputError(
                f"tokenize.{key} must be one of {name}'s language codes, and {problem}.{hint}\n"
                f"The codes are: {', '.join(codes)}"
            )
    return load_tokenizer(name, src_lang=options.source_language, tgt_lang=options.target_language)
