"""Made-up documents, pages and crawls."""

import gzip
import random

_WORDS = """river harbour council garden teacher winter bridge market village engine letter forest
museum farmer station library morning neighbour painter valley island kitchen journey festival
opened repaired visited described followed carried planted measured crossed answered finished
quiet narrow ancient bright heavy careful distant wooden northern simple crowded yellow"""
_SMALL = "the of and to with that have near after before under between"


def sentence(rng):
    words, small = _WORDS.split(), _SMALL.split()
    chosen = [rng.choice(small if n % 3 == 0 else words) for n in range(rng.randint(12, 18))]
    return " ".join(chosen).capitalize() + "."


def article(seed, paragraphs=4):
    rng = random.Random(seed)
    return "\n\n".join(" ".join(sentence(rng) for _ in range(3)) for _ in range(paragraphs))


def page(text, head=""):
    body = "".join(f"<p>{paragraph}</p>" for paragraph in text.split("\n\n"))
    return (
        f"<!doctype html><html><head><title>News</title>{head}<script>var a = 1;</script></head>"
        '<body><nav><a href="/">Home</a> <a href="/about">About</a></nav>'
        f"<main><article>{body}</article></main><footer>Imprint</footer></body></html>"
    )


def record(block, kind="response", url="https://example.org/", content_type=None):
    content_type = content_type or f"application/http; msgtype={kind}"
    head = (
        f"WARC/1.0\r\nWARC-Type: {kind}\r\nWARC-Date: 2024-05-18T01:58:10Z\r\n"
        f"WARC-Record-ID: <urn:uuid:0>\r\nWARC-Target-URI: {url}\r\n"
        f"Content-Type: {content_type}\r\nContent-Length: {len(block)}\r\n\r\n"
    )
    return head.encode() + block + b"\r\n\r\n"


def response(body, *headers, status="200 OK", content_type="text/html", **options):
    lines = [f"HTTP/1.1 {status}", f"Content-Type: {content_type}", *headers, "", ""]
    content = body.encode() if isinstance(body, str) else body
    return record("\r\n".join(lines).encode() + content, **options)


def write_warc(path, records):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(b"".join(map(gzip.compress, records) if path.suffix == ".gz" else records))
    return path


def write_crawl(folder, pages, files=2):
    """Every tenth page nearly repeats the one before it, and all have one notice."""
    texts = [article(n) if n % 10 else article(n + 1) + " Updated today." for n in range(pages)]
    records = [
        response(page(f"{text}\n\nWe use cookies."), url=f"https://example.org/{n}")
        for n, text in enumerate(texts)
    ]
    size = -(-pages // files)
    for number in range(files):
        write_warc(folder / f"{number}.warc.gz", records[number * size : (number + 1) * size])
    return folder
