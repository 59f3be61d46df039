"""Where heavy calls run: in place on a cluster, in worker processes on one machine."""

import contextlib
import uuid
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextvars import Context, ContextVar, copy_context
from typing import Any, Protocol, TypeVar

Function = TypeVar("Function", bound=Callable[..., Any])


class Pool(Protocol):
    def submit(self, function: Callable[..., Any], *args: Any) -> Future[Any]: ...


# Beam pickles a graph even to run it in this process, so a graph holds its pool's name.
_pools: dict[str, tuple[Pool, Context]] = {}
current: ContextVar[str | None] = ContextVar("pool", default=None)


@contextlib.contextmanager
def using(pool: Pool) -> Iterator[None]:
    """Transforms made in this block hand their work to the pool."""
    name = uuid.uuid4().hex
    _pools[name] = pool, copy_context()
    token = current.set(name)
    try:
        yield
    finally:
        current.reset(token)
        del _pools[name]


def submit(pool: str, function: Callable[..., Any], *args: Any) -> Future[Any]:
    return _pools[pool][0].submit(function, *args)


def call_here(pool: str, function: Callable[..., Any], *args: Any) -> Any:
    """In this thread, which is one of Beam's, with the run's context and so with its credentials."""
    return _pools[pool][1].copy().run(function, *args)


def uses_transformers(function: Function) -> Function:
    """Send all such calls to one process, so that only one pays for the import."""
    function.uses_transformers = True  # type: ignore[attr-defined]
    return function
