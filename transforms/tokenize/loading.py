"""Loads a tokenizer with transformers, and stages it for the workers."""

import hashlib
import json
import os
import tempfile
from dataclasses import replace
from pathlib import Path
from typing import Any

from ..engine import storage
from ..engine.errors import InputError
from .staged import FIRST, HIDDEN, NEW_TOKENS, SECOND, StagedTokenizer
from .structure import Structure, structure_of

_NO_LIMIT = 1 << 30
"""transformers gives a huge number for a model with no stated length."""
_SAMPLE = "Grüße, world: it's 2 Uhr 東京!"

_HOW_IT_WAS_LOADED = ("is_local", "local_files_only", "name_or_path")


def load_tokenizer(name: str, **settings: Any) -> Any:
    from transformers import AutoTokenizer

    if storage.is_remote(name):
        copy = tempfile.TemporaryDirectory()
        storage.copy_folder(name.rstrip("/"), copy.name)
        tokenizer = load_tokenizer(copy.name, **settings)
        tokenizer.local_copy = copy  # SentencePiece files are read again when it is saved.
        return tokenizer
    local = os.path.expanduser(name)
    if name.startswith(("/", ".", "~")) and not os.path.isdir(local):
        raise InputError(f"The tokenizer's folder {name} does not exist.")
    try:
        tokenizer = AutoTokenizer.from_pretrained(local, trust_remote_code=False, **settings)
    except Exception as error:  # The hub, transformers and tokenizers each raise their own.
        cause = next(iter(str(error).strip().splitlines()), type(error).__name__)
        raise InputError(
            f'The tokenizer "{name}" cannot be loaded: {cause[:300]}\n'
            "Give a name on the Hugging Face Hub, or a folder made by save_pretrained."
        ) from None
    # From a folder with only a model's config, transformers makes a tokenizer that knows no word.
    is_bare = os.path.isdir(local) and not os.path.exists(f"{local}/tokenizer.json")
    if is_bare and len(tokenizer) <= len(set(tokenizer.all_special_ids)) + 1:
        raise InputError(f"The folder {name} holds no vocabulary. Save the tokenizer into it.")
    return tokenizer


def content_hash(folder: str) -> str:
    """Of a local folder that `stage` has filled."""
    digest = hashlib.sha256()
    for path in sorted(path for path in Path(folder).rglob("*") if path.is_file()):
        content = path.read_bytes()
        if path.name == "tokenizer_config.json":
            settings = json.loads(content) | dict.fromkeys(_HOW_IT_WAS_LOADED)
            content = json.dumps(settings, sort_keys=True).encode()
        digest.update(hashlib.sha256(content).digest())
    return digest.hexdigest()


def stage_tokenizer(name: str, folder: str) -> StagedTokenizer:
    """Copy a tokenizer to where workers can read it; they never ask the hub."""
    return stage(load_tokenizer(name), folder, name, reload=True)


def stage(tokenizer: Any, folder: str, name: str, reload: bool = False) -> StagedTokenizer:
    """A tokenizer that gives final ids is reloaded, so that they are those of the saved one."""
    with tempfile.TemporaryDirectory() as saved:
        _save(tokenizer, saved, name)
        storage.copy_folder(saved, folder)
    return with_engine_file(describe(load_tokenizer(folder) if reload else tokenizer, folder))


def with_engine_file(tokenizer: StagedTokenizer) -> StagedTokenizer:
    """Moves the engine from memory into a file, so that it stays out of a job's graph."""
    if not tokenizer.engine:
        return tokenizer
    path = f"{tokenizer.folder}.engine.json"
    storage.write(path, tokenizer.engine.encode())
    return replace(tokenizer, engine=path)


def _save(tokenizer: Any, folder: str, name: str) -> None:
    tokenizer.save_pretrained(folder)
    if storage.is_file(earlier := f"{storage.absolute(name)}/{NEW_TOKENS}"):
        storage.write(f"{folder}/{NEW_TOKENS}", storage.read(earlier))


def describe(tokenizer: Any, folder: str, is_target: bool = False) -> StagedTokenizer:
    """`tokenizer` is what AutoTokenizer makes of `folder`, which can differ from its files.

    The engine stays in memory, and nothing is written.
    """
    argument = {"text_target" if is_target else "text": _SAMPLE}
    bare = tokenizer(**argument, add_special_tokens=False)["input_ids"]
    framed = tokenizer(**argument)["input_ids"]
    start = _place_of(bare, framed) or 0
    pair, pair_types = ((), ()) if is_target else _pair_template(tokenizer, bare)
    engine, structure = _engine_of(tokenizer, bare)
    limit = tokenizer.model_max_length
    return StagedTokenizer(
        folder=folder,
        engine=engine,
        structure=structure,
        is_target=is_target,
        size=len(tokenizer),
        before=tuple(framed[:start]),
        after=tuple(framed[start + len(bare) :]),
        special_tokens=tuple(
            token.content for token in tokenizer.added_tokens_decoder.values() if token.special
        ),
        unk=None if structure.byte_level else tokenizer.unk_token_id,
        pad=tokenizer.pad_token_id,
        eos=tokenizer.eos_token_id,
        max_length=int(limit) if limit and limit < _NO_LIMIT else None,
        pads_left=tokenizer.padding_side == "left",
        truncates_left=tokenizer.truncation_side == "left",
        pair=pair,
        pair_types=pair_types,
    )


def _place_of(part: list[int], ids: list[int]) -> int | None:
    return next((at for at in range(len(ids)) if ids[at : at + len(part)] == part), None)


def _pair_template(tokenizer: Any, bare: list[int]) -> tuple[tuple[int, ...], tuple[int, ...]]:
    encoded = tokenizer(_SAMPLE, _SAMPLE)
    ids, types = list(encoded["input_ids"]), list(encoded.get("token_type_ids", ()))
    for text in (FIRST, SECOND):
        if (at := _place_of(bare, ids)) is None:
            return (), ()
        ids[at : at + len(bare)] = [text]
        del types[at + 1 : at + len(bare)]
    return tuple(ids), tuple(types)


def _engine_of(tokenizer: Any, sample_ids: list[int]) -> tuple[str, Structure]:
    backend = getattr(tokenizer, "backend_tokenizer", None)
    try:
        spec = backend and json.loads(backend.to_str())
    except Exception:  # A part written in Python cannot be saved; tokenizers raises no finer type.
        spec = None
    if (
        not backend
        or not spec
        or backend.encode(_SAMPLE, add_special_tokens=False).ids != sample_ids
    ):
        # Marian's SentencePiece models are trained on words; of other classes nothing is known.
        return "", Structure(cuts_at_spaces=type(tokenizer).__name__ == "MarianTokenizer")
    spec.update(truncation=None, padding=None, post_processor=None)
    hide_special_tokens(spec)
    return json.dumps(spec), structure_of(spec)


def hide_special_tokens(spec: dict[str, Any]) -> None:
    """T5 and XLM-R also hold `</s>` as a piece, which a literal `</s>` in a post would reach."""
    model = spec["model"]
    if model["type"] not in ("Unigram", "WordLevel"):
        return
    special = [token for token in spec["added_tokens"] if token["special"]]
    hidden = {token["content"]: token["content"] + HIDDEN for token in special}
    for token in special:
        token["content"] += HIDDEN
    if model["type"] == "Unigram":
        model["vocab"] = [[hidden.get(piece, piece), score] for piece, score in model["vocab"]]
    else:
        model["vocab"] = {hidden.get(word, word): id for word, id in model["vocab"].items()}
        model["unk_token"] = hidden.get(model["unk_token"], model["unk_token"])
