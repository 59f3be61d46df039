"""Lets a graph be built while one of its arguments is still being worked out."""

import uuid
from concurrent.futures import Future
from typing import Any
from weakref import WeakValueDictionary

# Beam copies a transform's arguments by pickling them, so a stand-in holds its future's name.
_futures: WeakValueDictionary[str, Future[Any]] = WeakValueDictionary()


def later(future: Future[Any], field: str) -> Any:
    """Stands in for a field of the future's result. Reading an attribute of it waits.

    Once the result is there it is pickled as the field itself, so a worker never sees a stand-in.
    """
    name = uuid.uuid4().hex
    _futures[name] = future
    return _StandIn(name, field)


class _StandIn:
    def __init__(self, name: str, field: str) -> None:
        self._name, self._field = name, field

    def _value(self) -> Any:
        return getattr(_futures[self._name].result(), self._field)

    def __getattr__(self, attribute: str) -> Any:
        if attribute.startswith("_"):
            raise AttributeError(attribute)
        return getattr(self._value(), attribute)

    def __reduce__(self) -> tuple[Any, ...]:
        if _futures[self._name].done():
            return _itself, (self._value(),)
        return _StandIn, (self._name, self._field)


def _itself(value: Any) -> Any:
    return value
