import pytest

from corpusmill.pipelines import InputError
from corpusmill.transforms.read import sources
from tests.support import mill


def dropped(tmp_path, rows, clean=None, **filters):
    out = mill(tmp_path, rows, None, filter=filters, clean=clean or {})
    return {row["source_row"]: row["reason"] for row in out.dropped}


@pytest.mark.parametrize("mentions", ["keep", "remove", "mask"])
def test_retweets_and_rows_of_tags_whatever_cleaning_does_to_them(tmp_path, mentions):
    posts = [
        "RT @anna: der Rat tagt heute",
        "RT DE berichtet, RTL auch",
        "Toll #a #b @cem https://t.co/a",
        "Neu https://t.co/a https://t.co/b www.a.de",
        "@anna das sehe ich anders #Rat",
        "#東京 #天気 今日は天気がいいので散歩に行きます",
    ]
    found = dropped(tmp_path, posts, {"mentions": mentions}, retweets=True, max_tag_share=0.5)
    assert found == {0: "retweet", 2: "mostly_tags", 3: "mostly_tags"}


def test_patterns_and_whole_words_from_a_list(tmp_path, file):
    posts = [
        "Jetzt GEWINNEN!",
        "hinzugewinnen",
        "#gewinnen",
        "free  money",
        "nur 5 €",
        "これは無料です",
        "C#",
    ]
    words = ["Free Money", file("words.txt", "gewinnen\n無料\n")]
    found = dropped(tmp_path, posts, words=words, patterns=r"\d+ €")
    assert found == dict.fromkeys([0, 2, 3, 5], "blocked_word") | {4: "blocked_pattern"}
    with pytest.raises(InputError, match="no regular expression"):
        dropped(tmp_path, posts, patterns="(")


def test_the_cap_counts_across_parts_and_no_copies(tmp_path, monkeypatch):
    monkeypatch.setattr(sources, "MIN_PART_BYTES", 2000)
    rows = [
        {"text": f"Zeile {n // 2}", "by": ["anna", "Anna", None, "ben"][n // 2 % 4]}
        for n in range(800)
    ]
    found = dropped(tmp_path, rows, author_column="by", max_per_author=90)
    kept = [row for number, row in enumerate(rows) if number not in found]
    distinct = rows[::2]
    expected = [
        *[row for row in distinct if row["by"] in ("anna", "Anna")][:90],
        *[row for row in distinct if row["by"] == "ben"][:90],
        *[row for row in distinct if row["by"] is None],
    ]
    assert kept == [row for row in distinct if row in expected]
    assert set(found.values()) == {"duplicate", "author_cap"}


@pytest.mark.full
def test_ranges_of_numbers_and_dates(tmp_path):
    values = [
        ("5", "2021-03-01 23:59"),
        ("4", "2021-03-01"),
        ("", "2021-03-01"),
        ("9.0", "2021-03-02"),
    ]
    rows = [{"text": f"Zeile {n}", "likes": a, "at": b} for n, (a, b) in enumerate(values)]
    ranges = {"likes": {"min": 5}, "at": {"min": "2021-01-01", "max": "2021-03-01"}}
    assert dropped(tmp_path, rows, ranges=ranges) == dict.fromkeys([1, 2, 3], "out_of_range")
    assert dropped(tmp_path, rows, ranges={"likes": {"min": 0, "max": 5}}).keys() == {2, 3}
    with pytest.raises(InputError, match=r"row 0 has '1,2K'.*no plain number"):
        dropped(tmp_path, [rows[0] | {"likes": "1,2K"}], ranges=ranges)
    with pytest.raises(InputError, match="both numbers or both dates"):
        dropped(tmp_path, rows, ranges={"at": {"min": 1, "max": "2021-03-01"}})


@pytest.mark.full
def test_a_sample_is_seeded_and_stays_as_the_corpus_grows(tmp_path):
    posts = [f"Zeile {n}" for n in range(2000)]
    found = dropped(tmp_path, posts, sample=0.1)
    assert 1750 < len(found) < 1850 and set(found.values()) == {"not_sampled"}
    assert dropped(tmp_path, posts[:500], sample=0.1).keys() == {row for row in found if row < 500}
    assert dropped(tmp_path, posts, sample=0.1, sample_seed=1) != found
