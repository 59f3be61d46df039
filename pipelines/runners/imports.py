"""Spares a process of our own the libraries that others import merely because they are there."""

import sys
from typing import Any

from ...transforms.engine.executor import uses_transformers


class _Refusal:
    def __init__(self, names: tuple[str, ...]) -> None:
        self._names = names

    def find_spec(self, name: str, *_: Any) -> None:
        if name in self._names:
            raise ModuleNotFoundError(f"No module named {name!r}", name=name)


def refuse_imports(*names: str) -> None:
    sys.meta_path.insert(0, _Refusal(names))


def spare_worker() -> None:
    refuse_imports("pandas")
    # transformers asks `importlib.util.find_spec` first, which must find nothing and not raise.
    sys.modules["torch"] = None  # type: ignore[assignment]


def import_stages() -> None:
    from ...transforms.read import sources  # noqa: F401
    from ...transforms.write import shards  # noqa: F401


@uses_transformers
def fetch_tokenizer(name: str) -> str:
    """Can be sent to a worker before this process has imported Arrow."""
    from ...transforms.tokenize import loading

    return loading.fetch_tokenizer(name)
