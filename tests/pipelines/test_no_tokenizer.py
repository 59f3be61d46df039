import pytest

from corpusmill.pipelines import InputError, Preprocessor
from tests.support import SAMPLE, Output, command, mill


@pytest.mark.full
def test_text_and_word_counts_with_no_ids_and_no_transformers(tmp_path, file):
    source = file("a.txt", "Tee &amp; Tee!!\nTee & Tee! https://t.co/a\nMilch, @anna\n")
    file("blocked/transformers/__init__.py", "raise ImportError")
    blocked = ("env", f"PYTHONPATH={tmp_path / 'blocked'}")
    result = command("run", "--input", source, "--output", tmp_path / "out", prefix=blocked)
    assert "3, 2 distinct" in result.stdout and "no token ids" in result.stdout, result.stderr
    out = Output(tmp_path / "out")
    assert out.rows()[0] == {"text": "Tee & Tee!", "source_file": "a.txt", "source_row": 0}
    assert out.table("vocabulary.parquet").to_pydict() == {
        "word": ["Tee", "Milch"],
        "count": [2, 1],
    }
    assert not (out.path / "tokenizer").exists()
    assert "Of a sample of 3 rows, 2 would be kept." in command("preview", "--input", source).stdout
    serving = Preprocessor.load(out.path)
    assert serving.clean("a!!") == "a!"
    with pytest.raises(InputError, match="no tokenizer"):
        serving.encode("a")


@pytest.mark.full
def test_the_other_tasks_need_none_either(tmp_path):
    ner = mill(tmp_path, SAMPLE.with_name("entities.jsonl"), None, task="ner")
    with_ids = mill(tmp_path, SAMPLE.with_name("entities.jsonl"), task="ner")
    assert ner.column("entities") == with_ids.column("entities") and "labels" not in ner.rows()[0]
    labelled = mill(tmp_path, [{"text": "a", "label": "x"}], None, task="classification")
    assert labelled.column("labels") == [0]


def test_a_setting_that_needs_one_says_so(tmp_path):
    with pytest.raises(InputError, match=r"vocabulary\.add needs a tokenizer"):
        mill(tmp_path, ["a"], None, vocabulary__add=5)
