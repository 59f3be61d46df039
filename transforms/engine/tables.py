"""Arrow tables as work files and as bytes."""

import contextlib
import errno
from collections.abc import Iterator

import pyarrow as pa

from . import storage
from .errors import DamagedWork


def save(path: str, table: pa.Table) -> None:
    # A local file is mapped into memory as it is; only on a network does compression pay.
    options = pa.ipc.IpcWriteOptions(compression="lz4" if storage.is_remote(path) else None)
    with (
        storage.create(path) as file,
        pa.ipc.new_stream(file, table.schema, options=options) as out,
    ):
        out.write_table(table)


def load(path: str) -> pa.Table:
    with as_work_file(path):
        return from_bytes(storage.read(path) if storage.is_remote(path) else pa.memory_map(path))


@contextlib.contextmanager
def as_work_file(path: str) -> Iterator[None]:
    try:
        yield
    except (OSError, pa.ArrowInvalid) as error:
        # Arrow calls a file that is cut short an OSError too, but gives it no number.
        if getattr(error, "errno", None) not in (None, errno.ENOENT):
            raise
        raise DamagedWork.at(path) from None


def to_bytes(table: pa.Table) -> bytes:
    sink = pa.BufferOutputStream()
    with pa.ipc.new_stream(sink, table.schema) as out:
        out.write_table(table)
    return sink.getvalue().to_pybytes()


def from_bytes(source: bytes | pa.NativeFile) -> pa.Table:
    return pa.ipc.open_stream(source).read_all()
