"""A worker process: answers calls on an inherited socket until the run's process is gone."""

import gc
import os
import sys
import threading
import traceback
from multiprocessing.connection import Connection

from ...transforms.core import storage
from ...transforms.core.errors import CorpusmillError, from_os_error
from .imports import spare_worker


def _exit_with_parent() -> None:
    """The parent holds the other end of standard input, which closes however it ends."""
    os.read(0, 1)
    os._exit(0)


def serve(connection: Connection) -> None:
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    spare_worker()
    gc.set_threshold(100_000)
    storage.use_beam_flags(connection.recv())
    while True:
        try:
            function, args = connection.recv()
            connection.send((function(*args), None))
        except (EOFError, ConnectionResetError, BrokenPipeError):
            os._exit(0)
        except CorpusmillError as error:
            connection.send((None, error))
        except OSError as error:
            connection.send((None, from_os_error(error)))
        except BaseException:  # A panic in Rust is no Exception.
            connection.send((None, RuntimeError(f"In a worker:\n{traceback.format_exc()}")))


if __name__ == "__main__":
    serve(Connection(int(sys.argv[1])))
