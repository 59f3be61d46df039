import polars as pl
import pytest

from corpusmill.pipelines import InputError
from corpusmill.transforms.language import library
from tests.support import mill, shared

pytest.importorskip("eldc")

GERMAN, ENGLISH = (
    "Der Rat tagt heute über den neuen Haushalt",
    "The council meets today about the budget",
)


def fates(out):
    return [(row["source_row"], row["reason"], row["detail"]) for row in out.dropped]


@pytest.mark.full
@pytest.mark.parametrize("language", ["ar", "de", "en", "es", "fr", "it", "pt"])
def test_real_posts_of_one_language_are_kept(tmp_path, language):
    source = shared("data/languages.parquet")
    out = mill(tmp_path, source, None, filter__languages=language, dedup__enabled=False)
    posts = pl.read_parquet(source).with_row_index()
    kept = posts.group_by(own=pl.col("language") == language).agg(
        pl.col("index").is_in(out.column("source_row")).mean()
    )
    shares = dict(kept.rows())
    print(language, shares)
    assert shares[True] >= 0.96 and shares[False] <= 0.01


@pytest.mark.full
def test_a_row_is_judged_by_its_own_words_from_all_over(tmp_path):
    handles = "@the_council_meets @today_about_this https://example.org/the-budget-of-the-year"
    long = f"{ENGLISH}. " * 30 + f"{GERMAN}. " * 200
    posts = [f"{handles} Guten Morgen zusammen", ENGLISH, long, "@anna ok 👍", "今日は天気がいい"]
    out = mill(tmp_path, posts, None, filter__languages="DE", clean__links="keep")
    assert fates(out) == [(1, "other_language", "en"), (4, "other_language", "ja")]
    settings = {"languages": ["de", "ja"], "unknown_language": "drop", "language_columns": True}
    out = mill(tmp_path, posts, None, filter=settings, clean__personal="mask")
    assert fates(out) == [(1, "other_language", "en"), (3, "unknown_language", "und")]
    assert out.column("language") == ["de", "de", "ja"]
    assert all(0.5 < score <= 1 for score in out.column("language_score"))


def test_each_side_of_a_pair_has_its_own_language(tmp_path):
    pairs = [(ENGLISH, GERMAN), (GERMAN, ENGLISH), (ENGLISH, ENGLISH + " again")]
    rows = [{"source": source, "target": target} for source, target in pairs]
    out = mill(tmp_path, rows, None, task="translation", filter__languages=["en", "de"])
    assert fates(out) == [(1, "other_language", "de"), (2, "other_language", "en")]
    with pytest.raises(InputError, match="the source's and the target's"):
        mill(tmp_path, rows, None, task="translation", filter__languages="de")


@pytest.mark.full
def test_a_mixed_corpus_is_shown_and_named_where_it_extends_a_tokenizer(tmp_path):
    posts = [f"{GERMAN} {n}" for n in range(190)] + [f"{ENGLISH} {n}" for n in range(10)]
    out = mill(tmp_path, posts)
    assert (out.manifest["languages"], out.manifest["notices"]) == (
        {"text": {"de": 190, "en": 10}},
        [],
    )
    assert "Languages in a sample" in (out.path / "report.html").read_text()
    [notice] = mill(tmp_path, posts, vocabulary__add=5).manifest["notices"]
    assert "de 95.0%, en 5.0%" in notice and notice.endswith("filter.languages=de")
    assert (
        mill(tmp_path, posts, vocabulary__add=5, filter__languages="de").manifest["notices"] == []
    )


@pytest.mark.parametrize(("code", "meant"), [("deu", "de"), ("de-AT", "de"), ("id", "ms")])
def test_an_unknown_code_gets_a_suggestion(tmp_path, code, meant):
    with pytest.raises(InputError, match=f"Did you mean {meant}\\?"):
        mill(tmp_path, [GERMAN], filter__languages=code)


def test_without_the_library_the_filter_says_what_it_lacks(tmp_path, monkeypatch):
    monkeypatch.setattr(library, "has_library", lambda: False)
    for setting in ({"languages": "de"}, {"language_columns": True}):
        with pytest.raises(InputError, match="pip install eldc"):
            mill(tmp_path, [GERMAN], filter=setting)
