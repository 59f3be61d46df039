"""A user's own steps in a config."""

import pytest

from corpusmill.pipelines import InputError, Preprocessor
from tests.support import GERMAN_BERT, Output, command, tokenizer, write_jsonl

STEPS = """
import pandas
import pyarrow.compute as pc
from corpusmill.transforms import Drop, step
from own_words import ADVERT

def no_adverts(text):
    return Drop("advert") if ADVERT in text else None

def is_long(text):
    return len(text) > 3

@step(arrow=True)
def shout(texts):
    return pc.utf8_upper(texts)

@step(rows=True)
def popular(row):
    return row["likes"] > 0

def fragile(text):
    return 1 / len(text.replace("Gute Nacht", "")) > 0

@step(arrow=True)
def fragile_on_arrow(texts):
    return [fragile(text) for text in texts.to_pylist()]

def wrong(text):
    return 7
"""
POSTS = [
    ("Kauf jetzt", 1),
    ("ok", 1),
    ("Guten &amp; Tag", 1),
    ("guten & tag", 1),
    ("Gute Nacht", 0),
]


@pytest.fixture
def with_steps(tmp_path, file):
    file("own_steps.py", STEPS)
    file("own_words.py", "ADVERT = 'Kauf'")
    write_jsonl(tmp_path / "in.jsonl", [{"text": text, "likes": likes} for text, likes in POSTS])

    def call(steps, *more, action="run"):
        words = ["--input=in.jsonl", "--output=out", f"--tokenizer={GERMAN_BERT}", *more]
        names = ", ".join(name if ":" in name else f"own_steps:{name}" for name in steps.split())
        return command(
            action, *words, f"--set=steps=[{names}]", "--set=input.keep_columns=likes", cwd=tmp_path
        )

    return call


@pytest.mark.full
def test_steps_filter_and_rewrite_in_a_run_a_preview_and_serving(tmp_path, with_steps, monkeypatch):
    steps = "no_adverts is_long shout popular"
    result = with_steps(steps)
    assert result.returncode == 0, result.stderr
    output = Output(tmp_path / "out")
    [row] = output.rows()
    assert row["text"] == "GUTEN & TAG"
    assert row["input_ids"] == tokenizer(GERMAN_BERT)("GUTEN & TAG")["input_ids"]
    assert [row["reason"] for row in output.dropped] == [
        "advert",
        "is_long",
        "duplicate",
        "popular",
    ]
    assert "(own_steps:no_adverts)" in with_steps(steps, action="preview").stdout

    monkeypatch.syspath_prepend(tmp_path)
    with pytest.raises(InputError, match="trust_steps"):
        Preprocessor.load(output.path)
    assert Preprocessor.load(output.path, trust_steps=True).clean(["Kauf", "ok"]) == ["KAUF", "OK"]

    assert "up to date" in with_steps(steps).stdout
    (tmp_path / "own_words.py").write_text("ADVERT = 'Nacht'")
    assert "code of the steps changed" in with_steps(steps).stderr


@pytest.mark.full
@pytest.mark.parametrize(
    ("step", "status", "message"),
    [
        ("fragile", 1, "own_steps:fragile failed on in.jsonl, row 4: ZeroDivisionError"),
        ("fragile_on_arrow", 1, "own_steps:fragile_on_arrow failed on in.jsonl, row 4"),
        ("wrong", 1, "row 0: TypeError: it returned a int"),
        ("missing", 2, "own_steps:missing cannot be loaded"),
        ("nowhere:f", 2, "names no module"),
        ("a/b.py:f", 2, "module:function"),
    ],
)
def test_a_failing_step_is_named_with_its_row(tmp_path, with_steps, step, status, message):
    result = with_steps(step)
    assert result.returncode == status and message in result.stderr, result.stderr
    assert "Traceback" not in result.stderr and not (tmp_path / "out/manifest.json").exists()
