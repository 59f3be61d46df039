import csv
import io
import json

import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from corpusmill.pipelines import InputError
from corpusmill.transforms.read import stream
from tests.support import read, shared, texts_in

TEXTS = ["NA", "null", "007", 'sagt "ja", oder; nein', "zwei\nZeilen", "a|b\tc", "Grüße"]


def table(delimiter=",", header=("id", "text"), **options):
    out = io.StringIO()
    writer = csv.writer(out, delimiter=delimiter, **options)
    writer.writerows([header, *enumerate(TEXTS)])
    return out.getvalue()


@pytest.mark.parametrize(
    "content",
    [
        *map(table, ",;\t|"),
        table(quoting=csv.QUOTE_ALL),
        table(quotechar="'", quoting=csv.QUOTE_NONNUMERIC),
        table(doublequote=False, escapechar="\\", quoting=csv.QUOTE_ALL),
        table(lineterminator="\n").rstrip(),
        table(lineterminator="\r")
        .replace("zwei\nZeilen", '"zwei\rZeilen"')
        .replace('""zwei', '"zwei')
        .replace('Zeilen""', 'Zeilen"'),
        table(header=(" ID ", " Text ")),
        table(header=("id", "tweet")),
        "\ufeff" + table(),
        "Export vom Montag\r\nText,\r\n\r\n" + table(),
        "sep=;\r\n" + table(";"),
        table().replace("\r\n", "\r\n,\r\n\r\n"),
        table().replace("\r\n", ",,\r\n"),
    ],
)
def test_a_table_however_it_was_saved(file, content):
    kept, dropped = read(file("a.csv", content), keep_columns="id")
    assert [(row["row"], row["id"], row["text"]) for row in kept] == [
        (n, str(n), t) for n, t in enumerate(TEXTS)
    ]
    assert dropped == []


@given(
    st.lists(
        st.tuples(*[st.text('ab ,;"\n\rö', max_size=8).map("x{}".format)] * 2),
        min_size=1,
        max_size=25,
    ),
    st.sampled_from(",;"),
    st.sampled_from([7, 64, 1 << 20]),
)
@settings(max_examples=150)
def test_what_the_csv_module_writes_is_read_back_at_any_block_size(
    tmp_path, monkeypatch, rows, delimiter, size
):
    monkeypatch.setattr(stream, "BLOCK_BYTES", size)
    with open(tmp_path / "a.csv", "w", newline="") as out:
        csv.writer(out, delimiter=delimiter).writerows([("text", "note"), *rows])
    kept, _ = read(tmp_path / "a.csv", keep_columns="note")
    assert [(row["text"], row["note"]) for row in kept] == rows


def test_a_post_that_starts_with_a_quote_swallows_no_rows(file):
    posts = ['"Zitat ohne Ende', "mitten", 'Ende"', '"ganz"', '"halb" und mehr']
    assert texts_in(file("a.tsv", "text\tlabel\n" + "".join(f"{p}\tx\n" for p in posts))) == posts


def test_a_quote_that_never_closes_costs_no_other_row(file):
    content = 'id,text\n1,"offen\n2,zwei\n3,"drei, vier"\n'
    assert texts_in(file("a.csv", content)) == ['"offen', "zwei", "drei, vier"]


def test_bad_rows_are_dropped_with_their_place_and_content(file):
    kept, dropped = read(file("a.csv", b"id,text\n1,a\n2,b\xff\n3,c\n4,d,e\n5,f\n"))
    assert [(row["row"], row["text"]) for row in kept] == [(0, "a"), (2, "c"), (4, "f")]
    assert [(row["row"], row["reason"], row["text"]) for row in dropped] == [
        (1, "unreadable", "2,b\\xff"),
        (3, "unreadable", "4,d,e"),
    ]


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_another_encoding_is_named_and_not_guessed(file, encoding):
    path = file("a.csv", ("text\n" + "Grüße\n" * 30).encode(encoding))
    with pytest.raises(InputError, match=r"(?s)a\.csv.*input\.encoding"):
        read(path)
    assert texts_in(path, encoding=encoding) == ["Grüße"] * 30


def test_the_share_of_unreadable_rows_can_be_set(file):
    path = file("a.txt", b"gut\n" * 9 + b"\xff\n")
    assert len(read(path)[1]) == 1
    with pytest.raises(InputError, match="1 of 10 rows"):
        read(path, max_unreadable=0.05)


