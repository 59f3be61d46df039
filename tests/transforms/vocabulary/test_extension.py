import json
import random
import re
from collections import Counter
from itertools import pairwise

import numpy as np
import polars as pl
import pyarrow as pa
import pytest
import tokenizers
import transformers
from hypothesis import given, settings
from hypothesis import strategies as st

from corpusmill.pipelines import InputError
from corpusmill.pipelines.report.summary import summarize
from corpusmill.transforms import extend_embeddings
from corpusmill.transforms.engine.arrays import id_lists
from corpusmill.transforms.vocabulary import choosing
from corpusmill.transforms.vocabulary.draft import Draft
from corpusmill.transforms.vocabulary.merging import Merger
from tests.support import (
    GERMAN_BERT,
    GPT2,
    ROBERTA,
    SAMPLE,
    T5,
    mill,
    odd_texts,
    real_posts,
    tokenizer,
)

NOISE = "RT @quatschhandle: www.quatschlink.de/x quatschmail@example.org 987654321"
POSTS = [f"{n} Boosterimpfung Lockdown, Zwetschge Aprikosenkern {NOISE}" for n in range(6)] + [
    "#Boosterimpfung Lockdown Schnelltestung"
]


def is_one_token(out, word):
    return len(out.tokenizer(" " + word, add_special_tokens=False)["input_ids"]) == 1


def new_tokens(out):
    return json.loads((out.path / "tokenizer/new_tokens.json").read_bytes())


@pytest.mark.full
@pytest.mark.parametrize("name", [GERMAN_BERT, GPT2, T5])
def test_frequency_takes_the_top_words_and_breaks_ties_by_spelling(tmp_path, name):
    vocabulary = {
        "add": 3,
        "method": "frequency",
        "exclude": "Lockdown",
        "include": "Maskenpflicht",
    }
    out = mill(tmp_path, POSTS, name, vocabulary=vocabulary, clean__links="keep")
    words = [
        "Maskenpflicht",
        "Boosterimpfung",
        "Aprikosenkern",
        "Zwetschge",
        "Lockdown",
        "quatschhandle",
    ]
    assert [is_one_token(out, word) for word in words] == [True] * 3 + [False] * 3
    table = out.table("vocabulary.parquet").to_pylist()
    assert [(row["word"], row["count"]) for row in table if row["added"]] == [
        ("Boosterimpfung", 7),
        ("Aprikosenkern", 6),
    ]


@pytest.mark.full
@pytest.mark.parametrize("method", ["savings", "frequency"])
@pytest.mark.parametrize("name", [GERMAN_BERT, GPT2])
def test_handles_links_numbers_and_rare_words_are_no_candidates(tmp_path, name, method):
    out = mill(
        tmp_path, POSTS, name, vocabulary={"add": 500, "method": method}, clean__links="keep"
    )
    assert is_one_token(out, "Zwetschge")
    for text in (f"a {NOISE}", "a Schnelltestung"):
        assert out.tokenizer.tokenize(text) == tokenizer(name).tokenize(text)


def test_characters_that_become_unk_come_first(tmp_path):
    out = mill(
        tmp_path, [f"„Boosterimpfung“ Boosterimpfung {n} €ő" for n in range(5)], vocabulary__add=3
    )
    assert sorted(entry["token"] for entry in new_tokens(out)) == ["##ő", "“", "„"]


def test_words_that_take_many_merges_still_fill_the_budget(tmp_path):
    words = [own.join("bcdfghjlmnpsrtvz") for own in "QXYZJVWK"]
    posts = [f"{word} {copy}" for n, word in enumerate(words) for copy in range(n + 2)]
    out = mill(tmp_path, posts, vocabulary__add=5)
    assert len(new_tokens(out)) == 5 and is_one_token(out, words[-1])


def test_a_word_that_the_splitter_cuts_cannot_be_included(tmp_path):
    with pytest.raises(InputError, match="can never be one token"):
        mill(tmp_path, POSTS, vocabulary__include="Corona-App")


