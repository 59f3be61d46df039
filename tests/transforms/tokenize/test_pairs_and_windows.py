from collections import defaultdict

import pytest

from corpusmill.pipelines import InputError
from corpusmill.pipelines.report.summary import summarize
from tests.support import (
    GERMAN_BERT,
    GPT2,
    ROBERTA,
    SAMPLE,
    XLMR,
    mill,
    real_posts,
    tokenizer,
)

INPUTS = ("input_ids", "token_type_ids", "attention_mask")
NAMES = [GERMAN_BERT, ROBERTA, XLMR]


def posts():
    return [post for post in real_posts()[::60] if "<" not in post]


def pairs(tmp_path, name, texts, **tokenize):
    rows = [{"text": a, "b": b, "label": 0} for a, b in zip(texts, texts[::-1], strict=True)]
    return mill(
        tmp_path, rows, name, task="classification", input__pair_column="b", tokenize=tokenize
    )


def assert_like(out, expected, padded):
    for name in INPUTS if padded else INPUTS[:2]:
        assert [row.get(name) for row in out.rows()] == expected.get(name, [None] * len(out.rows()))


def by_row(out, column):
    found = defaultdict(list)
    for row in out.rows():
        found[row["source_row"]].append(row[column])
    return list(found.values())


@pytest.mark.full
@pytest.mark.parametrize(("length", "padding"), [(48, False), (33, "max_length")])
@pytest.mark.parametrize("name", NAMES)
def test_pairs_are_the_tokenizers_own(tmp_path, name, length, padding):
    out = pairs(tmp_path, name, posts(), max_length=length, padding=padding)
    texts = out.column("text"), out.column("text_pair")
    assert_like(
        out, out.tokenizer(*texts, truncation=True, max_length=length, padding=padding), padding
    )
    assert out.manifest["tokens"]["text_pair"]["rows_truncated"] > 100


@pytest.mark.full
@pytest.mark.parametrize(("overlap", "padding"), [(0, False), (5, "max_length")])
@pytest.mark.parametrize("name", NAMES)
def test_windows_are_the_tokenizers_own(tmp_path, name, overlap, padding):
    whole = mill(tmp_path, posts(), name)
    tokenize = {"max_length": 24, "overflow": "windows", "overlap": overlap, "padding": padding}
    out = mill(tmp_path, posts(), name, tokenize=tokenize)
    texts = whole.column("text")
    settings = {"max_length": 24, "stride": overlap, "padding": padding}
    expected = out.tokenizer(texts, truncation=True, return_overflowing_tokens=True, **settings)
    assert_like(out, {name: expected[name] for name in INPUTS[::2]}, padding)
    assert out.manifest["rows"] == whole.manifest["rows"]
    assert out.manifest["windows"]["windows"] == len(out.rows()) > 1.5 * len(texts)
    assert out.table("keys/*.parquet") == whole.table("keys/*.parquet")
    for text, starts, pieces in zip(
        texts, by_row(out, "window_start"), by_row(out, "text"), strict=True
    ):
        covered = [" "] * len(text)
        for start, piece in zip(starts, pieces, strict=True):
            covered[start : start + len(piece)] = piece
        assert "".join(covered) == text


@pytest.mark.full
@pytest.mark.parametrize("name", NAMES)
def test_windows_of_pairs_repeat_the_first_text(tmp_path, name):
    texts = [(row["text"], row["text_pair"]) for row in pairs(tmp_path, name, posts()).rows()]
    out = pairs(tmp_path, name, posts(), max_length=40, overflow="windows", overlap=3)
    too_long = {row["text"] for row in out.dropped if row["reason"] == "too_long"}
    firsts, seconds = map(
        list, zip(*(pair for pair in texts if pair[0] not in too_long), strict=True)
    )
    settings = {"max_length": 40, "stride": 3, "return_overflowing_tokens": True}
    assert too_long and len(firsts) > 300
    assert_like(out, out.tokenizer(firsts, seconds, truncation="only_second", **settings), False)


@pytest.mark.full
def test_a_tokenizer_that_cuts_and_pads_on_the_left(tmp_path):
    base = tokenizer.__wrapped__(GERMAN_BERT)
    base.save_pretrained(tmp_path / "left")
    config = tmp_path / "left/tokenizer_config.json"
    sides = '{"truncation_side": "left", "padding_side": "left",'
    config.write_text(config.read_text().replace("{", sides, 1))
    texts = mill(tmp_path, SAMPLE).column("text")
    settings = {"truncation": True, "max_length": 14, "padding": "max_length"}
    out = pairs(tmp_path, tmp_path / "left", texts, max_length=14, padding=True)
    assert out.tokenizer.truncation_side == "left"
    assert_like(out, out.tokenizer(texts, texts[::-1], **settings), True)
    tokenize = {"max_length": 14, "overflow": "windows", "overlap": 2, "padding": True}
    out = mill(tmp_path, texts, tmp_path / "left", tokenize=tokenize)
    expected = out.tokenizer(texts, stride=2, return_overflowing_tokens=True, **settings)
    assert out.column("input_ids") == expected["input_ids"]


@pytest.mark.full
def test_labels_and_entities_follow_their_windows(tmp_path):
    source = SAMPLE.with_name("entities.jsonl")
    whole = mill(tmp_path, source, task="ner")
    out = mill(tmp_path, source, task="ner", tokenize={"max_length": 4, "overflow": "windows"})
    joined = [[label for window in row for label in window[1:-1]] for row in by_row(out, "labels")]
    assert joined == [labels[1:-1] for labels in whole.column("labels")]

    def entity_text(rows):
        pieces = (row["text"][e["start"] : e["end"]] for row in rows for e in row["entities"])
        return "".join(pieces).replace(" ", "")

    assert entity_text(out.rows()) == entity_text(whole.rows())
    assert out.manifest["spans"]["kept"] == whole.manifest["spans"]["kept"]
    assert out.manifest["spans"]["changed"]["cut_by_window"] > 0


def test_a_huge_row_becomes_windows_that_do_not_repeat_it(tmp_path):
    rows = [{"text": "ein langer Satz " * 60_000, "label": "x"}]
    tokenize = {"max_length": 32, "overflow": "windows"}
    out = mill(tmp_path, rows, task="classification", tokenize=tokenize)
    assert out.column("labels") == [0] * 6000 and out.manifest["classes"] == {"train": {"x": 1}}
    assert " ".join(out.column("text")) == rows[0]["text"].strip()


@pytest.mark.full
def test_truncation_says_what_it_lost_and_a_full_overlap_is_refused(tmp_path):
    out = mill(tmp_path, ["a b c d"], GPT2, tokenize__max_length=3)
    assert "tokens lost       1 (25.0%)" in "".join(summarize(out.manifest, "out", True))
    with pytest.raises(InputError, match="less than the 3 tokens"):
        mill(tmp_path, ["a"], GPT2, tokenize={"max_length": 3, "overflow": "windows", "overlap": 3})
