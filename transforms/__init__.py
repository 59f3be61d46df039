"""The stages, as Beam transforms for pipelines of your own. See docs/python.md."""

import importlib
from typing import Any

# Imported on first use: local workers load this package and must not pay for Beam.
_MODULES = {
    "Workspace": "core.workspace",
    "Part": "core.part",
    "Batch": "core.batch",
    "InputOptions": "read.options",
    "ReadCorpus": "read.transform",
    "CleanOptions": "clean.options",
    "CleanText": "clean.transform",
}
__all__ = list(_MODULES)


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f".{_MODULES[name]}", __name__), name)
