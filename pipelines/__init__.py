"""Runs corpusmill from Python. See docs/python.md."""

import importlib
from typing import Any

# Imported on first use, so that `corpusmill --help` is instant.
_MODULES = {
    "run": ".job",
    "align": ".job",
    "Preprocessor": ".preprocessor",
    "Config": ".config",
    "AlignConfig": ".config",
    "load_config": ".config_file",
    "CorpusmillError": "..transforms.engine.errors",
    "InputError": "..transforms.engine.errors",
}
__all__ = list(_MODULES)


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(_MODULES[name], __name__), name)
