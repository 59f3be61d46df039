"""`tests/cases/release-0.1.0/day` was written by commit d3e9f06, from the posts beside it."""

import shutil

import pytest

from corpusmill.pipelines import InputError
from tests.support import CASES, Output, mill, read_jsonl

POSTS = [row["text"] for row in read_jsonl(CASES / "release-0.1.0/posts.jsonl")]


@pytest.fixture
def day(tmp_path):
    return shutil.copytree(CASES / "release-0.1.0/day", tmp_path / "day")


def against(day, **settings):
    settings = {"clean__emoji": "keep", "dedup__against": day, **settings}
    return mill(day.parent, ["Etwas Neues", *POSTS], **settings)


@pytest.mark.parametrize("links", ["remove", "mask"])
def test_every_post_is_known_by_its_stored_text(day, links):
    out = against(day, clean__links=links)
    assert out.column("text") == ["Etwas Neues"]
    assert [(r["reason"], r["kept_file"], r["kept_row"]) for r in out.dropped] == [
        ("seen_before", "posts.jsonl", row) for row in range(len(POSTS))
    ]


@pytest.mark.full
def test_with_keys_alone_every_post_is_known_whose_cleaned_text_is_the_same(day):
    then = Output(day).column("text")
    now = mill(day.parent, POSTS, clean__emoji="keep").column("text")
    same = [row + 1 for row in range(len(POSTS)) if then[row] == now[row]]
    shutil.rmtree(day / "data")
    assert 2 < len(same) < len(POSTS)
    assert [row["source_row"] for row in against(day).dropped] == same


def test_other_settings_and_a_damaged_shard_are_refused(day):
    with pytest.raises(InputError, match="another recipe"):
        against(day, clean__emoji="remove")
    next(day.glob("data/*")).write_bytes(b"PAR1")
    with pytest.raises(InputError, match=r"train-00000.* cannot be read"):
        against(day)
