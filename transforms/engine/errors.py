"""The errors that reach users as a message with no traceback."""

import difflib
import errno
from collections.abc import Iterable


class CorpusmillError(Exception):
    """The run could not finish, for a reason that the message gives."""

    exit_status = 1


class InputError(CorpusmillError):
    """The config or the input is at fault. The message names the place, cause and way out."""

    exit_status = 2


def suggestion(word: str, choices: Iterable[str]) -> str:
    """A sentence to append to a message, or nothing where no choice is close."""
    by_lower_case = {choice.lower(): choice for choice in choices}
    close = difflib.get_close_matches(word.lower(), by_lower_case, n=1)
    return f" Did you mean {by_lower_case[close[0]]}?" if close else ""


ROOM_NEEDED = "about three times the size of the input's text, and six times on a cluster"


def from_os_error(error: OSError) -> CorpusmillError:
    message = f"{error.strerror or error}" + (f" ({error.filename})." if error.filename else ".")
    if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
        message += f" The disk of the output folder needs {ROOM_NEEDED}."
    return CorpusmillError(message)
