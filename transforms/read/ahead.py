"""Parses the next blocks of a large file in threads, where only one worker can read that file."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

Block = TypeVar("Block")
Parsed = TypeVar("Parsed")

LEAST_BYTES = 16 << 20
"""Smaller files come in numbers that keep the other workers busy, or take no time."""
_THREADS = 4
"""With these, unpacking is the slower part."""


def parse_ahead(
    parse: Callable[[Block], Parsed], blocks: Iterable[Block], file_bytes: int
) -> Iterator[Parsed]:
    """Like `map`. Arrow's parsers let other threads run, and the other workers may have nothing to do."""
    if file_bytes < LEAST_BYTES:
        yield from map(parse, blocks)
        return
    with ThreadPoolExecutor(_THREADS) as threads:
        pending: deque[Future[Parsed]] = deque()
        for block in blocks:
            pending.append(threads.submit(parse, block))
            if len(pending) > _THREADS:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
