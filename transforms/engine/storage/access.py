"""Which credentials reach a bucket: those of the run that is under way in this context."""

import contextlib
from collections.abc import Iterator
from contextvars import ContextVar
from typing import Any

from ..beam_internals import options_of_the_pipeline
from .buckets import Buckets
from .clients import Credentials
from .disk import Disk
from .store import Store

_current: ContextVar[Buckets | None] = ContextVar("buckets", default=None)
_of_beam: tuple[Any, Buckets] | None = None


@contextlib.contextmanager
def using(credentials: Credentials) -> Iterator[None]:
    """Runs in other threads keep their own."""
    token = _current.set(Buckets(credentials))
    try:
        yield
    finally:
        _current.reset(token)


def is_remote(path: str) -> bool:
    return "://" in path


def store_of(path: str) -> Store:
    return buckets() if is_remote(path) else Disk()


def buckets() -> Buckets:
    return _current.get() or _by_beams_options()


def _by_beams_options() -> Buckets:
    """On a cluster's worker, and in a user's own pipeline, the options are the pipeline's."""
    global _of_beam
    options = options_of_the_pipeline()
    if _of_beam is None or _of_beam[0] is not options:
        _of_beam = options, Buckets(Credentials.of(options) if options else Credentials())
    return _of_beam[1]
