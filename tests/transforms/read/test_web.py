import gzip
import re
import socket
import sys
import time
from collections import Counter

import pyarrow.parquet as pq
import pytest

from corpusmill.pipelines import InputError
from tests.documents import article, page, record, response, write_warc
from tests.support import mill, read, shared, texts_in, write_jsonl

TEXT = article(1)
PAGE = page(TEXT)


def fates(path, **options):
    kept, dropped = read(path, **options)
    rows = sorted(kept + dropped, key=lambda row: row["row"])
    return [(row["reason"], row["detail"]) if "reason" in row else row["text"] for row in rows]


def test_each_record_is_a_page_or_is_dropped_with_what_it_is(tmp_path):
    records = [
        record(b"software: x", "warcinfo", "", "application/warc-fields"),
        record(b"GET / HTTP/1.1\r\nCookie: secret\r\n\r\n", "request"),
        response(PAGE),
        response(PAGE, status="404 Not Found"),
        response(b"\x89PNG", content_type="image/png"),
        response(b"%PDF-1.4 with the wrong type"),
        response("<html><body><script>run()</script></body></html>"),
        record(b"example.org. 60 IN A 1.2.3.4", content_type="text/dns"),
        record(b"nonsense"),
        record(PAGE.encode(), "resource", content_type="text/html"),
        response(PAGE, content_type=""),
    ]
    output = mill(tmp_path, write_warc(tmp_path / "a.warc.gz", records), tokenizer=None)
    assert [(row["source_row"], row["reason"], row["detail"]) for row in output.dropped] == [
        (0, "not_a_page", "a warcinfo record"),
        (1, "not_a_page", "a request record"),
        (3, "not_a_page", "HTTP status 404"),
        (4, "not_a_page", "image/png"),
        (5, "not_a_page", "binary content"),
        (6, "no_main_text", "the page has no main text"),
        (7, "not_a_page", "text/dns"),
        (8, "not_a_page", "no HTTP response"),
        (9, "duplicate", None),
        (10, "duplicate", None),
    ]
    (row,) = output.rows()
    assert (row["text"], row["url"], row["date"]) == (
        TEXT,
        "https://example.org/",
        "2024-05-18T01:58:10Z",
    )
    assert output.manifest["config"]["preset"] == "documents"
    assert "secret" not in str(output.dropped)


def test_a_response_is_decoded_as_it_was_stored_whatever_its_headers_say(tmp_path):
    text = f"Größe für Bäume. {TEXT}"
    body = page(text).encode()
    packed = gzip.compress(body)

    def chunked(content):
        return b"%x\r\n%s\r\n0\r\n\r\n" % (len(content), content)

    gzipped, in_chunks = "Content-Encoding: gzip", "Transfer-Encoding: chunked"
    records = [
        response(packed, gzipped),
        response(chunked(packed), gzipped, in_chunks),
        response(body, gzipped, in_chunks),
        response(packed, gzipped, in_chunks),
        response(chunked(body), gzipped, in_chunks),
        response(page(text).encode("cp1252"), content_type="text/html; charset=ISO-8859-1"),
        response(page(text, '<meta charset="latin1">').encode("cp1252")),
        response(page(text).encode("utf-16")),
    ]
    assert texts_in(write_warc(tmp_path / "a.warc", records)) == [text] * len(records)


@pytest.mark.parametrize("name", ["a.warc", "a.warc.gz"])
def test_an_archive_that_is_cut_off_anywhere_in_a_record_is_refused(tmp_path, name):
    first = len(write_warc(tmp_path / name, [response(PAGE)]).read_bytes())
    content = write_warc(tmp_path / name, [response(PAGE)] * 2).read_bytes()
    for end in [*range(first + 1, first + 260, 3), *range(first + 260, len(content) - 4, 97)]:
        (tmp_path / name).write_bytes(content[:end])
        with pytest.raises(InputError, match="cut off"):
            read(tmp_path / name)


@pytest.mark.parametrize("extractor", ["fast", "exact"])
def test_a_page_past_a_limit_is_dropped_quickly(tmp_path, extractor):
    bodies = {
        "too_deep": [
            "<div>" * 100_000 + "text",
            "<div>a" * 2100 + "</div>" * 2100,
            "".join(f"<p><b id={n}>x</p>" for n in range(30_000)),
        ],
        "too_large": [
            "<p>a</p>" * 150_000,
            "<div " + " ".join(f"a{n}=1" for n in range(200_000)) + ">",
            "x" * (17 << 20),
        ],
    }
    records = [response(body) for some in bodies.values() for body in some]
    records.append(response(gzip.compress(b" " * (300 << 20), 1), "Content-Encoding: gzip"))
    path = write_warc(tmp_path / "a.warc", [*records, response(PAGE)])
    start = time.process_time()
    *dropped, kept = fates(path, extractor=extractor)
    assert time.process_time() - start < 30  # Without the limits it takes hours.
    assert [reason for reason, _ in dropped] == ["too_deep"] * 3 + ["too_large"] * 4
    assert kept.split() == TEXT.split()


@pytest.mark.parametrize("before", [0, 1, 4999, 5000, 5001, 12_345])
@pytest.mark.parametrize("filler", ["x", "<br>"])
def test_a_tag_of_too_many_attributes_is_found_wherever_it_stands(tmp_path, before, filler):
    start = (filler * before)[:before] + "<p"
    bodies = [f"{start}{' a' * count}>{TEXT}</p>" for count in (5001, 4900)]
    crowded, other = fates(write_warc(tmp_path / "a.warc", list(map(response, bodies))))
    assert crowded[0] == "too_large"
    assert TEXT.split()[-1] in other


