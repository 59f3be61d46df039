"""What earlier runs have finished of a graph's work."""

import sys
from collections.abc import Iterable

from ...transforms.engine import storage
from ...transforms.engine.checkpoint import Checkpoint
from ...transforms.engine.errors import NO_ROOM, DamagedWork, InputError
from ...transforms.engine.resuming import DONE


def announce(checkpoints: Iterable[Checkpoint]) -> None:
    done = {point: len(storage.names_in(point.path(DONE))) for point in checkpoints}
    for is_cached, opening in (
        (True, "Reusing from the cache"),
        (False, "Resuming an earlier run"),
    ):
        found = {point: n for point, n in done.items() if n and point.is_cached == is_cached}
        if found:
            names = ", ".join(dict.fromkeys(point.name for point in found))
            print(
                f"{opening}: {sum(found.values()):,} pieces of work are done ({names}).",
                file=sys.stderr,
            )


def has_finished_work(root: str) -> bool:
    return bool(storage.match(root, f"*/{DONE}"))


def can_be_resumed(failure: BaseException) -> bool:
    """Bad input has to change first, and a full disk is better off with its room back."""
    is_full = isinstance(failure, OSError) and failure.errno in NO_ROOM
    return not is_full and not isinstance(failure, InputError | DamagedWork)