@pytest.mark.parametrize(
    ("name", "content", "options", "message"),
    [
        ("a.csv", "id,a,b\n1,2,3\n", {}, 'no column "text". Its columns are: id, a, b'),
        ("a.csv", "body,tweet\n1,2\n", {}, "input.text_column"),
        ("a.csv", "text,text\n1,2\n", {}, "two columns"),
        ("a.csv", "id,text\n1,2\n", {"keep_columns": "idd"}, "Did you mean id"),
        ("a.txt", "1|Montag|eins\n2|Montag|zwei\n", {}, "input.columns"),
        ("a.txt", "1,eins\n2,zwei\n3,drei\n", {}, "input.columns"),
        ("a.txt", "1\ta\tb\n2\ta\tb\n", {"columns": "id,text"}, "3 fields"),
    ],
)
def test_an_ambiguous_table_gets_a_message(file, name, content, options, message):
    with pytest.raises(InputError, match=message):
        read(file(name, content), **options)


def test_prose_with_commas_is_no_table(file):
    lines = ["Ja, gut", "Nein, schlecht", "So, so", "", "a\u2028b\x85c\rd"]
    assert texts_in(file("a.txt", "\r\n".join(lines))) == lines


def test_a_workbook_with_a_title_and_several_sheets(tmp_path):
    book = openpyxl.Workbook()
    for row in [["Export"], [], ["ID", " Text"], [1, "NA"], [], [2, 7]]:
        book.active.append(row)
    book.create_sheet("notes").append(["nichts"])
    book.create_sheet("empty")
    more = book.create_sheet("more")
    for row in [["text", "id"], ["007", 3]]:
        more.append(row)
    book.save(tmp_path / "a.xlsx")
    kept, _ = read(tmp_path / "a.xlsx", keep_columns="id")
    assert [(row["id"], row["text"]) for row in kept] == [(1, "NA"), (2, "7"), (3, "007")]


@pytest.mark.full
def test_csv_spectrum():
    folder = shared("data/conformance/csv-spectrum")
    for path in sorted(folder.glob("csvs/*.csv")):
        expected = json.loads((folder / "json" / f"{path.stem}.json").read_bytes())
        if b"\r" not in path.read_bytes():  # A checkout can have changed the file's line ends.
            expected = [{k: v.replace("\r\n", "\n") for k, v in row.items()} for row in expected]
        first, *others = expected[0]
        kept, _ = read(path, text_column=first, keep_columns=others)
        assert [
            {first: row["text"]} | {name: row[name] for name in others} for row in kept
        ] == expected


HEALTH = {"columns": "id,date,text"}


@pytest.mark.full
@pytest.mark.parametrize(
    ("name", "options", "rows", "start"),
    [
        (
            "exports/germeval2018.training.txt",
            {"columns": "text,a,b"},
            5009,
            "@corinnamilborn Liebe",
        ),
        ("exports/bbchealth.txt", HEALTH, 3929, "Breast cancer risk"),
        ("exports/wsjhealth.txt", HEALTH | {"encoding": "cp1252"}, 3200, "Parents Start"),
        ("exports/goodhealth.txt", HEALTH, 7864, "It’s not hard"),
        ("exports/boxing.csv", {}, 12118, "Ringe çıkmadan"),
        ("exports/realDonaldTrump.csv", {"encoding": "latin-1"}, 3232, "I had a very"),
        ("exports/Constraint_Train.csv", {}, 6420, "The CDC currently"),
        ("exports/Constraint_Train.xlsx", {}, 6420, "The CDC currently"),
        ("exports/flat.jsonl", {}, 100, "RT @williamserafino: De manera"),
        ("exports/kpop.jsonl", {}, 100, ""),
        ("exports/condensed_2018.json", {}, 440, "Our Nation"),
        ("documents/10kgnad-test.csv", {"columns": "label,text"}, 1028, "Die Gewerkschaft"),
        ("documents/wikitext2-valid.txt", {}, 3760, " "),
    ],
)
def test_real_exports(name, options, rows, start):
    path = shared(f"data/{name}")
    kept, dropped = read(path, **options)
    assert (len(kept), len(dropped)) == (rows, 0)
    assert kept[0]["text"].startswith(start)
    if "germeval" in name:
        assert sum(row["text"].startswith('"') for row in kept) == 29
    for option in options:
        with pytest.raises(InputError, match=f"input.{option}"):
            read(path, **{other: value for other, value in options.items() if other != option})
