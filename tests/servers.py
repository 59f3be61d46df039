"""Two small servers on loopback: Google's XML API for storage, and a proxy that fails on request."""

import contextlib
import email.utils
import hashlib
import http.client
import itertools
import threading
import time
from datetime import UTC, datetime
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple
from urllib.parse import parse_qsl, unquote, urlsplit
from xml.sax.saxutils import escape


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle_any(self):
        url = urlsplit(self.path)
        self.query = dict(parse_qsl(url.query, keep_blank_values=True))
        self.bucket, _, self.key = unquote(url.path).lstrip("/").partition("/")
        self.body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.server.answer(self)

    do_GET = do_HEAD = do_PUT = do_POST = do_DELETE = handle_any

    def reply(self, status, body=b"", headers=(), sent=None):
        self.send_response_only(status)
        for name, value in ({"content-length": len(body)} | dict(headers)).items():
            self.send_header(name, value)
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(body[:sent])

    def log_message(self, *_):
        pass


class Server(ThreadingHTTPServer):
    request_queue_size = 128

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        threading.Thread(target=self.serve_forever, args=[0.05], daemon=True).start()

    def handle_error(self, *_):
        """Clients are killed in mid-request on purpose."""

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


class Stored(NamedTuple):
    content: bytes
    generation: int
    modified: float
    tag: str


class GoogleStorage(Server):
    """The bucket `corpus`. The public emulators lack this API's copies and multipart uploads."""

    def __init__(self):
        self.objects, self._uploads = {}, {}
        self._numbers, self._lock = itertools.count(1), threading.Lock()
        super().__init__()

    def put(self, key, content):
        tag = f'"{hashlib.md5(content).hexdigest()}"'
        self.objects[key] = Stored(content, next(self._numbers), time.time(), tag)
        return {"etag": tag, "x-goog-generation": self.objects[key].generation}

    def answer(self, request):
        with self._lock:
            reply = self._reply(request, self.objects.get(request.key))
        request.reply(*reply)

    def _reply(self, request, found):
        if request.bucket != "corpus":
            return 404, b"<Error><Code>NoSuchBucket</Code></Error>"
        if "list-type" in request.query:
            return 200, self._listing(request.query)
        if "uploads" in request.query or "uploadId" in request.query:
            return self._multipart(request)
        if request.command == "PUT":
            wanted = request.headers.get("x-goog-if-generation-match")
            if wanted and int(wanted) != (found.generation if found else 0):
                return (412,)
            if source := request.headers.get("x-goog-copy-source"):
                found = self.objects.get(unquote(source).lstrip("/").partition("/")[2])
                return (200, b"", self.put(request.key, found.content)) if found else (404,)
            return 200, b"", self.put(request.key, request.body)
        if found is None:
            return 404, b"<Error><Code>NoSuchKey</Code></Error>"
        if request.command == "DELETE":
            del self.objects[request.key]
            return (204,)
        return self._content(found, request.headers.get("Range"))

    def _content(self, found, wanted):
        headers = {"etag": found.tag, "x-goog-generation": found.generation}
        headers["last-modified"] = email.utils.formatdate(int(found.modified), usegmt=True)
        if not wanted:
            return 200, found.content, headers
        size, (first, last) = len(found.content), wanted.removeprefix("bytes=").split("-")
        first, last = int(first), min(int(last or size), size - 1)
        if first >= size:
            return (416,)
        headers["content-range"] = f"bytes {first}-{last}/{size}"
        return 206, found.content[first : last + 1], headers

    def _listing(self, query):
        prefix, items = query.get("prefix", ""), {}
        for key, found in sorted(self.objects.items()):
            if not key.startswith(prefix):
                continue
            name, slash, _ = key.removeprefix(prefix).partition("/")
            if slash and "delimiter" in query:
                items[
                    f"<CommonPrefixes><Prefix>{escape(prefix + name)}/</Prefix></CommonPrefixes>"
                ] = 1
            else:
                at = datetime.fromtimestamp(found.modified, UTC).isoformat(timespec="milliseconds")
                fields = f"<LastModified>{at}</LastModified><ETag>{found.tag}</ETag><Size>{len(found.content)}</Size>"
                items[f"<Contents><Key>{escape(key)}</Key>{fields}</Contents>"] = 0
        return (
            f"<ListBucketResult>{''.join(sorted(items, key=items.get))}</ListBucketResult>".encode()
        )

    def _multipart(self, request):
        if "uploads" in request.query:
            self._uploads[number := str(next(self._numbers))] = {}
            return 200, f"<Result><UploadId>{number}</UploadId></Result>".encode()
        if request.command == "PUT":
            self._uploads[request.query["uploadId"]][int(request.query["partNumber"])] = (
                request.body
            )
            return 200, b"", {"etag": '"part"'}
        parts = self._uploads.pop(request.query["uploadId"], None)
        if parts is None or request.command == "DELETE":
            return (404 if parts is None else 204,)
        headers = self.put(request.key, b"".join(part for _, part in sorted(parts.items())))
        return 200, f"<Result><ETag>{headers['etag']}</ETag></Result>".encode(), headers


def kind_of(request):
    if "list-type" in request.query:
        return "list"
    if request.command == "DELETE" or "delete" in request.query:
        return "delete"
    if any(name.lower().endswith("copy-source") for name in request.headers):
        return "copy"
    if "uploads" in request.query or "uploadId" in request.query:
        return "multipart"
    return request.command.lower()


class Proxy(Server):
    """`fault(kind, key)` chooses: None, a status, `cut` in the answer, `lost` answer, or `hang`."""

    def __init__(self, target):
        self._target, self.fault, self.log = urlsplit(target).netloc, lambda *_: None, []
        self.released = threading.Event()
        super().__init__()

    def answer(self, request):
        kind = kind_of(request)
        fault = self.fault(
            kind, request.key or request.query.get("prefix") or request.body.decode()
        )
        if isinstance(fault, int):
            return request.reply(fault)
        if fault == "hang":  # The request arrives after all, once it is released.
            self.released.wait(120)
        with contextlib.closing(http.client.HTTPConnection(self._target)) as connection:
            connection.request(request.command, request.path, request.body, dict(request.headers))
            answer = connection.getresponse()
            body = answer.read()
        self.log.append((kind, request.key, len(body)))
        headers = {name.lower(): value for name, value in answer.getheaders()}
        headers.pop("transfer-encoding", None)
        request.close_connection = fault is not None
        if fault != "lost":
            request.reply(answer.status, body, headers, len(body) // 2 if fault == "cut" else None)

    def __exit__(self, *_):
        self.released.set()
        super().__exit__()
