"""What is masked or removed is in no file of the output."""

import json
import zlib

import pyarrow.parquet as pq
import pytest

from tests.support import T5, mill

SPELLINGS = [
    "@Quixana",
    "Danke@Quixana",
    "&#64;Quixana",
    "@\u200bQuixana",
    "@JÃ¼rgen_Quixana",
    "quixana.quixote@example.org",
    "Quixana&amp;#x40;Example.Org",
    "https://example.org/?to=quixana%40example.org",
]
HOW = pytest.mark.parametrize("how", ["mask", "remove"])


def files_with_names(out):
    def legible(name, content):
        if name.endswith(".parquet"):
            return str(pq.read_table(out.path / name).to_pylist()).encode()
        return zlib.decompress(content) if name.endswith(".spacy") else content

    files = out.files() | {"manifest.json": json.dumps(out.manifest).encode()}
    return [
        name
        for name, content in files.items()
        if any(part in legible(name, content).lower() for part in (b"quixa", b"quixo"))
    ]


def posts_with_names():
    long = "ist wieder da und hat uns allen etwas sehr Schönes mitgebracht"
    posts = [f"{name} {text}" for name in SPELLINGS for text in (f"{long}!!", f"{long} #a", "😀")]
    return posts * 2


@pytest.mark.full
@HOW
def test_kept_empty_duplicate_and_unreadable_rows(tmp_path, file, how):
    rows = [{"text": post, "by": f"@Quixana{n}"} for n, post in enumerate(posts_with_names())]
    rows += [
        {"body": "@Quixana", "mentions": ["Quixana"]},
        {"text": ["quixana@example.org"]},
        {"text": "a" * 990 + " quixana.quixote@example.org " + "a" * 5000},
    ]
    broken = [rb'{"text": "\u0040Quixana', b'{"text": "@\xffQuixana"}']
    source = file("in.jsonl", b"\n".join([*(json.dumps(r).encode() for r in rows), *broken]))
    settings = {
        "input__max_row_bytes": 4000,
        "dedup": {"near": True, "label_column": "by"},
        "vocabulary__add": 50,
        "output__formats": ["parquet", "tfrecord"],
    }
    out = mill(tmp_path, source, clean={"mentions": how, "emails": how}, **settings)
    reasons = {"empty", "duplicate", "near_duplicate", "unreadable", "missing_text", "too_large"}
    assert set(out.manifest["rows"]["dropped"]) == reasons
    assert files_with_names(out) == []
    assert "@… 😀" in [row["text"] for row in out.dropped]
    assert "report.html" in files_with_names(mill(tmp_path, source, **settings))


@pytest.mark.full
@HOW
def test_pairs(tmp_path, how):
    rows = [{"source": post, "target": side} for post in posts_with_names() for side in ("", post)]
    rows += [{"source": "@Quixana"}, {"source": "für @Quixana", "target": "for @Quixana"}]
    out = mill(tmp_path, rows, T5, task="translation", clean={"mentions": how, "emails": how})
    assert {"empty", "untranslated", "missing_text"} <= set(out.manifest["rows"]["dropped"])
    assert files_with_names(out) == []


@pytest.mark.full
@HOW
def test_spans(tmp_path, file, how):
    rows = [
        {"text": "für @Quixana in Rom", "entities": [[5, 12, "PER"], [4, 19, "X"]]},
        {"text": "für @Quixana in Rom", "entities": [[4, 12, "PER"]]},
        {"text": "@Quixana", "entities": [[1, 8, "PER"]]},
        {"text": "an quixana.quixote@example.org", "entities": [[11, 18, "PER"]]},
        {"text": "von @quixana", "entities": [{"label": "PER", "value": "Quixana"}]},
        {"text": "@Quixana", "entities": [{"start": 0, "end": 2, "label": "A", "text": "Quixana"}]},
        {"text": "@Quixana", "entities": [{"start": 1, "end": 8, "text": "Quixana"}]},
    ]
    file("in/a.jsonl", "\n".join(map(json.dumps, rows)))
    file("in/b.conll", "@Quixana\tB-PER\nda\tO\n\n" * 9 + "@Quixana\t?\n")
    spacy = {"output__formats": ["parquet", "spacy"], "ner__language": "de"}
    clean = {"mentions": how, "emails": how}
    out = mill(tmp_path, tmp_path / "in", task="ner", clean=clean, **spacy)
    assert len(out.table("spans/*")) > 10 and files_with_names(out) == []


def test_an_address_that_only_a_users_pattern_makes(tmp_path):
    clean = {"emails": "remove", "patterns": [{"pattern": r" \(at\) ", "replacement": "@"}]}
    out = mill(tmp_path, ["quixana (at) example.org", "an quixana (at) example.org!!"], clean=clean)
    assert out.column("text") == ["an!"] and files_with_names(out) == []
