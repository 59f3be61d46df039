"""Files that differ in their columns, and messages whose advice works when it is followed."""

import json
import shlex

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from corpusmill.pipelines import InputError
from corpusmill.pipelines.config_file import parse_setting
from tests.support import mill, read, texts_in

SAID = ["ein Satz, mit Worten", "noch ein langer Satz", "und der dritte Satz"]


def following_advice(path, task="text", line=0, **options):
    """Sets what one line of the message says to set."""
    with pytest.raises(InputError) as error:
        read(path, task, **options)
    lines = [one for one in str(error.value).splitlines() if "--set" in one]
    words = shlex.split(lines[line][lines[line].index("--set") :])
    advised = {key.removeprefix("input."): value for key, value in map(parse_setting, words[1::2])}
    kept, dropped = read(path, task, **options | advised)
    assert dropped == []
    return str(error.value), kept


def test_a_semicolon_table_lists_its_columns(file):
    rows = "".join(f"{n}; {text};0\n" for n, text in enumerate(SAID[:2]))
    message, kept = following_advice(file("a.csv", f"id;what: it's #1;vio\n{rows}"))
    assert "Its columns are: id, what: it's #1, vio." in message
    assert [row["text"] for row in kept] == SAID[:2]


def test_the_likely_fields_of_wide_records_come_first(tmp_path, file):
    rows = [{**{f"key{n}": "x" for n in range(90)}, "deep": {"said": text}} for text in SAID]
    pq.write_table(pa.Table.from_pylist(rows), tmp_path / "a.parquet")
    for path in (file("a.json", json.dumps(rows)), tmp_path / "a.parquet"):
        message, kept = following_advice(path)
        assert "Its columns are: deep.said, " in message
        assert [row["text"] for row in kept] == SAID


@pytest.mark.parametrize(("name", "line"), [("a.tsv", 1), ("a.txt", 0)])
def test_fields_are_named_for_the_table_and_the_task(file, name, line):
    path = file(name, "".join(f"{n}\t{text}\tit is {n} words\t0\n" for n, text in enumerate(SAID)))
    assert [row["text"] for row in following_advice(path, line=line)[1]] == SAID
    pair = following_advice(path, "translation", line)[1][0]
    assert (pair["source"], pair["target"]) == (SAID[0], "it is 0 words")


def test_both_sides_of_a_pair_are_chosen_at_once(file):
    _, kept = following_advice(file("a.csv", "id,de,en\n1,ein Satz,it is one\n"), "translation")
    assert (kept[0]["source"], kept[0]["target"]) == ("ein Satz", "it is one")


def test_the_encoding_that_is_set_is_not_suggested(file):
    path = file("a.csv", b"text\n" + b"K\xf6ln \x81\n" * 9)
    message, kept = following_advice(path, encoding="cp1252")
    assert "encoding=cp1252" not in message and len(kept) == 9


@pytest.mark.parametrize(
    ("name", "content", "kind"),
    [
        ("a.xml", "<posts><post>a</post></posts>", "XML"),
        ("a.txt", '<?xml version="1.0"?>\n<a/>', "XML"),
        ("a", "<posts>\n  <post>a</post>\n</posts>", "XML"),
        ("a.txt", "\ufeff<!DOCTYPE html>\n<p>a</p>", "HTML"),
        ("a.js", "alert(1)", "JavaScript"),
        ("a.txt", "var posts = [\n1]", "JavaScript"),
        ("a.dat", "WARC/1.0\r\nWARC-Type: warcinfo", "WARC"),
    ],
)
def test_markup_is_read_as_lines_only_when_asked(file, name, content, kind):
    message, kept = following_advice(file(name, content), line=1)
    assert f"{name} is {kind}" in message and len(kept) == len(content.splitlines())


def test_posts_that_hold_markup_and_json_under_any_name(file):
    lines = ["<p>eins</p>", "<p>zwei</p>"]
    assert texts_in(file("a.txt", "\n".join(lines))) == lines
    assert texts_in(file("b.txt", json.dumps([{"text": "a"}], indent=1))) == ["a"]


def test_files_that_name_the_text_differently_and_lack_a_column(tmp_path, file):
    file("in/a.csv", "inhalt,text,label\neins,nein,x\n")
    file("in/b.jsonl", '{"satz": "zwei"}\n{"Inhalt": "drei"}\n')
    file("in/c.txt", "vier\n")
    pq.write_table(pa.table({"satz": ["fünf"]}), tmp_path / "in/d.parquet")
    settings = {"input__text_column": ["inhalt", "satz"], "input__keep_columns": "label"}
    out = mill(tmp_path, tmp_path / "in", filter__drop={"label": "y"}, **settings)
    assert out.column("text") == ["eins", "zwei", "drei", "vier", "fünf"]
    assert out.column("label") == ["x", None, None, None, None]
    assert out.manifest["notices"] == [
        "Columns that were left out: text. input.keep_columns keeps them.",
        'The column "label" is not in b.jsonl, c.txt, d.parquet, and is null there.',
    ]


def test_a_column_that_only_the_last_file_has_and_one_that_none_has(tmp_path, file):
    for number in range(6):
        file(f"in/{number}.csv", f"text,{'label' if number == 5 else 'id'}\nZeile {number},x\n")
    out = mill(tmp_path, tmp_path / "in", input__keep_columns="label")
    assert out.column("label") == [None] * 5 + ["x"]
    with pytest.raises(InputError, match="Did you mean label"):
        mill(tmp_path, tmp_path / "in", input__keep_columns="lable")


@pytest.mark.parametrize("rows", [2, 3000])
@pytest.mark.parametrize("separator", [", ", "; ", " | "])
def test_the_space_of_a_separator_is_no_part_of_a_label(file, separator, rows):
    lines = [["text", "label"], *([f"Satz {n}", "gut so"] for n in range(rows))]
    kept, _ = read(file("a.csv", "\n".join(map(separator.join, lines))), keep_columns="label")
    assert [[row["text"], row["label"]] for row in kept] == lines[1:]