@pytest.mark.full
@pytest.mark.parametrize("name", [GPT2, T5])
def test_added_tokens_behind_the_model_keep_their_ids(tmp_path, name):
    base = tokenizer.__wrapped__(name)
    base.add_special_tokens({"sep_token": "<|sep|>"})
    base.add_tokens(["Zwetschge"])
    base.save_pretrained(tmp_path / "base")
    out = mill(tmp_path, POSTS, tmp_path / "base", vocabulary__add=5)
    assert base.get_vocab().items() < out.tokenizer.get_vocab().items()
    assert out.column("input_ids") == out.tokenizer(out.column("text"))["input_ids"]


@pytest.mark.full
@pytest.mark.parametrize("name", ["google-bert/bert-base-uncased", ROBERTA])
def test_counts_are_exact_and_of_the_training_split(tmp_path, name):
    plain = (post for post in real_posts()[::10] if not re.search("@|RT", post))
    posts = [post for post in plain if post.isascii()] + ["the vaccine in London"] * 2
    out = mill(tmp_path, posts, name, split={"train": 0.7, "test": 0.3}, dedup__enabled=False)
    base, expected = tokenizer(name), Counter()
    backend = base.backend_tokenizer
    for text in out.column("text", "train"):
        text = (backend.normalizer or tokenizers.normalizers.NFC()).normalize_str(text)
        expected.update(
            unit.lstrip("Ġ") for unit, _ in backend.pre_tokenizer.pre_tokenize_str(text)
        )
    table = {row["word"]: row for row in out.table("vocabulary.parquet").to_pylist()}
    words = {
        word: n
        for word, n in expected.items()
        if word.isalpha() and word.isascii() and len(word) > 2
    }
    assert {word: table[word]["count"] for word in words} == words
    assert all(row["pieces"] == base.tokenize(" " + word) for word, row in table.items())
    unknown = [row["count"] for row in table.values() if len(row["pieces"]) > 1]
    figures = out.manifest["words"]["text"]
    assert (figures["running_unknown"], figures["distinct_unknown"]) == (sum(unknown), len(unknown))


@pytest.mark.full
@pytest.mark.parametrize(("name", "saving"), [(GERMAN_BERT, 0.04), (GPT2, 0.20)])
def test_held_out_german_posts_get_shorter(tmp_path, name, saving):
    settings = {
        "split": {"train": 0.8, "test": 0.2},
        "clean__mentions": "remove",
        "vocabulary__add": 900,
    }
    out = mill(tmp_path, real_posts(german=True), name, **settings)

    def tokens(which, split):
        return sum(
            map(len, which(out.column("text", split), add_special_tokens=False)["input_ids"])
        )

    found = 1 - tokens(out.tokenizer, "test") / tokens(tokenizer(name), "test")
    print(f"{name}: {found:.2%} fewer tokens")
    assert found >= saving
    figures = out.manifest["words"]["text"]
    assert figures["tokens_before"] == tokens(tokenizer(name), "train")
    assert figures["tokens_after"] == tokens(out.tokenizer, "train")


@given(st.lists(st.lists(st.integers(0, 2), min_size=2, max_size=7), min_size=1, max_size=8))
def test_the_merger_agrees_with_plain_byte_pair_encoding(words):
    counts = [random.Random(n).randint(1, 4) for n in range(len(words))]
    merger = Merger(id_lists(words), np.array(counts), 1)

    def merged(word, pair, id):
        done = []
        for piece in word:
            done[-1:] = [id] if (*done[-1:], piece) == pair else [*done[-1:], piece]
        return done

    for id, pair in enumerate(merger.best_pairs(), start=3):
        pairs = {p for word in words for p in pairwise(word)}
        gain = {
            p: sum(n * merged(w, p, id).count(id) for w, n in zip(words, counts, strict=True))
            for p in pairs
        }
        assert pair == min(pairs, key=lambda p: (-gain[p], p))
        merger.merge(*pair, id)
        words = [merged(word, pair, id) for word in words]
    assert all(len(word) == 1 for word in words)


