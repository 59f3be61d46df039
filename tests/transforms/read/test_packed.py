import gzip
import io
import lzma
import zipfile

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from corpusmill.pipelines import InputError
from corpusmill.transforms.read import archives, sources
from corpusmill.transforms.read.unpacking import zstd
from tests.support import mill, texts_in

LINES = [f"Zeile {n}" for n in range(3000)]
CONTENT = "\n".join([*LINES, ""]).encode()


def zipped(members):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in members.items():
            archive.writestr(name, data)
    return content.getvalue()


def with_a_long_window(content):
    packer = zstd.ZstdCompressor(options={zstd.CompressionParameter.window_log: 31})
    return packer.compress(content) + packer.flush()


def test_a_zip_file_is_read_like_its_folder(tmp_path, file, monkeypatch):
    monkeypatch.setattr(sources, "MIN_PART_BYTES", 2000)
    table = io.BytesIO()
    pq.write_table(pa.table({"text": ["vier"]}), table)
    members = {
        "d.parquet": table.getvalue(),
        "a/b.txt": CONTENT,
        "a/c.jsonl.gz": gzip.compress(b'{"text": "drei"}'),
        "__MACOSX/a/._b.txt": b"\0",
        "README.md": b"nichts",
    }
    out = mill(tmp_path, file("in.ZIP", zipped(members)))
    assert out.column("text") == [*LINES, "drei", "vier"]
    assert out.column("source_file")[-3:] == [f"in.ZIP/{name}" for name in sorted(members)[2:]]
    assert out.manifest["notices"] == ["Not read, as no data (1): README.md"]


@pytest.mark.parametrize(
    ("name", "pack"), [("a.txt.xz", lzma.compress), ("RC.zst", with_a_long_window)]
)
def test_every_stream_is_read_and_damage_is_refused(file, name, pack):
    packed = pack(CONTENT)
    assert texts_in(file(name, packed * 2)) == LINES * 2
    for damaged in (packed[:-9], packed + packed[:40], packed + b"?" + packed[1:]):
        with pytest.raises(InputError, match=f"{name} cannot be read"):
            texts_in(file(name, damaged))


def test_padding_between_xz_streams(file):
    assert texts_in(file("a.xz", (lzma.compress(CONTENT) + bytes(8)) * 2)) == LINES * 2


def test_a_damaged_or_locked_zip_file_is_refused(file):
    good = zipped({"a.txt": CONTENT})
    flags = good.rindex(b"PK\1\2") + 8
    for content, cause in {
        good[:-30]: "a.zip cannot be read",
        good[:500] + bytes(20) + good[520:]: "a.txt cannot be read",
        good[:flags] + b"\1" + good[flags + 1 :]: "has a password",
        zipped({"b.zip": good}): "Unpack it",
        zipped({"a.png": b""}): "holds no input file",
    }.items():
        with pytest.raises(InputError, match=cause):
            texts_in(file("a.zip", content))


@pytest.mark.parametrize(
    ("name", "pack"),
    [
        ("a.zip", lambda content: zipped({"a.txt": content})),
        ("a.zip", lambda content: zipped({"a.txt.gz": gzip.compress(content)})),
        ("a.xz", lzma.compress),
    ],
)
def test_what_unpacks_to_too_much_is_refused(file, monkeypatch, name, pack):
    monkeypatch.setattr(archives, "ALWAYS_UNPACKED_BYTES", 1000)
    assert texts_in(file(name, pack(CONTENT))) == LINES
    with pytest.raises(InputError, match="200 times its size"):
        texts_in(file(name, pack(b"aaaaaaaaa\n" * 300_000)))
