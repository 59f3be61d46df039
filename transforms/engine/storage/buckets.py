"""Objects on S3 and Google Cloud Storage, through obstore."""

import contextlib
import errno
import io
import tempfile
import threading
from collections.abc import Callable, Iterator
from functools import partial
from typing import IO, Any, NamedTuple

from .clients import Credentials, make_clients
from .parallel import map_in_threads
from .reader import ObjectReader, RangeCache
from .requests import Conflict, Requests, Result
from .store import Entry, StorageError, has_changed

_PART_BYTES = 8 << 20
_DELETED_AT_ONCE = 1000


class Versioned(NamedTuple):
    content: bytes
    version: dict[str, Any]
    modified: float


class Buckets:
    requests_at_once = 16

    def __init__(self, credentials: Credentials) -> None:
        self._credentials, self.requests, self._cache = credentials, Requests(), RangeCache()
        self._clients: dict[str, tuple[Any, Any]] = {}
        self._lock = threading.Lock()

    def entry(self, path: str) -> Entry | None:
        bucket, key = _split(path)
        with contextlib.suppress(FileNotFoundError):
            if key:
                return _entry(bucket, self._send("Finding", path, lambda s: s.head(key)))
        return None

    def files_below(self, folder: str) -> list[Entry]:
        bucket, key = _split(folder)
        found = self._send("Listing", folder, lambda store: store.list(key or None).collect())
        return self._without_markers([_entry(bucket, item) for item in found], folder)

    def children(self, folder: str) -> tuple[list[str], list[Entry]]:
        bucket, key = _split(folder)
        found = self._send("Listing", folder, lambda store: store.list_with_delimiter(key or None))
        files = self._without_markers([_entry(bucket, item) for item in found["objects"]], folder)
        return [f"{bucket}/{prefix}" for prefix in found["common_prefixes"]], files

    def _without_markers(self, entries: list[Entry], folder: str) -> list[Entry]:
        """Consoles mark a folder with an empty object `name/`, which obstore lists as `name`."""
        entries = [entry for entry in entries if entry.path != folder]
        empty = [entry.path for entry in entries if not entry.size]
        real = map_in_threads(self.entry, empty, self.requests_at_once)
        markers = {path for path, entry in zip(empty, real, strict=True) if not entry or entry.size}
        return [entry for entry in entries if entry.size or entry.path not in markers]

    @contextlib.contextmanager
    def open(self, file: Entry) -> Iterator[IO[bytes]]:
        with io.BufferedReader(
            ObjectReader(file, partial(self._fetch, file), self._cache)
        ) as opened:
            yield opened

    def _fetch(self, file: Entry, start: int, end: int) -> bytes:
        try:
            found = self._get(file.path, (start, end))
        except FileNotFoundError:
            raise has_changed(file.path) from None
        except StorageError as error:
            raise has_changed(file.path) if "failed: 416" in str(error) else error from None
        if _stamp(found.version["e_tag"], found.modified) != file.stamp:
            raise has_changed(file.path)
        return found.content

    def read(self, path: str, start: int, size: int | None) -> bytes:
        whole = size is None and not start
        wanted = {"offset": start} if size is None else (start, start + size)
        return self._get(path, None if whole else wanted).content

    def _get(self, path: str, wanted: Any) -> Versioned:
        def request(store: Any) -> Versioned:
            answer = store.get(_split(path)[1], options={"range": wanted} if wanted else None)
            meta = answer.meta
            version = {name: meta[name] for name in ("e_tag", "version")}
            return Versioned(bytes(answer.bytes()), version, meta["last_modified"].timestamp())

        return self._send("Reading", path, request)

    @contextlib.contextmanager
    def create(self, path: str) -> Iterator[IO[bytes]]:
        """Nothing is sent until all is written, so no upload can complete with half a file."""
        with tempfile.SpooledTemporaryFile(4 * _PART_BYTES) as file:
            yield file
            is_large = file.tell() > _PART_BYTES

            def upload(store: Any) -> None:
                file.seek(0)
                parts = iter(partial(file.read, _PART_BYTES), b"")
                store.put(
                    _split(path)[1],
                    parts if is_large else file.read(),
                    use_multipart=is_large,
                    chunk_size=_PART_BYTES,
                    max_concurrency=2,
                )

            self._write("Writing", path, upload, retries_parts=is_large)

    def copy(self, source: str, target: str, scratch: str) -> None:
        keys = _split(source)[1], _split(target)[1]
        self._write(f"Copying {source} to", target, lambda store: store.copy(*keys))

    def remove_files(self, folder: str, names: list[str]) -> None:
        keys = [_split(f"{folder}/{name}")[1] for name in names]
        # S3 deletes many objects in one request. Google's XML API takes one, and fails if it is gone.
        size = _DELETED_AT_ONCE if folder.startswith("s3://") else 1

        def remove(some: list[str]) -> None:
            with contextlib.suppress(FileNotFoundError):
                send = partial(self._send, is_write=True)
                send("Removing files from", folder, lambda store: store.delete(some))

        batches = [keys[at : at + size] for at in range(0, len(keys), size)]
        map_in_threads(remove, batches, self.requests_at_once)

    def remove_folder(self, folder: str) -> None:
        self.remove_files(
            folder, [file.path[len(folder) + 1 :] for file in self.files_below(folder)]
        )

    def flush(self, path: str) -> None:
        """An object is durable once it is there."""

    def read_versioned(self, path: str) -> Versioned | None:
        try:
            return self._get(path, None)
        except FileNotFoundError:
            return None

    def write_if(self, path: str, content: bytes, version: dict[str, Any] | None) -> Any:
        """Writes over just that version, or with None where nothing is. Gives the new version, or None."""
        from obstore.exceptions import AlreadyExistsError, PreconditionError

        def request(store: Any) -> Any:
            try:
                known = {name: value for name, value in (version or {}).items() if value}
                return store.put(_split(path)[1], content, mode=known or "create")
            except (AlreadyExistsError, PreconditionError):
                raise Conflict from None

        try:
            return self._send("Writing", path, request)
        except (Conflict, FileNotFoundError) as error:
            if isinstance(error, FileNotFoundError) and version is None:
                raise StorageError(f"There is no bucket {_split(path)[0]}.") from None
            # A write whose answer was lost is retried, and then meets itself.
            found = self.read_versioned(path)
            return found.version if found and found.content == content else None

    def _write(
        self, verb: str, path: str, request: Callable[[Any], Any], retries_parts: bool = False
    ) -> None:
        try:
            self._send(verb, path, request, is_write=True, retries_parts=retries_parts)
        except FileNotFoundError:
            raise StorageError(f"{verb} {path} failed: 404 Not Found.") from None

    def _send(
        self,
        verb: str,
        path: str,
        request: Callable[[Any], Result],
        is_write: bool = False,
        retries_parts: bool = False,
    ) -> Result:
        bucket = _split(path)[0]
        with self._lock:
            if bucket not in self._clients:
                self._clients[bucket] = make_clients(bucket, self._credentials)
        store = self._clients[bucket][retries_parts]
        try:
            return self.requests.send(f"{verb} {path}", partial(request, store), is_write)
        except FileNotFoundError:
            raise FileNotFoundError(errno.ENOENT, "No such object", path) from None


def _split(path: str) -> tuple[str, str]:
    """`s3://corpus/a/b` -> `s3://corpus`, `a/b`"""
    scheme, _, rest = path.partition("://")
    bucket, _, key = rest.partition("/")
    return f"{scheme}://{bucket}", key


def _entry(bucket: str, found: dict[str, Any]) -> Entry:
    modified = int(found["last_modified"].timestamp())
    stamp = _stamp(found["e_tag"], modified)
    return Entry(f"{bucket}/{found['path']}", found["size"], stamp, modified)


def _stamp(tag: str | None, modified: float) -> str:
    """The same from a listing and from a header, which has whole seconds."""
    bare = (tag or "").strip('"')
    return f"{bare}-{int(modified)}"
