"""Gets our own errors back out of Beam's."""

import contextlib
import re
from collections.abc import Iterator

from ...transforms.engine.errors import CorpusmillError, DamagedWork, InputError

_OUR_ERROR = re.compile(
    r"(?s)\b(InputError|CorpusmillError|StorageError|DamagedWork): (.*?)(?: \[while running|\n\n|\n\tat |\Z)"
)


@contextlib.contextmanager
def unwrapped() -> Iterator[None]:
    """Beam adds the step's name to a message, and a cluster sends only a traceback's text."""
    try:
        yield
    except Exception as error:
        if str(error).startswith("KeyboardInterrupt"):  # Beam wraps even this.
            raise KeyboardInterrupt from None
        found = _OUR_ERROR.findall(f"{type(error).__name__}: {error}")
        if not found:
            raise
        kind, message = found[-1]
        kinds = {"InputError": InputError, "DamagedWork": DamagedWork}
        raise kinds.get(kind, CorpusmillError)(message) from None
