"""A run removes only files that the old manifest lists, and keeps the user's work."""

import copy
import json
import shutil

import pytest

from corpusmill.pipelines import InputError, load_config
from corpusmill.pipelines.job import execute
from tests.support import GERMAN_BERT, SAMPLE, Output, mill, snapshot, tokenizer, write_jsonl


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    return mill(tmp_path_factory.mktemp("finished"), SAMPLE).path


@pytest.fixture
def out(tmp_path, finished):
    return shutil.copytree(finished, tmp_path / "out")


def again(out, overwrite=False, on_call=lambda _: None, **settings):
    """Whether the run made the dataset anew."""
    given = {"input.paths": SAMPLE, "output.path": out, "tokenizer": GERMAN_BERT}
    given |= {key.replace("__", "."): value for key, value in settings.items()}
    return execute(load_config(None, given), overwrite, lambda name, *_: on_call(name))[1]


def assert_refused_before_any_work(out, message, **settings):
    before, calls = snapshot(out), []
    with pytest.raises(InputError, match=message):
        again(out, on_call=calls.append, **settings)
    assert "read_source" not in calls and snapshot(out) == before


@pytest.mark.full
@pytest.mark.parametrize("edit", ["longer", "as long", "and a file is missing"])
def test_an_edited_file_needs_overwrite(out, edit):
    card = (out / "README.md").read_text()
    (out / "README.md").write_text(card + "Mine" if edit == "longer" else card.swapcase())
    if edit == "and a file is missing":
        (out / "report.html").unlink()
        (out / "manifest.json").touch()
    assert_refused_before_any_work(out, r"README\.md was edited.*--overwrite")
    assert again(out, overwrite=True) and (out / "README.md").read_text() == card


@pytest.mark.full
def test_the_users_files_outlast_every_kind_of_rerun(out, file):
    names = ["labels.json", "loss.csv", "data/my_test.csv", "tokenizer/model.safetensors"]
    mine = [file(f"out/{name}", name) for name in [*names, "spacy/a", "tfrecord/b", "keys/c"]]
    (out / "data/link").symlink_to("nowhere")
    assert not again(out)
    (out / "report.html").unlink()
    assert again(out)
    assert again(out, overwrite=True, split={"other": 1}, output__formats=["parquet", "tfrecord"])
    assert all(path.read_text() == str(path.relative_to(out)) for path in mine)
    assert (out / "data/link").is_symlink() and not any(out.glob("data/train-*"))


@pytest.mark.parametrize(
    ("name", "settings"),
    [
        ("tfrecord", {"output__formats": "tfrecord"}),
        ("data/test-00000-of-00001.parquet", {"split": {"train": 0.5, "test": 0.5}}),
        ("tokenizer/new_tokens.json", {"vocabulary__add": 3}),
        ("labels.json", {"task": "ner"}),
        ("labels.json/a", {"task": "ner"}),
    ],
)
def test_a_strangers_file_in_the_way(out, file, name, settings):
    file(f"out/{name}", "mine")
    assert_refused_before_any_work(out, f"{name} is in the way", overwrite=True, **settings)


def test_a_file_that_appears_during_the_run(out, file):
    before = snapshot(out)
    with pytest.raises(InputError, match="in the way"):
        again(
            out,
            True,
            lambda call: call == "write_shard" and file("out/tokenizer/new_tokens.json", "a"),
            vocabulary__add=3,
        )
    assert snapshot(out) == before | {"tokenizer/new_tokens.json": b"a"}


def test_nothing_is_written_through_a_link(out, tmp_path):
    (out / "tokenizer").rename(tmp_path / "shared")
    (out / "tokenizer").symlink_to(tmp_path / "shared")
    assert not again(out)
    assert_refused_before_any_work(out, "symbolic link", overwrite=True)


def test_a_manifest_cannot_name_files_outside_its_folder(out, file):
    outside, manifest = file("outside.txt", "a"), Output(out).manifest
    manifest["files"] |= {"../outside.txt": 1, str(outside): 1}
    (out / "manifest.json").write_text(json.dumps(manifest))
    assert again(out, overwrite=True) and outside.exists()


@pytest.mark.parametrize(
    ("source", "output"),
    [("link/data", "out"), ("out/data", "link"), ("in/a.parquet", "out"), ("in", "link")],
)
def test_input_inside_the_output_through_a_link(out, tmp_path, source, output):
    (tmp_path / "link").symlink_to(out)
    (tmp_path / "in").mkdir()
    (tmp_path / "in/a.parquet").symlink_to(next(out.glob("data/*")))
    assert_refused_before_any_work(
        tmp_path / output, "inside the output", overwrite=True, input__paths=tmp_path / source
    )


@pytest.mark.parametrize(("posts", "message"), [([], "has no rows"), (["😀"], r"\(1 empty\)")])
def test_no_rows_never_replace_a_dataset(out, tmp_path, finished, posts, message):
    with pytest.raises(InputError, match=message):
        again(out, overwrite=True, input__paths=write_jsonl(tmp_path / "in.jsonl", posts))
    assert snapshot(out) == snapshot(finished)


@pytest.mark.full
def test_rows_that_turn_out_to_be_in_a_test_set_all_leave(out):
    assert again(out, overwrite=True, dedup__against=SAMPLE) and Output(out).rows() == []


@pytest.mark.full
def test_a_hub_tokenizer_is_known_by_its_content(tmp_path, monkeypatch):
    """The Hub's own cache, offline, stands for a repository that gets a new commit."""
    repository = tmp_path / "hub/models--some--name"
    (repository / "refs").mkdir(parents=True)
    monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path / "hub"))
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")

    def commit(revision, added):
        version = copy.deepcopy(tokenizer(GERMAN_BERT))
        version.add_tokens(added)
        version.save_pretrained(repository / "snapshots" / revision)
        (repository / "snapshots" / revision / "config.json").write_text('{"model_type": "bert"}')
        (repository / "refs/main").write_text(revision)

    out = tmp_path / "out"
    commit("a" * 40, [])
    assert again(out, tokenizer="some/name")
    first = Output(out).manifest["tokenizer"]
    commit("b" * 40, [])
    assert not again(out, tokenizer="some/name")
    commit("c" * 40, ["Zwetschge"])
    assert_refused_before_any_work(out, "the tokenizer changed", tokenizer="some/name")
    assert again(out, overwrite=True, tokenizer="some/name")
    assert Output(out).manifest["tokenizer"]["sha256"] != first["sha256"]


@pytest.mark.parametrize("limit", [{"output__min_kept": 93}, {"output__max_dropped": 0.1}])
def test_a_run_that_keeps_too_little_publishes_nothing(out, finished, limit):
    with pytest.raises(InputError, match=r"(?s)92 of 111 new rows.*16 duplicate, 3 empty"):
        again(out, overwrite=True, **limit)
    assert snapshot(out) == snapshot(finished)
