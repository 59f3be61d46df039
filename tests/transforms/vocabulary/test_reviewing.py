import csv
import json
import re

import pytest

from corpusmill.pipelines import InputError
from tests.support import GERMAN_BERT, GPT2, SAMPLE, T5, mill, real_posts


def candidates(out):
    with (out.path / "candidates.csv").open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def entries(out):
    return [
        entry["token"]
        for entry in json.loads((out.path / "tokenizer/new_tokens.json").read_bytes())
    ]


def size(out, text):
    return len(out.tokenizer(text, add_special_tokens=False)["input_ids"])


@pytest.mark.full
@pytest.mark.parametrize("name", [GERMAN_BERT, GPT2, T5])
def test_the_list_of_candidates_is_edited_and_fed_back(tmp_path, name):
    out = mill(tmp_path, SAMPLE, name, vocabulary__add=40)
    rows = candidates(out)
    words = [row for row in rows if row["kind"] == "word"]
    saved = [int(row["tokens_saved"]) for row in rows]
    assert saved == sorted(saved, reverse=True)
    for row in words:
        assert row["word"] in row["example"]
        assert int(row["tokens_saved"]) == int(row["count"]) * (len(row["old_pieces"].split()) - 1)
        assert (row["added"] == "yes") == (size(out, " " + row["word"]) == 1)
    rejected = next(row for row in words if row["added"])
    wanted = [row for row in words if not row["added"]][-1]
    rejected["added"], wanted["added"] = "No", "x"
    with (tmp_path / "reviewed.csv").open("w", encoding="utf-8-sig", newline="") as file:
        writer = csv.DictWriter(file, rows[0], delimiter=";")  # As Excel saves it in Germany.
        writer.writeheader()
        writer.writerows(rows)
    for add in (0, 200):
        again = mill(
            tmp_path, SAMPLE, name, vocabulary={"include": tmp_path / "reviewed.csv", "add": add}
        )
        assert size(again, " " + rejected["word"]) > 1
        assert {
            size(again, " " + row["word"]) for row in words if row["added"] in ("yes", "x")
        } == {1}
    again = mill(
        tmp_path, SAMPLE, name, vocabulary={"exclude": tmp_path / "reviewed.csv", "add": 40}
    )
    assert size(again, " " + rejected["word"]) > 1 and len(entries(again)) > 10


@pytest.mark.full
def test_plain_lists_and_their_changes(tmp_path, file):
    settings = {"vocabulary__include": ["Quitte", file("a.txt", "Zwetschge\r\n\r\n Mirabelle\r\n")]}
    out = mill(tmp_path, SAMPLE, GPT2, output=tmp_path / "out", **settings)
    for word in ("Quitte", "Zwetschge", "Mirabelle"):
        assert size(out, word) == size(out, " " + word) == 1
    file("a.txt", "Aprikose\n")
    with pytest.raises(InputError, match="words to include and exclude changed"):
        mill(tmp_path, SAMPLE, GPT2, output=tmp_path / "out", **settings)
    for content, cause in {
        "word,added\na,maybe\n": "Write yes, no",
        "a,b\n1,2\n": 'column "word"',
    }.items():
        with pytest.raises(InputError, match=cause):
            mill(tmp_path, SAMPLE, vocabulary__include=file("b.csv", content))


def test_a_word_counts_once_a_row_and_a_piece_gives_way_to_its_one_word(tmp_path):
    posts = ["Yesss Yesss, Yesss! Yesss", "#FlattenTheCurve jetzt", "#FlattenTheCurve bitte"]
    assert entries(mill(tmp_path, posts, vocabulary__add=50)) == ["FlattenTheCurve"]


@pytest.mark.full
def test_real_posts_give_no_scraps_and_no_handles(tmp_path):
    out = mill(
        tmp_path, real_posts(), "google-bert/bert-base-multilingual-cased", vocabulary__add=3000
    )
    scraps = [
        token for token in entries(out) if re.search(r"([A-Za-z])\1{3}|[a-z]{2}[A-Z]$", token)
    ]
    words = {row["word"] for row in candidates(out) if row["kind"] == "word"}
    assert [token for token in scraps if token not in words or token[-1].islower()] == []
    handles = set(re.findall(r"@(\w{8,})", " ".join(real_posts())))
    assert not {"RT", *handles} & {row["word"] for row in candidates(out)[:500]}
