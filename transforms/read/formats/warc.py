"""Crawls: WARC, which has the servers' responses, and WET, which has their text. A record is a row."""

import contextlib
import re
from collections.abc import Iterator
from typing import Any

import pyarrow as pa

from ..pages import IN_UTF_8, Page, decoded, page_of
from ..reading import Reading, Rejected
from ..unpacking import as_file, open_unpacked, pieces_of
from .html import expect_pages, page_tables

_HTML = ("text/html", "application/xhtml+xml")
_WITH_CONTENT = ("response", "resource", "conversion")
_BINARY = re.compile(rb"(?!\xff\xfe|\xfe\xff)[^\x00]{0,511}\x00|%PDF-|\x1f\x8b")
_LIKE_HTML = re.compile(rb"(?i)<(?:!doctype html|html|head|body)")


def read_warc(reading: Reading) -> Iterator[pa.Table]:
    if not reading.start:
        expect_pages(reading)
        yield from page_tables(reading, _pages(reading))


def _pages(reading: Reading) -> Iterator[Page | Rejected]:
    from fastwarc.warc import ArchiveIterator

    limit = reading.options.max_row_bytes
    # fastwarc ends a cut-off file without an error, so it neither unpacks nor judges the lengths.
    with open_unpacked(reading.file, reading.archive) as file:
        stream = as_file(pieces_of(file))  # It needs `tell`, which a decompressor lacks.
        for record in ArchiveIterator(stream, parse_http=False, stream_detect=False):
            block = record.reader.read(min(record.content_length, limit + 1))
            size = len(block) + record.reader.consume()
            if size < record.content_length or not record.headers.get("Content-Length"):
                raise EOFError("it ends in the middle of a record")
            yield _page(record.headers, block, reading)


def _page(headers: Any, block: bytes, reading: Reading) -> Page | Rejected:
    """A dropped record is shown by its address alone, since its headers can hold cookies."""
    url, kind = headers.get("WARC-Target-URI", "").strip("<>"), headers.get("WARC-Type", "").lower()
    if kind not in _WITH_CONTENT:
        return _no_page(url, f"a {kind[:20]} record")
    content_type, limit = headers.get("Content-Type", ""), reading.options.max_row_bytes
    if len(block) <= limit and content_type.lower().startswith("application/http"):
        if not (response := _response(block, limit)):
            return _no_page(url, "no HTTP response")
        status, content_type, block = response
        if status != 200:
            return _no_page(url, f"HTTP status {status}")
    media = (content_type or headers.get("WARC-Identified-Payload-Type", "")).partition(";")[0]
    media = media.strip().lower()
    if len(block) > limit:
        return reading.too_large(url)
    origin = (url or None, headers.get("WARC-Date"))
    if kind == "conversion" and media in ("text/plain", ""):
        return Page(decoded(block, IN_UTF_8), *origin)
    if media not in _HTML and (media or not _LIKE_HTML.search(block, 0, 1024)):
        return _no_page(url, media[:100] or "no HTML")
    if _BINARY.match(block):
        return _no_page(url, "binary content")
    return page_of(block, content_type, reading.options, url, origin)


def _no_page(url: str, what: str) -> Rejected:
    return Rejected(url, what, "not_a_page")


def _response(block: bytes, limit: int) -> tuple[int, str, bytes] | None:
    """The status, the content's type, and the content up to just past the limit."""
    from fastwarc.warc import WarcRecord, WarcRecordType

    # Some crawlers store the content unpacked or joined, and leave the headers that say otherwise.
    for decoding in ("all", "content", "transfer", "none"):
        record = WarcRecord()
        record.init_headers(WarcRecordType.response)
        record.is_http = True
        record.set_bytes_payload(block)
        with contextlib.suppress(OSError):
            record.parse_http(auto_decode=decoding, quirks_mode=True)
            headers = record.http_headers
            if headers.status_code is None:
                return None
            content = record.reader.read(limit + 1)
            return headers.status_code, headers.get("Content-Type") or "", content
    return None
