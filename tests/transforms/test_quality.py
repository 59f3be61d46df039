import csv
import random
from collections import Counter

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from corpusmill.pipelines import InputError
from corpusmill.transforms.engine.batch import POSITION, Batch
from corpusmill.transforms.quality.measures import Documents
from corpusmill.transforms.quality.options import QualityOptions
from corpusmill.transforms.quality.rows import quality_step
from corpusmill.transforms.quality.rules import RULES
from tests.documents import article, sentence
from tests.support import mill, shared

GOOD, LONG = article(1), article(2, paragraphs=12)
SENTENCES = [sentence(random.Random(n)) for n in range(30)]
FINNISH = (
    "Helsinki on Suomen pääkaupunki ja Uudenmaan maakuntakeskus. Se sijaitsee Suomenlahden "
    "pohjoisrannalla, ja kaupungissa asuu enemmän ihmisiä kuin missään muussa maan kunnassa. "
) * 4


def with_run(words, times):
    """Among other words, so that no longer run repeats."""
    return (
        GOOD
        + " "
        + " ".join(f"{words} {a}{b}ed" for a in "bcdfg" for b in "aeiouy"[: times // 5])
        + "."
    )


FAILING = {
    "few_words": SENTENCES[0],
    "many_words": " ".join([LONG] * 200),
    "short_words": "It is to be of us, so we do. " * 9,
    "long_words": GOOD.replace("e", "eeeeeeeeeeee"),
    "many_hashes": GOOD.replace(" the ", " #### "),
    "many_ellipses": GOOD.replace(" ", "… ", 40),
    "bullet_lines": "\n".join(f"- {line}" for line in SENTENCES),
    "ellipsis_lines": "\n".join(f"{line}.." for line in SENTENCES),
    "few_alphabetic_words": GOOD + " " + " ".join(map(str, range(1000, 1060))),
    "few_stop_words": " ".join(w for w in GOOD.lower().split() if len(w) > 4),
    "repeated_paragraphs": GOOD + "\n\nRead on." * 5,
    "repeated_paragraph_text": GOOD + ("\n\n" + " ".join(SENTENCES[:9])) * 2,
    "repeated_lines": GOOD + "\nRead on." * 5,
    "repeated_line_text": GOOD + f"\n{SENTENCES[0]}" * 2,
    "top_2_gram": with_run("yellow submarines", 30),
    "repeated_5_grams": GOOD + " " + GOOD.replace("\n", " ")[5:500],
    "few_sentence_lines": "\n".join(line[:-1] for line in SENTENCES),
    "short_lines": LONG + "".join(f"\nItem {a}{b}." for a in "bcdfg" for b in "aeiouy"),
    "many_line_breaks": GOOD.replace("\n\n", "\n" * 30),
}


def reasons(texts, language="en", **options):
    batch = Batch(
        pa.table({"text": pa.array(texts, pa.large_string()), POSITION: np.arange(len(texts))})
    )
    batch = quality_step(QualityOptions(language=language, **options), (), ())(batch)
    dropped = batch.dropped_rows().to_pylist() if batch.dropped else []
    found = {row[POSITION]: row["reason"] for row in dropped}
    return [found.get(row) for row in range(len(texts))]


def test_each_rule_names_its_own_rows():
    assert reasons([GOOD, *FAILING.values(), LONG]) == [None, *FAILING, None]


def test_a_file_from_windows_gets_the_same_verdicts():
    texts = [GOOD, *FAILING.values()]
    assert reasons([text.replace("\n", "\r\n") for text in texts]) == reasons(texts)


def test_a_threshold_can_be_moved_and_a_rule_skipped():
    short, bullets = " ".join(SENTENCES[:3]), FAILING["bullet_lines"]
    assert reasons([short, bullets]) == ["few_words", "bullet_lines"]
    assert reasons([short, bullets], thresholds={"few_words": 30}, skip="bullet_lines") == [
        None,
        None,
    ]


@settings(derandomize=True, max_examples=150, deadline=None)
@given(st.lists(st.lists(st.sampled_from(["a", "bb", "ccc"]), max_size=40), min_size=1, max_size=5))
def test_runs_of_words_are_counted_as_a_plain_loop_counts_them(rows):
    texts = [" ".join(words) for words in rows]
    documents = Documents(pa.array(texts, pa.large_string()), "en")
    measures = documents.measures() | documents.ngram_measures(np.arange(len(texts)))
    assert measures.keys() == set(RULES) - {"few_stop_words"}
    for row, (words, text) in enumerate(zip(rows, texts, strict=True)):
        for n in range(2, 11):
            runs = [" ".join(words[at : at + n]) for at in range(len(words) - n + 1)]
            if n < 5:
                run, count = next(iter(Counter(runs).most_common(1)), ("", 0))
                rule, characters = f"top_{n}_gram", len(run) * count * (count > 1)
            else:
                rule, characters, streak = f"repeated_{n}_grams", 0, 0
                for at, run in enumerate(runs):
                    is_repeat = run in runs[:at]
                    characters += len(run.replace(" ", "")) * (is_repeat and streak % n == 0)
                    streak = streak + 1 if is_repeat else 0
            assert measures[rule][row] == pytest.approx(characters / max(len(text), 1))


def test_a_language_without_thresholds_is_kept_and_reported(tmp_path):
    pytest.importorskip("eldc")
    digits = " ".join(map(str, range(1000, 1100)))
    texts = [GOOD, FINNISH, digits, FAILING["many_hashes"].replace("river", "<b>")]
    output = mill(tmp_path, texts, tokenizer=None, preset="documents", filter__quality=True)
    assert output.column("text") == texts[:2]
    assert [row["reason"] for row in output.dropped] == ["few_alphabetic_words", "many_hashes"]
    assert output.dropped[0]["detail"] == "0 against 0.8 (en)"
    assert output.manifest["languages_without_thresholds"] == {"fi": 1}
    report = (output.path / "report.html").read_text()
    assert "few alphabetic words" in report and "1000 1001" in report and "<b>" not in report


def test_own_stop_words_and_thresholds_apply_in_any_language():
    pytest.importorskip("eldc")
    assert reasons([FINNISH], None, stop_words={"fi": ["ei", "että"]}) == ["few_stop_words"]
    assert reasons([FINNISH], None, thresholds={"repeated_5_grams": 0.2}) == ["repeated_5_grams"]


def test_an_unknown_rule_gets_a_suggestion(tmp_path):
    with pytest.raises(InputError, match="Did you mean few_words"):
        mill(tmp_path, [GOOD], filter__quality__thresholds={"few_word": 3})


@pytest.mark.full
def test_german_news_is_judged_as_german():
    with shared("data/documents/10kgnad-test.csv").open() as file:
        texts = [text for _, text in csv.reader(file, delimiter=";", quotechar="'")]
    assert reasons(texts, None).count(None) >= 0.9 * len(texts)
    assert reasons(texts, "en").count(None) < 0.1 * len(texts)
