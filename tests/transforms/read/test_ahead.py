"""A large file whose blocks are parsed in threads gives what it gives without them."""

import csv
import gzip
import io
import json
import random

import pytest

from corpusmill.pipelines import InputError
from corpusmill.transforms.read import ahead, stream
from tests.support import read

TEXTS = [
    f"{n} " + random.Random(n).choice(["plain", 'said "so"', "two\nlines", "a, b", "Grüße"]) * 9
    for n in range(3000)
]


@pytest.fixture(autouse=True)
def small_blocks_in_threads(monkeypatch):
    monkeypatch.setattr(ahead, "LEAST_BYTES", 1)
    monkeypatch.setattr(stream, "BLOCK_BYTES", 5000)


def packed_lines():
    lines = [json.dumps({"text": text}) for text in TEXTS]
    lines.insert(1500, '{"text": "cut off')
    return gzip.compress("\n".join(lines).encode())


def test_json_lines_keep_their_order_and_their_broken_row(file):
    kept, dropped = read(file("a.jsonl.gz", packed_lines()))
    assert [row["text"] for row in kept] == TEXTS
    assert [(row["row"], row["reason"]) for row in dropped] == [(1500, "unreadable")]


def test_a_cut_off_archive_still_fails(file):
    with pytest.raises(InputError, match="cut off"):
        read(file("a.jsonl.gz", packed_lines()[:-500]))


@pytest.mark.parametrize("stray_at", [0, 40, 1501, 3000])
def test_a_stray_quote_misleads_no_later_block(file, stray_at):
    out = io.StringIO()
    csv.writer(out).writerows([("id", "text"), *enumerate(TEXTS[:stray_at])])
    out.write('x,a 5" screen\r\n')
    csv.writer(out).writerows(enumerate(TEXTS[stray_at:]))
    kept, dropped = read(file("a.csv", out.getvalue()))
    assert [row["text"] for row in kept] == [*TEXTS[:stray_at], 'a 5" screen', *TEXTS[stray_at:]]
    assert dropped == []
