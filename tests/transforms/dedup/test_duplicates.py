import random
from itertools import combinations

import numpy as np
import pyarrow as pa
import pytest
import regex
from hypothesis import given
from hypothesis import strategies as st

from corpusmill.pipelines import CorpusmillError, InputError
from corpusmill.transforms.clean.options import NO_CLEANING, CleanOptions
from corpusmill.transforms.clean.rows import cleaning_step
from corpusmill.transforms.dedup.keys import KEY_HIGH, KEY_LOW, add_keys
from corpusmill.transforms.engine.arrays import mix
from corpusmill.transforms.engine.batch import POSITION, Batch
from corpusmill.transforms.read import sources
from corpusmill.transforms.write import shards
from tests.support import CASES, mill, odd_texts, read_jsonl, write_jsonl


def keys_of(texts, **options):
    clean = CleanOptions(**options)
    rows = pa.table({"text": pa.array(texts, pa.large_string()), POSITION: np.arange(len(texts))})
    batch = add_keys(cleaning_step(clean)(Batch(rows)), clean)
    return list(zip(batch[KEY_HIGH].to_pylist(), batch[KEY_LOW].to_pylist(), strict=True))


@pytest.mark.parametrize("mentions", ["keep", "remove", "mask"])
@pytest.mark.parametrize("links", ["keep", "remove", "mask"])
def test_the_shared_cases_whatever_is_done_with_links_and_mentions(links, mentions):
    cases = read_jsonl(CASES / "duplicates.jsonl") + read_jsonl(CASES / "duplicates-more.jsonl")
    cases.append(
        {"first": "RT @a: RT @b: Da (www.a.de/b)! 😀!", "second": "Da!", "duplicates": True}
    )
    for case in cases:
        first, second = keys_of([case["first"], case["second"]], links=links, mentions=mentions)
        assert (first == second) == case["duplicates"], case


def test_a_stored_key_never_changes():
    import xxhash

    high, low = divmod(xxhash.xxh3_128_intdigest("Grüße,ausKöln".encode()), 1 << 64)
    spaces = int(mix(np.array([len("Grüße,aus".encode())], np.uint64))[0])
    assert keys_of(["RT @a: Grüße, aus Köln https://t.co/a"]) == [(high, low ^ spaces)]


@given(st.lists(odd_texts, min_size=1, max_size=8), st.randoms())
def test_a_space_counts_between_letters_or_digits_alone(texts, rng):
    def spaced(text):
        return "".join(character + rng.choice(["", "", " ", "\n "]) for character in text)

    def what_counts(text):
        gaps = r"(?<=[\p{L}\p{M}\p{Nd}])\p{WSpace}+(?=[\p{L}\p{M}\p{Nd}])"
        return [regex.sub(r"\p{WSpace}", "", piece) for piece in regex.split(gaps, text)]

    texts = [spaced(text[:4]) for text in texts for _ in range(5)]
    batch = add_keys(Batch(pa.table({"text": pa.array(texts, pa.large_string())})), NO_CLEANING)
    keys = zip(batch[KEY_HIGH].to_pylist(), batch[KEY_LOW].to_pylist(), strict=True)
    for (a, a_key), (b, b_key) in combinations(zip(texts, keys, strict=True), 2):
        assert (a_key == b_key) == (what_counts(a) == what_counts(b))


@pytest.fixture
def many_parts(monkeypatch):
    """These plans are made in the process that runs Beam, which is this one."""
    monkeypatch.setattr(sources, "MIN_PART_BYTES", 2000)
    monkeypatch.setattr(shards, "MIN_SHARD_BYTES", 2000)


@pytest.mark.full
def test_each_copy_points_at_the_first_across_files_and_parts(tmp_path, many_parts):
    rng, first, expected = random.Random(0), {}, []
    for name in ("a.jsonl", "b/c.jsonl", "d.jsonl"):
        posts = [f"Post {rng.choice([0, rng.randrange(600)])}" for _ in range(500)]
        write_jsonl(
            tmp_path / "in" / name, [f"{post} https://t.co/a{rng.randrange(99)}" for post in posts]
        )
        for row, post in enumerate(posts):
            if first.setdefault(post, (name, row)) != (name, row):
                expected.append((name, row, "duplicate", post, *first[post], None))
    out = mill(tmp_path, tmp_path / "in")
    assert [(r["text"], (r["source_file"], r["source_row"])) for r in out.rows()] == list(
        first.items()
    )
    assert [tuple(row.values()) for row in out.dropped] == expected
    stored = out.table("keys/*.parquet")
    assert sorted(zip(*stored.to_pydict().values(), strict=True)) == sorted(
        (*key, *place) for key, place in zip(keys_of(list(first)), first.values(), strict=True)
    )
    copies_of_zero = 1 + sum(row[3] == "Post 0" for row in expected)
    assert f">{copies_of_zero} ×<" in (out.path / "report.html").read_text()