@pytest.mark.parametrize("extractor", ["fast", "exact"])
def test_nothing_is_fetched(tmp_path, extractor):
    with socket.create_server(("127.0.0.1", 0)) as server:
        url = f"http://127.0.0.1:{server.getsockname()[1]}/"
        head = f'<link rel=stylesheet href="{url}"><meta http-equiv=refresh content="0;url={url}">'
        html = page(f'{TEXT}<img src="{url}"><iframe src="{url}"></iframe>', head)
        records = [response(html, url=url), response("", f"Location: {url}", status="301 Moved")]
        assert len(read(write_warc(tmp_path / "a.warc", records), extractor=extractor)[0]) == 1
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()


def test_saved_pages_give_their_text_and_the_address_that_they_state(tmp_path):
    head = '<link rel="canonical" href="https://a.org/1"><meta property="article:published_time" content="2020-01-02">'
    (tmp_path / "in/one_files").mkdir(parents=True)
    (tmp_path / "in/one.html").write_text(page(TEXT, head))
    (tmp_path / "in/one_files/app.js").write_text("var a = {};")
    (tmp_path / "in/two.HTM").write_bytes(
        page(f"Süß. {TEXT}", "<meta charset=latin1>").encode("cp1252")
    )
    rows = mill(tmp_path, tmp_path / "in", tokenizer=None).rows()
    assert [(row["text"], row["url"], row["date"]) for row in rows] == [
        (TEXT, "https://a.org/1", "2020-01-02"),
        (f"Süß. {TEXT}", None, None),
    ]


@pytest.mark.parametrize("extractor", ["fast", "exact"])
def test_a_column_of_pages_keeps_its_neighbours(tmp_path, extractor):
    rows = [
        {"id": 1, "URL": "https://a.org", "body": PAGE},
        {"id": 2, "URL": "https://b.org", "body": "<div>" * 2100},
        {"id": 3, "URL": "https://c.org", "body": ""},
        {"id": 4, "URL": "https://d.org", "body": "<p>Only a <b>fragment</b> &amp; no more.</p>"},
    ]
    settings = {
        "input__html_column": "body",
        "input__keep_columns": "id",
        "input__extractor": extractor,
    }
    output = mill(tmp_path, write_jsonl(tmp_path / "a.jsonl", rows), tokenizer=None, **settings)
    assert [(row["id"], row["url"], row["text"].split()) for row in output.rows()] == [
        (1, "https://a.org", TEXT.split()),
        (4, "https://d.org", ["Only", "a", "fragment", "&", "no", "more."]),
    ]
    assert [row["reason"] for row in output.dropped] == ["too_deep", "empty"]


def test_domains_are_allowed_and_blocked_with_all_below_them(tmp_path):
    hosts = [
        "a.org",
        "WWW.A.org.:80",
        "ads.a.org",
        "nota.org",
        "a.org.evil.com",
        "a.org@evil.com",
        "bücher.de",
        "[",
    ]
    records = [response(page(article(n)), url=f"http://{host}/") for n, host in enumerate(hosts)]
    (tmp_path / "blocked.txt").write_text("# advertising\r\n0.0.0.0 ads.a.org\r\n\r\n")
    output = mill(
        tmp_path,
        write_warc(tmp_path / "a.warc", records),
        tokenizer=None,
        filter__allow_domains=["*.a.org", "https://xn--bcher-kva.de/"],
        filter__block_domains=tmp_path / "blocked.txt",
    )
    assert output.column("source_row") == [0, 1, 6]
    assert [row["reason"] for row in output.dropped] == ["blocked_domain"] + ["other_domain"] * 4


def test_without_the_extra_the_message_names_it(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "resiliparse", None)
    with pytest.raises(InputError, match=r"corpusmill\[web\]"):
        read(write_warc(tmp_path / "a.warc", [response(PAGE)]))


@pytest.mark.full
@pytest.mark.parametrize(
    ("name", "pages"),
    [
        ("whirlwind.warc.gz", 1),
        ("whirlwind.warc.wet.gz", 1),
        ("warcfile.warc.gz", 16),
        ("clueweb-quirk.warc.gz", 29),
    ],
)
def test_real_crawls_give_a_row_for_each_page(name, pages):
    kept, dropped = read(shared(f"data/web/{name}"))
    assert len(kept) == pages
    assert all(row["url"].startswith("http") and row["date"] for row in kept)
    assert {row["reason"] for row in dropped} == {"not_a_page"}
    assert sum(row["text"].count("\ufffd") for row in kept) < 20


def shingles(text):
    words = re.findall(r"\w+", text)
    return Counter(tuple(words[at : at + 4]) for at in range(max(len(words) - 3, 1)))


@pytest.mark.full
@pytest.mark.parametrize(("extractor", "least"), [("fast", 0.92), ("exact", 0.95)])
def test_the_main_text_of_real_articles_is_found(extractor, least):
    path = shared("data/web/articles.parquet")
    kept, _ = read(path, html_column="html", extractor=extractor)
    truths = list(map(shingles, pq.read_table(path)["article"].to_pylist()))
    found = [(shingles(row["text"]), truths[row["row"]]) for row in kept]
    precision = sum((own & true).total() / own.total() for own, true in found) / len(found)
    recall = sum((own & true).total() / true.total() for own, true in found) / len(truths)
    assert 2 * precision * recall / (precision + recall) >= least
