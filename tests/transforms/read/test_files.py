import datetime
import gzip
import os

import polars as pl
import pyarrow as pa
import pyarrow.feather
import pyarrow.parquet as pq
import pytest

from corpusmill.pipelines import InputError
from corpusmill.transforms.read import sources
from corpusmill.transforms.read.files import InputFile, list_files
from tests.support import read, texts_in


def names(*paths):
    return [file.name for file in list_files(map(str, paths)).files]


def test_files_folders_and_globs(tmp_path, file):
    for name in [
        "in [1]/b ü.txt",
        "in [1]/東/a[x].txt",
        "in [1]/README.md",
        "in [1]/.git/x",
        "other/c.txt",
    ]:
        file(name, "x")
    folder = tmp_path / "in [1]"
    assert names(folder) == names(folder / "**/*.txt") == ["b ü.txt", "東/a[x].txt"]
    assert names(folder / "東/a[x].txt") == ["a[x].txt"]
    assert names(tmp_path / "other", folder, folder / "b ü.txt") == [
        "in [1]/b ü.txt",
        "in [1]/東/a[x].txt",
        "other/c.txt",
    ]
    with pytest.raises(InputError, match=r"Did you mean c\.txt"):
        names(tmp_path / "other/c.tx")


@pytest.mark.parametrize(("ending", "codec"), [("gz", "gzip"), ("bz2", "bz2"), ("zst", "zstd")])
def test_compressed_files_also_when_joined_or_cut_off(tmp_path, file, ending, codec):
    lines = [f"Zeile {n}" for n in range(5000)]
    with pa.CompressedOutputStream(str(tmp_path / "one"), codec) as out:
        out.write("".join(line + "\n" for line in lines).encode())
    content = (tmp_path / "one").read_bytes()
    assert texts_in(file(f"a.TXT.{ending}", content * 2)) == lines * 2
    with pytest.raises(InputError, match=r"b\.txt.* cannot be read"):
        read(file(f"b.txt.{ending}", content[:-20]))


def test_a_document_a_file(tmp_path, file):
    file("a.md", "eins\n\nzwei")
    file("b.txt.gz", gzip.compress(b"drei"))
    assert texts_in(tmp_path, format="documents") == ["eins\n\nzwei", "drei"]


@pytest.mark.parametrize("kind", ["parquet", "feather", "polars.arrow"])
def test_columnar_files_keep_their_types(tmp_path, monkeypatch, kind):
    monkeypatch.setattr(sources, "MIN_PART_BYTES", 500)
    day = datetime.datetime(2020, 1, 2)
    rows = [{"Post": {"text": f"t{n}"}, "at": day, "n": n, "who": "a"} for n in range(300)]
    table, path = pa.Table.from_pylist(rows), tmp_path / f"a.{kind}"
    if kind == "parquet":
        pq.write_table(table, path, row_group_size=7)
    elif kind == "feather":
        pyarrow.feather.write_feather(table, path)
    else:
        pl.DataFrame(table).write_ipc(path)
    kept, _ = read(path, keep_columns="at,n,who")
    assert kept == [{"text": f"t{n}", "at": day, "n": n, "who": "a", "row": n} for n in range(300)]


def test_a_bad_byte_in_parquet_costs_one_row(tmp_path):
    pq.write_table(
        pa.table({"text": [b"a", b"\xff", None], "n": [0, 1, 2]}), tmp_path / "a.parquet"
    )
    kept, dropped = read(tmp_path / "a.parquet", keep_columns="n")
    assert [(row["text"], row["n"]) for row in kept] == [("a", 0), ("", 2)]
    assert [row["text"] for row in dropped] == ["\\xff"]


@pytest.mark.parametrize("name", ["a.parquet", "a.xlsx", "a.arrow", "a.csv.gz", "a.zip"])
def test_a_damaged_file_is_named(file, name):
    with pytest.raises(InputError, match=name):
        read(file(name, "kein Inhalt dieser Art"))


def test_a_huge_line_is_passed_over_in_pieces(file):
    path = file("a.txt", b"a\n" + b"x" * (9 << 20) + b"\nb\n")
    kept, dropped = read(path, max_row_bytes=1000)
    assert [(row["row"], row["text"]) for row in kept] == [(0, "a"), (2, "b")]
    assert [(row["reason"], len(row["text"])) for row in dropped] == [("too_large", 1000)]


def test_one_huge_file_and_many_tiny_ones_both_give_many_like_sources():
    for files in (
        [InputFile("a.jsonl", "a", 5 << 30, "")],
        [InputFile("a.txt", "a", 200, "")] * 20_000,
    ):
        planned = sources.plan_sources(files)
        sizes = [sum(share.end - share.start for share in source.ranges) for source in planned]
        assert len(planned) >= 32 and max(sizes) <= sources.MAX_PART_BYTES
        assert sum(sizes) == sum(file.size for file in files)


def test_aligned_files(file):
    source = file("a.de", "eins\u2028a\tb\n\ndrei\x85\nvier\n")
    kept, dropped = read(source, "translation", target_paths=file("a.en", b"one\ntwo\n\xff\nfour"))
    assert [(row["source"], row["target"]) for row in kept] == [
        ("eins\u2028a\tb", "one"),
        ("", "two"),
        ("vier", "four"),
    ]
    assert [(row["row"], row["reason"]) for row in dropped] == [(2, "unreadable")]
    with pytest.raises(InputError, match=r"a\.de has 4 lines and b\.en has 2"):
        read(source, "translation", target_paths=file("b.en", "one\ntwo\n"))


@pytest.mark.parametrize("given", ["", "*.txt", "b.txt"])
@pytest.mark.parametrize("kind", ["dangling link", "loop", "pipe"])
def test_what_cannot_be_read_is_never_passed_over(tmp_path, file, given, kind):
    file("a.txt", "a")
    (tmp_path / ".#lock").symlink_to("an editor's")
    assert names(tmp_path) == ["a.txt"]
    if kind == "pipe":
        os.mkfifo(tmp_path / "b.txt")
    else:
        (tmp_path / "b.txt").symlink_to("b.txt" if kind == "loop" else "gone")
    with pytest.raises(InputError, match=r"b\.txt is a (link|pipe)"):
        names(tmp_path / given)
