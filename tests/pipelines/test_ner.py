import json
import re
import subprocess
import sys

import datasets
import pytest
import transformers

from corpusmill.pipelines import InputError
from corpusmill.transforms.clean.options import CleanOptions
from corpusmill.transforms.read.tags import spans_of
from tests.support import GERMAN_BERT, ROBERTA, XLMR, mill, read_jsonl, shared, tokenizer

NO_CLEANING = {key: False for key, value in CleanOptions() if value is True} | {"links": "keep"}
SPACY = {"output__formats": ["parquet", "spacy"], "ner__language": "en"}


def tags_of(out, row):
    return [out.manifest["labels"][label] if label >= 0 else "-" for label in row["labels"]]


def spans_in(path):
    """Counted without the readers under test, in the records that are to be used."""
    if path.suffix in (".conll", ".tsv"):
        first_tag = 2 if path.suffix == ".tsv" else 1
        lines = (line.split("\t")[first_tag:] for line in path.read_text().split("\n"))
        return sum(tag.startswith("B-") for tags in lines for tag in tags)
    records = read_jsonl(path) if path.suffix == ".jsonl" else json.loads(path.read_bytes())
    if "studio" in path.name:
        done = ([c for c in r["completions"] if not c.get("was_cancelled")] for r in records)
        return sum(len(r["value"].get("labels", ())) for c in done if c for r in c[-1]["result"])
    if "tuples" in path.name:
        return sum(len(record[1]["entities"]) for record in records)
    return sum(
        len(r.get("spans") or r.get("label") or ()) for r in records if r.get("answer") != "ignore"
    )


@pytest.mark.full
@pytest.mark.parametrize(
    "name",
    [
        "wnut17train.conll",
        "emerging.dev.conll",
        "NER-de-dev.tsv",
        "prodigy-tweets.jsonl",
        "spacy-tuples.json",
        "doccano.jsonl",
        "label-studio.json",
    ],
)
def test_every_real_span_is_in_the_output_or_the_report(tmp_path, name):
    import spacy
    from spacy.tokens import DocBin
    from spacy.training import Example

    path = shared(f"data/ner/{name}")
    out = mill(tmp_path, path, task="ner", **SPACY)
    lost = [span for span in out.table("spans/*").to_pylist() if span["fate"] == "lost"]
    kept = sum(len(row["entities"]) for row in out.rows())
    print(name, out.manifest["rows"], out.manifest["spans"])
    assert kept + len(lost) == out.manifest["spans"]["read"] == spans_in(path)
    assert set(out.manifest["rows"]["dropped"]) <= {"duplicate", "empty", "not_accepted"}
    nlp = spacy.blank("en")
    docs = [
        doc
        for p in sorted(out.path.glob("spacy/train/*"))
        for doc in DocBin().from_disk(p).get_docs(nlp.vocab)
    ]
    assert [doc.text for doc in docs] == out.column("text")
    for row in out.rows()[:300]:
        Example.from_dict(
            nlp.make_doc(row["text"]), {"entities": [tuple(e.values()) for e in row["entities"]]}
        )


@pytest.mark.full
@pytest.mark.parametrize("name", [GERMAN_BERT, ROBERTA, XLMR])
def test_wnut_labels_decode_to_the_same_entities(tmp_path, name):
    path = shared("data/ner/wnut17train.conll")
    out = mill(tmp_path, path, name, task="ner", clean=NO_CLEANING, dedup__enabled=False)
    sentences = [
        [line.split("\t") for line in s.split("\n")]
        for s in re.split(r"\n\s*\n", path.read_text().strip())
    ]
    for row, sentence in zip(out.rows(), sentences, strict=True):
        words, tags = zip(*sentence, strict=True)
        expected = [(" ".join(words[a:b]), label) for a, b, label in spans_of(list(tags))]
        encoded = tokenizer(name)(row["text"], return_offsets_mapping=True)
        places, found = encoded["offset_mapping"], tags_of(out, row)
        assert row["input_ids"] == encoded["input_ids"] and found[0] == found[-1] == "-"
        decoded = spans_of(["O", *found[1:-1]])
        assert [
            (row["text"][places[a][0] : places[b - 1][1]], label) for a, b, label in decoded
        ] == expected
        assert sum(tag.startswith("B-") for tag in found) == len(row["entities"]) == len(expected)
    rows = datasets.load_dataset(str(out.path))["train"].select_columns(["input_ids", "labels"])
    batch = transformers.DataCollatorForTokenClassification(tokenizer(name))(list(rows.take(8)))
    assert batch["labels"].shape == batch["input_ids"].shape


