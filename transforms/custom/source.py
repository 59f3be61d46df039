"""Finds the function that `module:function` names, and takes its code along to a cluster's workers."""

import ast
import contextlib
import functools
import importlib
import importlib.util
import os
import sys
import sysconfig
import tempfile
import threading
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from importlib.machinery import ModuleSpec, PathFinder
from pathlib import Path
from typing import Any

from ..engine.errors import InputError
from ..engine.fingerprint import fingerprint

MAX_SOURCE_BYTES = 1 << 20
_loading = threading.Lock()


@dataclass(frozen=True)
class NamedFunction:
    name: str
    sources: tuple[tuple[str, bytes], ...]
    """The user's own modules that it imports, however indirectly, by their paths."""
    installed: tuple[tuple[str, float], ...]
    """The installed modules that those import, and when each was installed."""

    @staticmethod
    def find(name: str) -> "NamedFunction":
        """Imports nothing. Like a path in a config, a module may lie in the folder that you run in."""
        if os.getcwd() not in sys.path:
            sys.path.append(os.getcwd())
        importlib.invalidate_caches()
        module = name.partition(":")[0]
        if module == "__main__" or _spec_of(module) is None:
            raise InputError(
                f"The step {name} names no module that can be imported. Put {module}.py into the "
                "folder that you run in, or install it."
            )
        sources: dict[str, bytes] = {}
        installed: dict[str, float] = {}
        _gather(module, sources, installed, set())
        if sum(map(len, sources.values())) > MAX_SOURCE_BYTES:
            raise InputError(f"The step {name} imports over 1 MB of your own code. Install that.")
        return NamedFunction(name, tuple(sorted(sources.items())), tuple(sorted(installed.items())))

    @property
    def source_hash(self) -> str:
        return fingerprint(self.sources)

    def load(self) -> Callable[..., Any]:
        with _loading:
            return _load(self)


@functools.cache
def _load(named: NamedFunction) -> Callable[..., Any]:
    module, _, attribute = named.name.partition(":")
    sources: dict[str, bytes] = {}
    _gather(module, sources, {}, set())
    if not dict(named.sources).items() <= sources.items():  # This machine lacks that very code.
        folder = tempfile.mkdtemp(prefix="corpusmill-steps-")
        for path, content in named.sources:
            Path(folder, path).parent.mkdir(parents=True, exist_ok=True)
            Path(folder, path).write_bytes(content)
        sys.path.insert(0, folder)
    try:
        function = getattr(importlib.import_module(module), attribute)
    except Exception as error:
        cause = f"{type(error).__name__}: {error}"
        raise InputError(f"The step {named.name} cannot be loaded. {cause}") from None
    if not callable(function):
        raise InputError(f"The step {named.name} is no function.")
    return function


def _gather(
    module: str, sources: dict[str, bytes], installed: dict[str, float], seen: set[str]
) -> None:
    top = module.partition(".")[0]
    if not module or module in seen or top == "corpusmill" or top in sys.stdlib_module_names:
        return
    seen.add(module)
    _gather(module.rpartition(".")[0], sources, installed, seen)
    spec = _spec_of(module)
    if spec is None or not spec.has_location or spec.origin is None:
        return
    path = Path(spec.origin)
    if path.suffix != ".py" or _is_installed(path):
        installed[module] = path.stat().st_mtime
        return
    is_package = spec.submodule_search_locations is not None
    relative = module.replace(".", "/") + ("/__init__.py" if is_package else ".py")
    sources[relative] = path.read_bytes()
    package = module if is_package else module.rpartition(".")[0]
    with contextlib.suppress(SyntaxError, ImportError):  # Importing it will say so.
        for imported in _imports(sources[relative], package):
            _gather(imported, sources, installed, seen)


def _is_installed(path: Path) -> bool:
    return "site-packages" in path.parts or path.is_relative_to(sysconfig.get_path("purelib"))


def _imports(source: bytes, package: str) -> Iterator[str]:
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            base = importlib.util.resolve_name("." * node.level + (node.module or ""), package)
            yield from (f"{base}.{alias.name}" for alias in node.names)


def _spec_of(module: str) -> ModuleSpec | None:
    """`importlib.util.find_spec` would import the packages above it."""
    parent, _, last = module.rpartition(".")
    if not parent:
        with contextlib.suppress(ValueError):
            return PathFinder.find_spec(module) or importlib.util.find_spec(module)
        return None
    above = _spec_of(parent)
    places = above and above.submodule_search_locations
    return PathFinder.find_spec(last, list(places)) if places else None