@pytest.mark.full
@pytest.mark.parametrize("tied", [True, False])
@pytest.mark.parametrize("name", [GERMAN_BERT, GPT2, T5])
def test_new_embedding_rows_are_the_mean_of_their_pieces(tmp_path, name, tied):
    out = mill(tmp_path, SAMPLE, name, vocabulary__add=20)
    kind, small = {
        GERMAN_BERT: (
            "MaskedLM",
            {"hidden_size": 12, "num_hidden_layers": 1, "intermediate_size": 8},
        ),
        GPT2: ("CausalLM", {"n_embd": 12, "n_layer": 1}),
        T5: ("Seq2SeqLM", {"d_model": 12, "num_layers": 1, "num_decoder_layers": 1, "d_ff": 8}),
    }[name]
    config = transformers.AutoConfig.from_pretrained(name, tie_word_embeddings=tied, **small)
    model = getattr(transformers, f"AutoModelFor{kind}").from_config(config)

    def tables():
        output = model.get_output_embeddings()
        return [
            t
            for t in (model.get_input_embeddings().weight, output.weight, output.bias)
            if t is not None
        ]

    import torch

    with torch.no_grad():
        for table in tables():
            table.normal_()
    old = [table.clone() for table in tables()]
    extend_embeddings(model, out.path / "tokenizer")
    for before, after in zip(old, tables(), strict=True):
        assert len(after) == max(len(before), len(out.tokenizer))
        assert torch.equal(after[: len(tokenizer(name))], before[: len(tokenizer(name))])
        assert all(
            torch.allclose(after[e["id"]], before[e["pieces"]].mean(0)) for e in new_tokens(out)
        )
    ids = torch.tensor([max(out.column("input_ids"), key=max)])
    assert model(input_ids=ids, labels=ids).loss.isfinite()


def test_a_draft_spells_as_the_whole_unigram_model_does():
    backend = tokenizer(T5).backend_tokenizer
    draft = Draft(json.loads(backend.to_str()), tokenizer(T5).unk_token_id)

    @given(st.lists(odd_texts, min_size=1, max_size=20))
    @settings(max_examples=30)
    def check(texts):
        units = [f"▁{text}" for text in texts]
        expected = [[piece.id for piece in backend.model.tokenize(unit)] for unit in units]
        assert draft.spell(pa.array(units, pa.large_string())).to_pylist() == expected

    check()


def test_long_units_are_sampled_after_the_frequent_ones(monkeypatch):
    monkeypatch.setattr(choosing, "MAX_PIECES", 1000)
    rare = [(f"{first}{n}", 1, [7] * 10) for first in "az" for n in range(500)]
    rows = [*rare, ("often", 9, [7] * 10), ("huge", 99, [7] * 1001)]
    units = pl.DataFrame(rows, ["text", "weight", "ids"], orient="row")
    kept = choosing._within_limit(units)["text"].to_list()
    assert (len(kept), kept[0]) == (100, "often")
    assert 30 < sum(text[0] == "a" for text in kept) < 70
    assert choosing._within_limit(units.reverse())["text"].to_list() == kept


@pytest.mark.full
@pytest.mark.parametrize("name", [GERMAN_BERT, GPT2, T5])
def test_unknown_words_are_given_before_and_after_extension(tmp_path, name):
    out = mill(tmp_path, SAMPLE, name, vocabulary__add=60)
    words, figures = out.table("vocabulary.parquet").to_pylist(), out.manifest["words"]["text"]

    def is_unknown(word):
        ids = out.tokenizer(" " + word, add_special_tokens=False)["input_ids"]
        return len(ids) > 1 or out.tokenizer.unk_token_id in ids

    still = [row["count"] for row in words if is_unknown(row["word"])]
    assert figures["running_unknown"] > figures["running_unknown_after"] == sum(still)
    assert figures["distinct_unknown_after"] == len(still)
    assert "before extension" in "".join(summarize(out.manifest, "out", True))
