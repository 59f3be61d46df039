import json

import pytest

from corpusmill.pipelines import Preprocessor
from corpusmill.pipelines.report.summary import summarize
from tests.support import GERMAN_BERT, GPT2, ROBERTA, T5, XLMR, mill, tokenizer

POSTS = [
    "@anna @ben Impfung heute https://t.co/a",
    "RT @anna: Danke@ben, (@cem) und  @dana!",
    "Fotopic.twitter.com/a bei https heute",
]
MASKED = {"mentions": "mask", "links": "mask", "emails": "mask"}
OWN = {"mentions": "@user", "links": "http"}
NAMES = [
    GERMAN_BERT,
    "google-bert/bert-base-uncased",
    GPT2,
    ROBERTA,
    XLMR,
    T5,
    "answerdotai/ModernBERT-base",
]


@pytest.mark.full
@pytest.mark.parametrize("masks", [{}, OWN], ids=["usual", "own"])
@pytest.mark.parametrize("name", NAMES)
def test_each_mask_in_use_comes_first_and_takes_one_id(tmp_path, name, masks):
    out = mill(tmp_path, POSTS, name, clean=MASKED | {"masks": masks}, vocabulary__add=12)
    texts, extended = out.column("text"), out.tokenizer
    assert (
        out.column("input_ids")
        == extended(texts)["input_ids"]
        == Preprocessor.load(out.path).encode(POSTS)
    )

    def ids(text):
        return extended(text, add_special_tokens=False)["input_ids"]

    user, link = masks.get("mentions", "[USER]"), masks.get("links", "[URL]")
    for mask in (user, link):
        assert len(ids(mask)) == 1 and len(ids(f"a {mask} b")) == len(ids("a b")) + 1
    assert len(ids("[EMAIL]")) > 1
    assert user in json.loads((out.path / "tokenizer/new_tokens.json").read_text())[0]["token"]
    assert tokenizer(name).get_vocab().items() < extended.get_vocab().items()
    if "bert-base" not in name:
        assert extended.decode(ids(texts[1])) == texts[1]
    figures = out.manifest["words"]["text"]["masks"]
    assert figures["count"] == figures["tokens"] == 8


@pytest.mark.full
def test_own_masks_are_written_and_copies_still_found(tmp_path):
    posts = [*POSTS, "RT @ben: Foto https://t.co/b bei https heute"]
    out = mill(tmp_path, posts, clean=MASKED | {"masks": OWN | {"mentions": "$user"}})
    assert out.column("text")[::2] == [
        "$user $user Impfung heute http",
        "Foto http bei https heute",
    ]
    assert [row["reason"] for row in out.dropped] == ["duplicate"]


@pytest.mark.parametrize("name", [GERMAN_BERT, GPT2, None])
def test_masks_are_no_words(tmp_path, name):
    out = mill(tmp_path, [*POSTS, "@a @b: @c!"], name, clean=MASKED, filter__min_words=3)
    assert [row["source_row"] for row in out.dropped] == [0, 3]
    words = set(out.table("vocabulary.parquet")["word"].to_pylist())
    assert words == {"Danke", "und", "Foto", "bei", "https", "heute"}


@pytest.mark.full
def test_the_summary_says_what_masks_cost(tmp_path):
    out = mill(tmp_path, ["@anna @ben ja"], clean=MASKED)
    assert "2 take 8 tokens (88.9%)" in "".join(summarize(out.manifest, "out", True))


@pytest.mark.full
def test_a_dictionary_has_its_masks(tmp_path):
    out = mill(tmp_path, POSTS, "words", clean=MASKED)
    assert out.column("input_ids") == out.tokenizer(out.column("text"))["input_ids"]
    assert out.tokenizer.tokenize("[USER]: Impfung") == ["[USER]", ":", "Impfung"]
