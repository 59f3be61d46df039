import gzip
import pickle

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from corpusmill.pipelines import InputError, align
from corpusmill.pipelines.runners import pool
from corpusmill.transforms.align import steps, vectors
from tests.support import Output, WorkerInThisProcess, command, shared

RANDOM = np.random.default_rng(0)
X = RANDOM.normal(size=(120, 8)).astype(np.float32)
ROTATION = np.linalg.qr(RANDOM.normal(size=(8, 8)))[0]


def save(path, prefix, matrix, header=True):
    lines = [" ".join([f"{prefix}ü{n}", *map(str, row)]) for n, row in enumerate(matrix)]
    if header:
        lines.insert(0, f"{len(matrix)} {matrix.shape[1]}")
    path.write_text("".join(f"{line}\n" for line in lines))
    return path


@pytest.fixture
def planted(tmp_path, file):
    return {
        "source": save(tmp_path / "a.vec", "a", X),
        "target": save(tmp_path / "b.vec", "b", X @ ROTATION),
        "dictionary": file(
            "train.txt", "".join(f"aü{n} bü{n}\n" for n in range(80)) + "fehlt bü1\n"
        ),
        "test": file("test.csv", "".join(f"Aü{n};bü{n}\r\n" for n in range(80, 120))),
        "output.path": tmp_path / "out",
        "workers": 2,
    }


@pytest.mark.full
def test_the_default_on_real_vectors(tmp_path):
    from gensim.models import KeyedVectors

    folder = shared("data/vectors")
    files = {
        "source": "en.vec.gz",
        "target": "fr.vec.gz",
        "dictionary": "en-fr.train.txt",
        "test": "en-fr.test.txt",
    }
    result = command(
        "align",
        *(f"--{key}={folder / name}" for key, name in files.items()),
        "--output",
        tmp_path / "out",
    )
    assert "precision at 1" in result.stdout, result.stderr
    out = Output(tmp_path / "out")
    print("recall", result.stdout)
    assert out.manifest["test_words"] == 978
    assert out.manifest["precision_at_5"] > out.manifest["precision_at_1"] >= 0.83

    source, target = (
        KeyedVectors.load_word2vec_format(out.path / name) for name in ("source.vec", "target.vec")
    )
    cosines = source.get_normed_vectors() @ target.get_normed_vectors().T
    csls = (
        2 * cosines
        - np.sort(cosines, 0)[-10:].mean(0)
        - np.sort(cosines, 1)[:, -10:].mean(1)[:, None]
    )
    lexicon = out.table("lexicon.parquet").to_pydict()
    assert lexicon["word"] == source.index_to_key
    assert np.allclose(lexicon["scores"], -np.sort(-csls, 1)[:, :5], atol=1e-4)


@pytest.mark.parametrize("method", ["procrustes", "least_squares", "gradient_descent"])
def test_a_planted_rotation_is_recovered(planted, monkeypatch, method):
    monkeypatch.setattr(vectors, "SHARE_BYTES", 3000)
    manifest = align(planted | {"method": method, "measure": "cosine"})
    out = planted["output.path"]
    assert np.allclose(np.load(out / "mapping.npz")["source"], ROTATION, atol=1e-3)
    assert manifest["precision_at_1"] == 1 and manifest["coverage"]["dictionary"] == {
        "pairs": 81,
        "covered": 80,
    }
    assert (out / "loss.csv").exists() == (method == "gradient_descent")


@pytest.mark.parametrize("search", ["exact", "lsh"])
def test_several_groups_of_blocks_give_the_same_lexicon(planted, tmp_path, monkeypatch, search):
    monkeypatch.setattr(pool, "_Worker", WorkerInThisProcess)
    monkeypatch.setattr(vectors, "SHARE_BYTES", 2000)
    lexicons = []
    for size in (steps.GROUP_BYTES, 1000):
        monkeypatch.setattr(steps, "GROUP_BYTES", size)
        out = tmp_path / f"groups-of-{size}"
        align(planted | {"search": search, "output.path": out, "workers": 1})
        lexicons.append(Output(out).table("lexicon.parquet").to_pydict())
    assert lexicons[0]["translations"] == lexicons[1]["translations"]
    assert np.allclose(lexicons[0]["scores"], lexicons[1]["scores"], atol=1e-5)


@pytest.mark.full
def test_gensims_binary_file_is_read(planted, tmp_path):
    from gensim.models import KeyedVectors

    binary = tmp_path / "a.bin.gz"
    keyed = KeyedVectors.load_word2vec_format(planted["source"])
    keyed.save_word2vec_format(str(binary), binary=True)
    align(planted | {"source": binary, "method": "procrustes"})
    mapping = np.load(planted["output.path"] / "mapping.npz")["source"]
    assert np.allclose(mapping, ROTATION, atol=1e-3)


def test_glove_files_other_dimensions_a_word_list_and_hashing(planted, tmp_path):
    wide = save(tmp_path / "b.txt", "b", np.hstack([X, X @ ROTATION]), header=False)
    wide.write_bytes(wide.read_bytes() + b". . ." + b" 1" * 16 + "\nbü0".encode() + b" 1" * 16)
    pq.write_table(
        pa.table({"word": ["aü99", "fehlt"], "count": [2, 1]}), tmp_path / "vocabulary.parquet"
    )
    files = {
        "target": wide,
        "words": tmp_path / "vocabulary.parquet",
    }
    manifest = align(planted | files | {"search": "lsh", "lsh.bits": 2, "top_k": 1})
    assert manifest["precision_at_1"] > 0.9 and manifest["recall_at_1"] > 0.9
    assert manifest["rows"]["dropped"] == {"duplicate": 1, "no_vector": 2, "not_one_word": 1}
    [row] = Output(planted["output.path"]).table("lexicon.parquet").to_pylist()
    assert (row["word"], row["translations"]) == ("aü99", ["bü99"])


@pytest.mark.parametrize(
    ("key", "name", "content", "message"),
    [
        ("source", "x.vec", b"a 1 2\nb 1\n", '1 numbers for "b"'),
        ("source", "x.vec", b"a 1 2\nb 1 2 3\n", '3 numbers for "b"'),
        ("source", "x.vec", b"a 1 2\nb 1 nan\n", 'NaN or infinity in the vector of "b"'),
        ("source", "x.vec", b"3 2\na 1 2\n", "promises 3"),
        ("source", "x.vec.gz", gzip.compress(b"a 1 2\n" * 99)[:-12], "cannot be read"),
        ("source", "x.kv", pickle.dumps({"a": [1.0]}), "never loaded"),
        ("dictionary", "x.txt", "bü1 aü1\n".encode(), "None of the 1 pairs"),
    ],
)
def test_bad_input_gets_a_message(planted, file, key, name, content, message):
    with pytest.raises(InputError, match=message):
        align(planted | {key: file(name, content)})
