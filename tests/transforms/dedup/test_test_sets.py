import json
import shlex

import pytest

from corpusmill.pipelines import InputError, run
from corpusmill.pipelines.config_file import parse_setting
from corpusmill.pipelines.report.summary import summarize
from tests.support import GERMAN_BERT, T5, mill, write_jsonl

LEAK, OTHER = "Grüße aus dem Testsatz", "Nur im Training"
TABLE = f"1,{LEAK}\n2,{OTHER}\n"
COLUMNS = {"input__columns": "id,text"}


@pytest.mark.full
@pytest.mark.parametrize(
    ("source", "settings", "name", "content"),
    [
        (TABLE, COLUMNS, "test.csv", f"text,label\n{LEAK},a\n"),
        (TABLE, COLUMNS, "test.csv", f"7,{LEAK}\n"),
        (TABLE, COLUMNS, "test.txt", f"{LEAK}\n"),
        (f"{LEAK}\n{OTHER}", {"input__format": "lines"}, "test.jsonl", json.dumps({"text": LEAK})),
        (
            f"id;x\n1;{LEAK}\n2;{OTHER}",
            {"input__text_column": "x", "input__delimiter": ";"},
            "test.tsv",
            f"text\tx\na\t{LEAK}",
        ),
        (TABLE.replace(",", ":"), COLUMNS | {"input__delimiter": ":"}, "test.dat", f"7:{LEAK}\n"),
        (TABLE, COLUMNS | {"input__encoding": "cp1252"}, "test.csv", f"7,{LEAK}".encode("cp1252")),
    ],
)
def test_a_test_set_is_read_by_its_own_name_and_header(
    tmp_path, file, source, settings, name, content
):
    path = file(name, content)
    source = file("train.dat", source.encode(settings.get("input__encoding", "utf-8")))
    out = mill(tmp_path, source, dedup__against=path, **settings)
    assert out.column("text") == [OTHER]
    assert out.manifest["test_sets"] == {str(path): {"rows": 1, "matched": 1}}


@pytest.mark.full
@pytest.mark.parametrize(
    ("settings", "name", "content", "key"),
    [
        (COLUMNS, "test.csv", f"{LEAK},a\n", "columns"),
        ({"input__format": "lines"}, "test.jsonl", json.dumps({"q": LEAK}), "text_column"),
        (COLUMNS, "test.txt", LEAK.encode("cp1252"), "encoding"),
        (COLUMNS, "test.txt", b"Zeile\n" * 20_000 + LEAK.encode("cp1252"), "encoding"),
    ],
    ids=["columns in another order", "another key", "cp1252", "cp1252 far down"],
)
def test_one_that_cannot_be_told_is_refused_with_advice_that_works(
    tmp_path, file, settings, name, content, key
):
    source = file("train.csv", TABLE if settings == COLUMNS else f"{LEAK}\n{OTHER}\n")
    with pytest.raises(InputError, match="The test set") as error:
        mill(tmp_path, source, dedup__against=file(name, content), **settings)
    advice = [line for line in str(error.value).splitlines() if "--set" in line]
    advice = next(line for line in advice if key in line).partition("--set ")[2]
    _, entry = parse_setting(shlex.split(advice)[0])
    out = mill(tmp_path, source, dedup__against=entry, **settings)
    assert out.column("text") == [OTHER]
    assert run(out.manifest["config"]) == out.manifest


@pytest.mark.full
def test_each_test_set_gets_its_own_figures(tmp_path, file):
    file("mixed/a.csv", "id,tweet\n1,eins\n")
    write_jsonl(tmp_path / "mixed/b.jsonl", ["eins", "zwei", "fremd"])
    sets = [tmp_path / "mixed", file("again.txt", "eins\n"), file("none.txt", "anders\n")]
    out = mill(tmp_path, ["eins", "eins", "zwei", "drei"], dedup__against=sets)
    figures = [tuple(out.manifest["test_sets"][str(path)].values()) for path in sets]
    assert figures == [(4, 3), (1, 2), (1, 0)]
    assert "none.txt holds 1 rows, and 0 of" in "".join(summarize(out.manifest, "out", True))
    with pytest.raises(InputError, match="has no rows"):
        mill(tmp_path, ["eins"], dedup__against=file("empty.txt", ""))


@pytest.mark.full
def test_a_pair_goes_by_its_source_whatever_its_target(tmp_path, file):
    sides = {"task": "translation", "input__source_column": "de", "input__target_column": "en"}
    pairs = [("eins", "one"), ("zwei", "two"), ("drei", "three"), ("drei", "3"), ("drei", "3")]
    rows = [{"de": de, "en": en} for de, en in pairs]
    earlier = mill(tmp_path, rows[2:3], T5, **sides).path
    sets = [file("test.tsv", "en\tde\na single\teins\n"), file("test.de", "zwei\n"), earlier]
    out = mill(tmp_path, rows, T5, dedup__against=sets, **sides)
    assert (out.column("source"), out.column("target")) == (["drei"], ["3"])
    assert [(row["reason"], row["target"]) for row in out.dropped] == [
        *(("seen_before", target) for target in ("one", "two", "three")),
        ("duplicate", "3"),
    ]


@pytest.mark.full
def test_annotated_test_sets_count_whatever_their_spans_are(tmp_path, file):
    sets = [
        file("test.conll", "in\tO\nRom\tB-LOC\n"),
        write_jsonl(tmp_path / "test.jsonl", [{"text": "in Oslo", "entities": [[9, 1, "A"]]}]),
        file("test.txt", "in Bern\n"),
    ]
    rows = [{"text": f"in {town}", "entities": []} for town in ("Rom", "Oslo", "Bern", "Wien")]
    assert mill(tmp_path, rows, task="ner", dedup__against=sets).column("text") == ["in Wien"]


@pytest.mark.full
def test_the_runs_own_output_is_passed_over_under_any_name(tmp_path):
    (tmp_path / "days").mkdir()
    (tmp_path / "link").symlink_to(tmp_path / "days")
    given = {
        "input.paths": write_jsonl(tmp_path / "in.jsonl", ["eins"]),
        "output.path": tmp_path / "days/1",
        "tokenizer": GERMAN_BERT,
        "dedup.against": tmp_path / "link/*",
    }
    assert [run(given, overwrite=True)["rows"]["kept"] for _ in range(2)] == [1, 1]
