"""Keeps what transformers makes of a tokenizer, so that a later run need not import transformers."""

import contextlib
import os
import shutil
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

from ..engine import storage
from ..engine.fingerprint import code_fingerprint, fingerprint
from .options import WORDS

_KEPT = 30
_WEIGHTS = (".safetensors", ".bin", ".pt", ".pth", ".h5", ".msgpack", ".ckpt", ".onnx", ".gguf")


def cache_folder() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache"), "corpusmill")


def saved_folder(name: str, variant: Any, fill: Callable[[str], None], scratch: str) -> str:
    """A folder that `fill` has filled, now or for an earlier run. Failing a cache, it is `scratch`."""
    source, cache = _source_of(name), cache_folder() / "tokenizers"
    folder = cache / fingerprint(source, variant, code_fingerprint())
    if source and folder.is_dir():
        with contextlib.suppress(OSError):
            os.utime(folder)
        return str(folder)
    fill(scratch)
    with contextlib.suppress(OSError):  # It is read-only, or another run was quicker.
        if source:
            _keep(scratch, folder)
    return scratch


def _keep(made: str, folder: Path) -> None:
    folder.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder.parent) as partial:
        os.rename(shutil.copytree(made, f"{partial}/copy"), folder)
    for old in sorted(folder.parent.iterdir(), key=lambda path: path.stat().st_mtime)[:-_KEPT]:
        shutil.rmtree(old)


def _source_of(name: str) -> Any:
    """What the name stands for just now: its files' content, or its commit on the Hub."""
    if name == WORDS:
        return WORDS
    folder = storage.absolute(name)
    if storage.is_remote(name) or os.path.isdir(folder):
        files = storage.match(folder, "*") if _has_a_tokenizer(folder) else []
        return [
            (file.path[len(folder) :], storage.checksum_of(file))
            for file in files
            if not file.fault and not file.path.endswith(_WEIGHTS) and _is_near(file.path, folder)
        ]
    from huggingface_hub import hf_hub_download

    for file_name in ("tokenizer_config.json", "config.json"):
        with contextlib.suppress(Exception):  # Loading it then gives the message.
            return name, Path(hf_hub_download(name, file_name)).parent.name
    return None


def _has_a_tokenizer(folder: str) -> bool:
    return not storage.names_in(folder).isdisjoint(
        ("tokenizer_config.json", "config.json", "tokenizer.json")
    )


def _is_near(path: str, folder: str) -> bool:
    """A model's folder can hold its checkpoints, with a tokenizer each."""
    return os.path.dirname(path) in (folder, f"{folder}/additional_chat_templates")