@pytest.mark.full
def test_words_of_a_lost_span_are_not_taught_as_outside(tmp_path):
    rows = [
        {"text": "in New York City heute", "entities": [[3, 11, "A"], [7, 16, "B"]]},
        {"text": "in Rom", "entities": [{"label": "A", "value": "Roma"}]},
        {"text": "in Berlin", "entities": [[3, 5, "A"]]},
        {"text": "in Berlin", "entities": []},
        {"text": "ohne Namen", "entities": []},
        {"text": "falsch", "entities": [[4, 2, "A"]]},
        {"text": "a a a a a a Zwetschge", "entities": [[12, 21, "A"]]},
        {"text": "Zwetschge", "entities": [[0, 9, "A"]]},
    ]
    settings = {"ner__label_later_subwords": False, "tokenize__max_length": 8, **SPACY}
    out = mill(tmp_path, rows, task="ner", **settings)
    assert [" ".join(tags_of(out, row)[1:-1]) for row in out.rows()] == [
        "O - B-B I-B O",
        "- -",
        "O B-A",
        "O O",
        "O O O O O O",
        "B-A" + " -" * (len(tokenizer(GERMAN_BERT).tokenize("Zwetschge")) - 1),
    ]
    report = [(span["source_row"], span["reason"]) for span in out.table("spans/*").to_pylist()]
    assert report == [(0, "overlap"), (1, "not_found"), (2, "cuts_token"), (6, "truncated")]
    assert out.manifest["rows"]["dropped"] == {"bad_offsets": 1, "duplicate": 1}
    assert out.manifest["duplicates_that_disagree"] == 1
    import spacy
    from spacy.tokens import DocBin

    doc = next(
        DocBin().from_disk(next(out.path.glob("spacy/train/*"))).get_docs(spacy.blank("en").vocab)
    )
    assert [token.ent_iob_ for token in doc] == ["O", "", "B", "I", "O"]
    ignored = mill(tmp_path, rows[2:3], task="ner", ner__cut_tokens="ignore")
    assert tags_of(ignored, ignored.rows()[0]) == ["-", "O", "-", "-"]


@pytest.mark.full
def test_spacy_finds_nothing_misaligned_and_learns(tmp_path):
    split = {"train": 0.85, "dev": 0.15}
    out = mill(
        tmp_path,
        shared("data/ner/NER-de-dev.tsv"),
        task="ner",
        split=split,
        **SPACY | {"ner__language": "de"},
    )

    def run_spacy(*words):
        return subprocess.run(
            [sys.executable, "-m", "spacy", *words], cwd=tmp_path, capture_output=True, text=True
        ).stdout

    run_spacy("init", "config", "ner.cfg", "--lang", "de", "--pipeline", "ner")
    paths = [f"--paths.{name}={out.path}/spacy/{name}" for name in split]
    checked = run_spacy("debug", "data", "ner.cfg", *paths, "--verbose")
    assert (
        "No entities consisting of or starting/ending with whitespace" in checked
        and "misaligned" not in checked.lower()
    )
    run_spacy("train", "ner.cfg", *paths, "--training.max_steps=200", "--output=model")
    score = json.loads((tmp_path / "model/model-last/meta.json").read_text())["performance"][
        "ents_f"
    ]
    print(f"recall and precision give an F1 of {score:.3f}")
    assert score > 0.15


@pytest.mark.full
def test_spans_under_an_unknown_key_are_never_taught_as_outside(tmp_path):
    unknown = [{"id": 1, "text": "in Rom", "ner": [[3, 6, "LOC"]]}, {"text": "nichts"}]
    for rows in (unknown, [{"text": "in Rom", "label": "positive", "ner": ["O", "B-LOC"]}]):
        with pytest.raises(InputError, match=r"--set input\.spans_column=ner$"):
            mill(tmp_path, rows, task="ner")
    out = mill(tmp_path, unknown, task="ner", input__spans_column="ner")
    assert [len(entities) for entities in out.column("entities")] == [1, 0]
    mixed = mill(tmp_path, [*unknown, {"text": "leer", "entities": []}], task="ner")
    assert mixed.manifest["rows"]["dropped"] == {"unknown_spans_key": 1}
