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


class DamagedWork(CorpusmillError):
    """What a run has made so far cannot be trusted, and is not resumed."""

    @staticmethod
    def at(path: str) -> "DamagedWork":
        return DamagedWork(
            f"The work file {path} is missing or damaged. Run the same command again. If the file "
            "lies in your `cache` folder, empty that folder first."
        )


def suggestion(word: str, choices: Iterable[str]) -> str:
    """A sentence to append to a message, or nothing where no choice is close."""
    by_lower_case = {choice.lower(): choice for choice in choices}
    close = difflib.get_close_matches(word.lower(), by_lower_case, n=1)
    return f" Did you mean {by_lower_case[close[0]]}?" if close else ""


NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
ROOM_NEEDED = "about three times the size of the input's text, and six times on a cluster"


def from_os_error(error: OSError) -> CorpusmillError:
    message = f"{error.strerror or error}" + (f" ({error.filename})." if error.filename else ".")
    if error.errno in NO_ROOM:
        message += f" The disk of the output folder needs {ROOM_NEEDED}."
    return CorpusmillError(message)
