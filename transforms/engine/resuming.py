"""Marks each call as done by storing its result, so that no later run makes it again."""

import dataclasses
import io
import pickle
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from . import storage
from .errors import DamagedWork
from .part import Part

DONE = "done"
_PLAIN_DATA = {
    "collections": ("Counter",),
    "numpy": ("dtype", "ndarray"),
    "numpy._core.multiarray": ("_reconstruct", "scalar"),
    "numpy._core.numeric": ("_frombuffer",),
}


@dataclass(frozen=True)
class Resumable:
    function: Callable[..., Any]
    folder: str
    """Its checkpoint's."""

    @property
    def __name__(self) -> str:
        return self.function.__name__

    def __call__(self, element: Any, *args: Any) -> Any:
        marker = f"{self.folder}/{DONE}/{self.__name__}-{_name_of(element)}"
        try:
            return load_result(marker)
        except FileNotFoundError:
            pass
        result = self.function(element, *args)
        save_result(marker, result)
        return result


def save_result(path: str, result: Any) -> None:
    storage.write(path, pickle.dumps(result))


def load_result(path: str) -> Any:
    content = storage.read(path)
    try:
        return _DataUnpickler(io.BytesIO(content)).load()
    except Exception:  # Damage shows as nearly any kind of error.
        raise DamagedWork.at(path) from None


def _name_of(element: Any) -> str:
    """An element is a part, a key with its group, something with an `index`, or the only one."""
    if type(element) is tuple:
        element = element[0]
    if isinstance(element, Part):
        return element.name
    key = element if isinstance(element, int | str) else getattr(element, "index", None)
    return str(key) if isinstance(key, int | str) else "all"


class _DataUnpickler(pickle.Unpickler):
    """A work folder or a cache can come from someone else, so nothing in it may name a function."""

    def find_class(self, module: str, name: str) -> Any:
        if name in _PLAIN_DATA.get(module, ()):
            return super().find_class(module, name)
        if module.startswith("corpusmill.transforms.") and "." not in name:
            found = super().find_class(module, name)
            is_record = isinstance(found, type) and (
                dataclasses.is_dataclass(found) or issubclass(found, tuple)
            )
            if is_record and found.__module__ == module:
                return found
        raise pickle.UnpicklingError(f"{module}.{name} is no plain data")
