"""The stages, as Beam transforms for pipelines of your own. See docs/python.md."""

import importlib
from typing import Any

# Imported on first use: local workers load this package and must not pay for Beam.
_MODULES = {
    "Workspace": "engine.workspace",
    "Part": "engine.part",
    "Batch": "engine.batch",
    "FromRows": "read.from_rows",
    "ToRows": "write.to_rows",
    "Apply": "custom.transform",
    "Drop": "custom.forms",
    "step": "custom.forms",
    "InputOptions": "read.options",
    "ReadCorpus": "read.transform",
    "CleanOptions": "clean.options",
    "CleanText": "clean.transform",
    "FilterOptions": "filter.options",
    "FilterRows": "filter.transform",
    "DedupOptions": "dedup.options",
    "Deduplicate": "dedup.transform",
    "DropNearDuplicates": "dedup.near.transform",
    "RemoveRecurringLines": "lines.transform",
    "SplitOptions": "split.options",
    "SplitRows": "split.transform",
    "VocabularyOptions": "vocabulary.options",
    "CountWords": "vocabulary.transform",
    "ExtendTokenizer": "vocabulary.transform",
    "extend_embeddings": "vocabulary.embeddings",
    "TokenizeOptions": "tokenize.options",
    "stage_tokenizer": "tokenize.loading",
    "Tokenize": "tokenize.transform",
    "WriteDataset": "write.transform",
}
__all__ = list(_MODULES)


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f".{_MODULES[name]}", __name__), name)