def test_an_empty_key_matches_nothing(tmp_path):
    out = mill(
        tmp_path,
        ["https://t.co/a", "https://t.co/a", "RT @a: https://t.co/b", "😀"],
        clean__links="keep",
    )
    assert out.manifest["rows"] == {"read": 4, "kept": 3, "dropped": {"empty": 1}}
    assert out.dropped[0]["text"] == "😀"


def test_copies_with_another_label_are_counted_and_shown(tmp_path, many_parts):
    rows = [
        {"text": f"Post {n % 200}", "label": "odd one" if n in (1, 399) else "usual"}
        for n in range(400)
    ]
    out = mill(tmp_path, rows, dedup__label_column="label")
    assert out.manifest["duplicates_that_disagree"] == 2
    assert "odd one" in (out.path / "report.html").read_text()


SHARES = {"train": 0.7, "validation": 0.2, "test": 0.1}


def splits_of(out, column):
    return {(value, split) for split in SHARES for value in out.column(column, split)}


@pytest.mark.full
def test_copies_stay_together_and_rows_keep_their_split_as_the_corpus_grows(tmp_path):
    posts = [f"Post {n} https://t.co/a{copy}" for n in range(2000) for copy in range(2)]
    small = splits_of(mill(tmp_path, posts[:1000], split=SHARES), "text")
    large = mill(tmp_path, posts[::-1], split=dict(reversed(SHARES.items())), dedup__enabled=False)
    assert small < splits_of(large, "text") and len(splits_of(large, "text")) == 2000
    assert {name: n / 4000 for name, n in large.manifest["splits"].items()} == pytest.approx(
        SHARES, abs=0.03
    )
    assert splits_of(mill(tmp_path, posts[:1000], split=SHARES, seed=1), "text") != small


def test_a_split_by_author_parts_neither_authors_nor_copies(tmp_path, many_parts):
    rows = [{"text": f"Post {n % 300}", "by": n % 70} for n in range(600)]
    out = mill(
        tmp_path, rows, split=SHARES, split_by="by", dedup__enabled=False, input__keep_columns="by"
    )
    assert (len(splits_of(out, "text")), len(splits_of(out, "by"))) == (300, 70)
    assert set(out.manifest["rows"]["dropped"]) == {"copy_in_other_split"}
    assert 300 < out.manifest["rows"]["kept"] < 600


@pytest.mark.full
def test_against_earlier_outputs_and_test_sets(tmp_path, file):
    days, test_set = tmp_path / "days", file("test.txt", "anderes\nRT @a: drei\n")

    def day(name, posts, **settings):
        source = write_jsonl(tmp_path / f"{name}.jsonl", posts)
        return mill(
            tmp_path, source, output=days / name, dedup__against=[days / "*", test_set], **settings
        )

    assert day("1", ["eins", "zwei"]).column("text") == ["eins", "zwei"]
    second = day("2", ["zwei https://t.co/a", "drei", "vier", "zwei"], clean__links="mask")
    assert second.column("text") == ["vier"]
    earlier = ("seen_before", "1.jsonl", 1, str(days / "1"))
    assert [(r["reason"], r["kept_file"], r["kept_row"], r["detail"]) for r in second.dropped] == [
        earlier,
        ("seen_before", "test.txt", 1, str(test_set)),
        earlier,
    ]
    journal = file("days/1/.corpusmill-work/journal.json", "{}")
    with pytest.raises(CorpusmillError, match="half published"):
        day("3", ["fünf"])
    journal.unlink()
    with pytest.raises(InputError, match="another recipe"):
        day("3", ["fünf"], clean__emoji=False)


@pytest.mark.full
def test_a_test_set_beside_the_output_and_of_another_form_than_the_input(tmp_path, file):
    source, _ = file("a.csv", "1,eins\n2,zwei\n"), file("here/test.txt", "zwei\n")
    settings = {"input__columns": "id,text", "dedup__against": tmp_path / "here/*"}
    assert mill(tmp_path, source, output=tmp_path / "here/out", **settings).column("text") == [
        "eins"
    ]
