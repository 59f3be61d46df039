import random

import pytest

from corpusmill.pipelines import InputError
from tests.documents import article
from tests.support import mill, write_jsonl

QUESTION = "Which well-known river doesn't flow through the old city of Basel, and how long is it in total?"
SHORT = "Name the largest moon of the planet Neptune."


def overlaps(folder, texts, items, **settings):
    test_set = write_jsonl(folder / "exam.jsonl", items) if isinstance(items, list) else items
    return mill(
        folder, texts, tokenizer=None, dedup__overlap=test_set, **{"preset": "documents"} | settings
    )


def test_a_row_with_an_items_words_names_the_set_and_the_item(tmp_path):
    inside = [
        QUESTION.upper(),
        QUESTION.replace("-", " ").replace("'", "’").replace(" ", " ;\n"),
        QUESTION.replace("-", "").replace("'", ""),
        SHORT.lower()[:-1],
        "What is it?",
        SHORT.replace("largest", "smallest"),
    ]
    texts = [f"{article(n)} {text} {article(n + 10)}" for n, text in enumerate(inside)]
    output = overlaps(tmp_path, texts, ["What is it?", QUESTION, SHORT, ""])
    name = str(tmp_path / "exam.jsonl")
    assert [
        (r["source_row"], r["reason"], r["detail"], r["kept_file"], r["kept_row"])
        for r in output.dropped
    ] == [(row, "overlap", name, "exam.jsonl", item) for row, item in enumerate([1, 1, 1, 2])]
    assert output.manifest["overlap"] == {name: {"items": 4, "too_short": 2, "matched": 4}}
    assert output.manifest["rows"]["read"] == 6


def test_verdicts_are_those_of_a_plain_search(tmp_path):
    rng = random.Random(0)
    items = [[f"w{rng.randrange(500)}" for _ in range(rng.randint(5, 30))] for _ in range(60)]
    texts = []
    for _ in range(600):
        item, start = rng.choice(items), rng.choice([0, 0, 1, 4])
        texts.append(rng.choice([[], ["x"]]) + item[start : start + rng.randint(6, 15)])
    texts += [half for item in items for half in (item[:7], item[7:14] or ["y"])]
    runs = {
        " ".join(i[at : at + 13]) for i in items if len(i) >= 8 for at in range(max(len(i) - 12, 1))
    }
    texts = list(map(" ".join, texts))
    expected = [
        row for row, text in enumerate(texts) if any(f" {run} " in f" {text} " for run in runs)
    ]
    output = overlaps(tmp_path, texts, list(map(" ".join, items)), dedup__enabled=False)
    assert [row["source_row"] for row in output.dropped] == expected
    assert 50 < len(expected) < 400


def test_items_are_cleaned_as_the_rows_are_and_several_sets_are_told_apart(tmp_path):
    post = "Heute schreibt @anna_b über https://a.org/x den sehr langen Winter in den Alpen"
    chinese = "长江是亚洲最长的河流也是世界第三长河"
    (tmp_path / "b.csv").write_text(f"id;question\n1;{chinese}\n")
    sets = (
        write_jsonl(tmp_path / "a.jsonl", [post]),
        {"paths": tmp_path / "b.csv", "text_column": "question"},
    )
    texts = [f"Lesen: {post}!", f"据说，{chinese}。", "Etwas anderes"]
    output = overlaps(tmp_path, texts, sets, preset="posts", clean__mentions="mask")
    assert [row["kept_file"] for row in output.dropped] == ["a.jsonl", "b.csv"]


def test_among_documents_a_test_set_still_has_an_item_a_line(tmp_path):
    (tmp_path / "in").mkdir()
    (tmp_path / "in/a.txt").write_text(f"{article(1)} {SHORT}")
    (tmp_path / "in/b.txt").write_text(article(2))
    (tmp_path / "exam.txt").write_text(f"{QUESTION}\n{SHORT}\n")
    output = overlaps(tmp_path, tmp_path / "in", tmp_path / "exam.txt", input__format="documents")
    assert [(row["source_file"], row["kept_row"]) for row in output.dropped] == [("a.txt", 1)]


@pytest.mark.parametrize(
    ("content", "message"),
    [("", r"in dedup\.overlap has no rows"), ('{"a": "x", "b": "y"}\n', r"dedup\.overlap=\{paths")],
)
def test_a_test_set_that_gives_no_items_fails_the_run(tmp_path, content, message):
    (tmp_path / "exam.jsonl").write_text(content)
    with pytest.raises(InputError, match=message):
        overlaps(tmp_path, ["a"], tmp_path / "exam.jsonl")


def test_a_changed_test_set_is_no_longer_up_to_date(tmp_path):
    source = write_jsonl(tmp_path / "in.jsonl", [SHORT, "b"])
    assert overlaps(tmp_path, source, ["Too short"], output=tmp_path / "out").dropped == []
    with pytest.raises(InputError, match=r"dedup\.overlap changed"):
        overlaps(tmp_path, source, [SHORT], output=tmp_path / "out")
