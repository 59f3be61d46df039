"""Loads a run's tokenizer, or finds it saved by an earlier run, and stages it for the workers."""

import json
import tempfile
from collections.abc import Callable
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any, NamedTuple

from ..engine import storage
from ..engine.errors import InputError, suggestion
from ..tokenize.loading import content_hash, describe, load_tokenizer, stage, with_engine_file
from ..tokenize.options import WORDS, TokenizeOptions
from ..tokenize.saved import saved_folder
from ..tokenize.staged import StagedTokenizer
from ..tokenize.structure import Structure
from .dictionary import empty_dictionary, word_splitter
from .extending import keeps_new_entries

_FACTS = "facts.json"


class Tokenizers(NamedTuple):
    source: StagedTokenizer
    target: StagedTokenizer
    """The same, unless the rows are pairs."""


class WantedTokenizer(NamedTuple):
    name: str
    has_pairs: bool
    extends: bool
    source_language: str | None
    target_language: str | None


class SavedTokenizer:
    def __init__(self, wanted: WantedTokenizer, call: Callable[..., Any]) -> None:
        """`call` runs a function elsewhere. It is used only if transformers is needed."""
        self._scratch = tempfile.TemporaryDirectory()
        self._folder = saved_folder(
            wanted.name, wanted, lambda folder: call(_save, wanted, folder), self._scratch.name
        )
        self._facts = json.loads(Path(self._folder, _FACTS).read_bytes())
        self.content_hash: str = self._facts["content"]

    def stage(self, folder: str) -> Tokenizers:
        storage.copy_folder(self._folder, folder)
        return self._in(folder)

    def in_place(self) -> Tokenizers:
        """For this machine alone, and as long as this object lives."""
        return self._in(self._folder)

    def _in(self, folder: str) -> Tokenizers:
        return Tokenizers(
            *(_moved(facts, self._facts["root"], folder) for facts in self._facts["sides"])
        )


class NoTokenizer:
    """Stands in for a `SavedTokenizer`."""

    content_hash = None

    def stage(self, folder: str) -> Tokenizers:
        return self.in_place()

    def in_place(self) -> Tokenizers:
        return Tokenizers(word_splitter(), word_splitter())


def _moved(facts: dict[str, Any], root: str, folder: str) -> StagedTokenizer:
    values: Any = {name: tuple(v) if isinstance(v, list) else v for name, v in facts.items()}
    paths = {name: facts[name].replace(root, folder, 1) for name in ("folder", "engine")}
    return StagedTokenizer(**values | paths | {"structure": Structure(**facts["structure"])})


def _save(wanted: WantedTokenizer, root: str) -> None:
    name, folder = wanted.name, f"{root}/tokenizer"
    tokenizer = empty_dictionary() if name == WORDS else load_tokenizer(name)
    if wanted.has_pairs:
        tokenizer = with_languages(tokenizer, name, wanted)
    source = replace(stage(tokenizer, folder, name, reload=True), is_dictionary=name == WORDS)
    if wanted.extends:
        source = replace(source, keeps_new_entries=keeps_new_entries(source))
    target = source
    if wanted.has_pairs and name != WORDS:
        target = with_engine_file(describe(tokenizer, folder, is_target=True))
    facts = {
        "root": root,
        "content": content_hash(folder),
        "sides": [asdict(source), asdict(target)],
    }
    Path(root, _FACTS).write_text(json.dumps(facts))


def with_languages(tokenizer: Any, name: str, options: WantedTokenizer | TokenizeOptions) -> Any:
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
