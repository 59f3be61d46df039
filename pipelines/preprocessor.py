"""The cleaning and the ids that training had, for serving. It starts no Beam and no process."""

import os
import threading
import warnings
from collections.abc import Iterable
from dataclasses import replace
from typing import Any, overload

import numpy as np
import pyarrow as pa

from ..transforms.clean.cleaner import RULES_VERSION
from ..transforms.clean.pseudonyms import KEY_VARIABLE, key_check
from ..transforms.clean.rows import cleaning_step
from ..transforms.custom.rows import user_step
from ..transforms.custom.source import NamedFunction
from ..transforms.engine import storage
from ..transforms.engine.arrays import series
from ..transforms.engine.batch import POSITION, TOKEN_COLUMNS, Batch
from ..transforms.engine.errors import InputError
from ..transforms.engine.output import read_manifest
from ..transforms.engine.step import run_steps
from ..transforms.read.in_memory import texts_of
from ..transforms.tokenize.loading import describe, load_tokenizer
from ..transforms.tokenize.options import WORDS
from ..transforms.tokenize.rows import tokenize_rows
from ..transforms.tokenize.sentence_pairs import tokenize_sentence_pairs
from ..transforms.tokenize.staged import StagedTokenizer
from ..transforms.vocabulary.preparing import with_languages
from .config import Config
from .config_file import GivenConfig, as_config
from .output.manifest import KEY_PART, STEPS_PART, digest
from .tasks.choice import task_for

_NO_FILES = {"input.paths": "unused", "input.splits": {}, "output.path": "unused"}
_encoding = threading.Lock()
"""An encoder remembers the words that it has seen, which two threads must not change at once."""


class Preprocessor:
    """Every text gets an answer: filters and deduplication drop nothing here."""

    def __init__(self, config: GivenConfig) -> None:
        self.config = as_config(config, Config, _NO_FILES)
        self._task = task_for(self.config)
        own = [user_step(NamedFunction.find(name)) for name in self.config.steps]
        self._steps = [cleaning_step(self.config.clean), *(s for s in own if s.changes_text)]
        self._tokenizer: StagedTokenizer | None = None

    @classmethod
    def load(cls, folder: str | os.PathLike[str], trust_steps: bool = False) -> "Preprocessor":
        """From a run's output. `trust_steps` lets it import the `steps` that the folder names."""
        folder = storage.absolute(os.fspath(folder))
        manifest = read_manifest(folder)
        if not manifest or "tokenizer" not in manifest:
            raise InputError(f"{folder} holds no dataset that `corpusmill run` has finished.")
        config = as_config(manifest["config"], Config)
        _check_steps(folder, config, manifest, trust_steps)
        check = key_check(config.clean)
        if check and digest(check) != manifest["fingerprint"][KEY_PART]:
            raise InputError(f"{folder} was made with another key than the one in {KEY_VARIABLE}.")
        if manifest.get("cleaning_rules", 1) != RULES_VERSION:
            warnings.warn(
                f"{folder} was cleaned by corpusmill {manifest['versions']['corpusmill']}, whose "
                "rules differ from this version's. Some texts may be cleaned otherwise here.",
                stacklevel=2,
            )
        serving = cls(config)
        if config.tokenizer:
            serving._load_tokenizer(f"{folder}/{serving._task.tokenizer_folders()[0]}")
        return serving

    @overload
    def clean(self, texts: str) -> str: ...  # type: ignore[overload-overlap]
    @overload
    def clean(self, texts: Iterable[str | None]) -> list[str]: ...
    def clean(self, texts: Any) -> Any:
        cleaned = self._cleaned(texts)["text"].to_pylist()
        return cleaned[0] if isinstance(texts, str) else cleaned

    @overload
    def encode(self, texts: str, pairs: str | None = None) -> list[int]: ...  # type: ignore[overload-overlap]
    @overload
    def encode(
        self, texts: Iterable[str | None], pairs: Iterable[str | None] | None = None
    ) -> list[list[int]]: ...
    def encode(self, texts: Any, pairs: Any = None) -> Any:
        """Raw texts in, `input_ids` out. For translation they are source sentences."""
        return self.inputs(texts, pairs)["input_ids"]

    def inputs(self, texts: Any, pairs: Any = None) -> dict[str, Any]:
        """Like `encode`, with all of a model's inputs. Of a long text, they are the first window's."""
        if (pairs is None) != (self.config.input.pair_column is None):
            raise InputError("Give `pairs`, the second texts, if and only if training had them.")
        batch = self._cleaned(texts, pairs)
        options = self.config.tokenize
        if options.cuts_windows:
            options = options.model_copy(update={"overflow": "truncate"})
        if options.prefix:
            batch = batch.with_columns(
                {"text": (options.prefix + series(batch["text"])).to_arrow()}
            )
        tokenize = tokenize_rows if pairs is None else tokenize_sentence_pairs
        with _encoding:
            rows = tokenize(batch, self._staged(), options).rows
        lists = {
            name: rows[name].to_pylist() for name in TOKEN_COLUMNS if name in rows.column_names
        }
        return {name: own[0] for name, own in lists.items()} if isinstance(texts, str) else lists

    def _cleaned(self, texts: Any, pairs: Any = None) -> Batch:
        given = {"text": texts} if pairs is None else {"text": texts, "text_pair": pairs}
        sides = {
            name: texts_of([own] if isinstance(own, str) else own) for name, own in given.items()
        }
        if len(set(map(len, sides.values()))) > 1:
            raise InputError("`texts` and `pairs` differ in their number.")
        rows = pa.table(sides | {POSITION: np.arange(len(sides["text"]))})
        return run_steps(self._steps, Batch(rows, tuple(sides), keeps_all=True))

    def _staged(self) -> StagedTokenizer:
        if self._tokenizer:
            return self._tokenizer
        if self.config.tokenizer is None:
            raise InputError("This config has no tokenizer, so it gives no ids. Use `clean`.")
        if self.config.tokenizer == WORDS or self.config.vocabulary.extends:
            raise InputError(
                "This config's tokenizer is made from the corpus, so the ids come only from the "
                "run's output. Use Preprocessor.load(folder)."
            )
        return self._load_tokenizer(self.config.tokenizer)

    def _load_tokenizer(self, name: str) -> StagedTokenizer:
        tokenizer = load_tokenizer(name)
        if self._task.has_pairs:
            tokenizer = with_languages(tokenizer, name, self.config.tokenize)
        is_dictionary = self.config.tokenizer == WORDS
        self._tokenizer = replace(describe(tokenizer, name), is_dictionary=is_dictionary)
        return self._tokenizer


def _check_steps(folder: str, config: Config, manifest: dict[str, Any], is_trusted: bool) -> None:
    """A folder can come from anyone, and a step's name can be that of any function."""
    if not config.steps:
        return
    if not is_trusted:
        raise InputError(
            f"{folder} was made with the steps {', '.join(config.steps)}, which would be imported "
            "and run. If that is your own code, pass trust_steps=True."
        )
    hashes = [NamedFunction.find(name).source_hash for name in config.steps]
    if digest(hashes) != manifest["fingerprint"][STEPS_PART]:
        warnings.warn(f"The code of the steps has changed since {folder} was made.", stacklevel=3)
