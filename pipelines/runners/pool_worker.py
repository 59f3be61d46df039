"""A worker process: answers calls on an inherited socket until the run's process is gone."""

import contextlib
import gc
import os
import pickle
import sys
import threading
import traceback
from multiprocessing.connection import Connection

from ...transforms.engine import storage
from ...transforms.engine.errors import CorpusmillError, from_os_error


def _exit_with_parent() -> None:
    """The parent holds the other end of standard input, which closes however it ends."""
    os.read(0, 1)
    os._exit(0)


def serve(connection: Connection) -> None:
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    gc.set_threshold(100_000)
    with contextlib.suppress(EOFError, ConnectionError), storage.using(connection.recv()):
        while True:
            connection.send_bytes(_answer(connection.recv_bytes()))
    os._exit(0)


def _answer(call: bytes) -> bytes:
    """The pickled result and error. No error of a step gets out, to be taken for the connection's."""
    error: Exception
    try:
        function, args = pickle.loads(call)
        return pickle.dumps((function(*args), None))
    except CorpusmillError as ours:
        error = ours
    except OSError as cause:
        error = from_os_error(cause)
    except BaseException:  # A panic in Rust is no Exception.
        error = RuntimeError(f"In a worker:\n{traceback.format_exc()}")
    return pickle.dumps((None, error))


if __name__ == "__main__":
    serve(Connection(int(sys.argv[1])))
