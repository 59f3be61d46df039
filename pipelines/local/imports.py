"""Spares a process of our own the libraries that others import merely because they are there."""

import sys
from typing import Any

from ...transforms.core.offload import uses_transformers


class _Refusal:
    def __init__(self, names: tuple[str, ...]) -> None:
        self._names = names

    def find_spec(self, name: str, *_: Any) -> None:
        if name in self._names:
            raise ModuleNotFoundError(f"No module named {name!r}", name=name)


def refuse_imports(*names: str) -> None:
    sys.meta_path.insert(0, _Refusal(names))


def hide(*names: str) -> None:
    """For libraries that are looked for with `importlib.util.find_spec` first."""
    for name in names:
        sys.modules[name] = None  # type: ignore[assignment]


def import_stages() -> None:
    from ...transforms.read import sources  # noqa: F401
    from ...transforms.write import shards  # noqa: F401


@uses_transformers
def import_transformers() -> None:
    from transformers import AutoTokenizer  # noqa: F401

    from ...transforms.tokenize import preparing  # noqa: F401
