"""The stages in a pipeline of a user's own: each order is refused in words, or right."""

import random
from typing import NamedTuple

import apache_beam as beam
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from apache_beam.runners.portability.fn_api_runner import FnApiRunner

import corpusmill.transforms as stages
from corpusmill.pipelines import InputError
from corpusmill.transforms.engine.beam import LightWork, Work
from corpusmill.transforms.engine.checkpoint import Checkpoint
from corpusmill.transforms.engine.workspace import Workspace
from tests.own_pipeline import (
    MAIN_SETTINGS,
    assert_rows_of_the_run,
    kept_and_dropped,
    main_stages,
    save,
    saved,
)
from tests.support import GERMAN_BERT, SAMPLE, mill, read_jsonl, tokenizer, write_jsonl

MASK = stages.CleanOptions(mentions="mask")


@pytest.fixture(scope="module")
def staged(tmp_path_factory):
    return stages.stage_tokenizer(GERMAN_BERT, str(tmp_path_factory.mktemp("staged") / "tokenizer"))


def texts(rows):
    return sorted(row["text"] for row in rows)


@pytest.mark.full
def test_from_rows_to_rows_gives_the_rows_of_a_run(tmp_path):
    rows = [{"text": row["text"], "n": n} for n, row in enumerate(read_jsonl(SAMPLE))]
    output = mill(tmp_path, rows, **MAIN_SETTINGS)
    random.Random(0).shuffle(rows)
    kept, dropped, result = kept_and_dropped(tmp_path, rows, main_stages(GERMAN_BERT), order_by="n")
    assert_rows_of_the_run(kept, dropped, output)
    counted = {}
    for counter in result.metrics().query()["counters"]:
        name = counter.key.metric.name
        counted[name] = counted.get(name, 0) + counter.committed
    assert (counted["rows_read"], counted["rows_kept"]) == (len(rows), len(kept))
    assert counted["dropped_duplicate"] == output.manifest["rows"]["dropped"]["duplicate"]


@pytest.mark.parametrize(
    "rows",
    [
        ["a &amp; b", "😀", None],
        [{"text": "a &amp; b"}, {"text": "😀"}, {}],
        [beam.Row(text=text) for text in ("a &amp; b", "😀", "")],
        [
            pa.table({"text": ["a &amp; b", "😀"]}),
            pa.table({"text": pa.array([None], pa.string())}),
        ],
    ],
    ids=["texts", "dicts", "schema rows", "tables"],
)
def test_each_kind_of_element(tmp_path, rows):
    kept, dropped, _ = kept_and_dropped(tmp_path, rows, lambda parts: parts | stages.CleanText())
    assert kept == [{"text": "a & b"}] and len(dropped) == 2
    assert all(row.keys() == {"reason", "text", "detail"} for row in dropped)


@pytest.mark.full
def test_no_rows_give_no_rows(tmp_path, staged):
    assert kept_and_dropped(tmp_path, [], main_stages(staged))[:2] == ([], [])


class Counted(NamedTuple):
    counts: dict


class Named(NamedTuple):
    names: dict


@pytest.mark.parametrize("is_light", [False, True])
def test_work_takes_arguments_of_which_beam_can_make_no_schema(tmp_path, is_light):
    checkpoint = Checkpoint(Workspace(str(tmp_path)), "name", "print", False, str(tmp_path))
    call = (lambda *given: len(given), Counted({}), Named({}))
    with beam.Pipeline(FnApiRunner()) as pipeline:
        work = LightWork(*call) if is_light else Work(checkpoint, *call)
        save(pipeline | beam.Create([0]) | work, tmp_path / "given")
    assert saved(tmp_path / "given") == [3]


@pytest.mark.full
def test_the_first_copy_does_not_depend_on_the_order_of_arrival(tmp_path):
    rows = [{"text": f"post {n % 5}", "n": n} for n in range(40)]

    def firsts(rows, **order):
        kept = kept_and_dropped(
            tmp_path, rows, lambda parts: parts | stages.Deduplicate(), **order
        )[0]
        return sorted(row["n"] for row in kept)

    assert firsts(rows[::-1], order_by="n") == [0, 1, 2, 3, 4]
    assert firsts(rows) == firsts(rows[::-1])


def test_two_sources_and_two_branches_stay_apart(tmp_path):
    def read(pipeline, name, rows):
        options = stages.InputOptions(paths=str(write_jsonl(tmp_path / f"{name}.jsonl", rows)))
        return pipeline | name >> stages.ReadCorpus(options, tmp_path / "work")

    with beam.Pipeline(FnApiRunner()) as pipeline:
        first = read(pipeline, "first", ["eins", "eins", "zwei drei"])
        long = first | stages.FilterRows(stages.FilterOptions(min_words=2))
        branches = {"a": first, "b": long, "c": read(pipeline, "second", ["vier", "vier"])}
        for name, parts in branches.items():
            unique = parts | f"Deduplicate {name}" >> stages.Deduplicate()
            save((unique | f"Rows {name}" >> stages.ToRows())[0], tmp_path / name)
    found = [texts(saved(tmp_path / name)) for name in "abc"]
    assert found == [["eins", "zwei drei"], ["zwei drei"], ["vier"]]


@pytest.mark.parametrize("is_split", [False, True])
def test_a_dataset_needs_no_other_stage_and_a_late_filter_accounts_for_its_rows(tmp_path, is_split):
    with beam.Pipeline(FnApiRunner()) as pipeline:
        parts = pipeline | beam.Create(["eins", "zwei drei"]) | stages.FromRows(tmp_path / "work")
        parts = parts | stages.SplitRows() if is_split else parts
        parts |= stages.FilterRows(stages.FilterOptions(min_words=2))
        _ = parts | stages.WriteDataset(to=tmp_path / "out")
    assert pq.read_table(tmp_path / "out/data")["text"].to_pylist() == ["zwei drei"]
    assert pq.read_table(tmp_path / "out/dropped")["reason"].to_pylist() == ["too_short"]


def test_masking_after_the_split_never_gives_the_old_ids(tmp_path, staged):
    def mask_late(parts):
        parts = parts | stages.SplitRows() | stages.CleanText(MASK)
        return parts | stages.Tokenize(staged)

    with pytest.raises(InputError, match="Put this CleanText first"):
        kept_and_dropped(tmp_path, ["Danke @anna"], mask_late)

    def rewrite_late(parts):
        parts = parts | stages.SplitRows() | stages.Apply(lambda text: text.replace("anna", "x"))
        return parts | stages.Tokenize(staged)

    [row] = kept_and_dropped(tmp_path, ["Danke @anna"], rewrite_late)[0]
    assert row["input_ids"] == tokenizer(GERMAN_BERT)("Danke @x")["input_ids"]


def test_plain_elements_are_refused_in_words(tmp_path):
    rows = beam.Pipeline(FnApiRunner()) | beam.Create([{"text": "a"}])
    with pytest.raises(InputError, match="Put FromRows"):
        _ = rows | stages.CleanText()
    with pytest.raises(InputError, match="use Apply"):
        _ = rows | stages.FromRows(tmp_path) | beam.Map(str) | "Later" >> stages.CleanText()


def shout(text):
    return stages.Drop("question") if text.endswith("?") else text.upper()


@pytest.mark.full
def test_each_order_of_stages_is_refused_or_right(tmp_path, staged):
    choices = {
        "clean": stages.CleanText,
        "mask": lambda: stages.CleanText(MASK),
        "filter": lambda: stages.FilterRows(stages.FilterOptions(min_words=2)),
        "shout": lambda: stages.Apply(shout),
        "dedup": stages.Deduplicate,
        "near": stages.DropNearDuplicates,
        "split": lambda: stages.SplitRows(stages.SplitOptions(split={"train": 0.5, "test": 0.5})),
        "tokenize": lambda: stages.Tokenize(staged),
    }
    posts = ["Danke @anna &amp; co", "kurz", "wer war das?", "😀", "@anna", "Guten Morgen!!!"]
    rows = [{"text": text, "n": n} for n, text in enumerate(posts * 2)]
    generator, refused = random.Random(14), 0
    for _ in range(40):
        order = generator.sample(sorted(choices), generator.randint(1, 5))
        built = []

        def apply(parts, order=order, built=built):
            for name in order:
                parts |= name >> choices[name]()
            built.append(True)
            return parts

        try:
            kept, dropped, _ = kept_and_dropped(tmp_path, rows, apply, ["--runner=FnApiRunner"])
        except InputError:
            assert not built, order
            refused += 1
            continue
        assert sorted(row["n"] for row in kept + dropped) == list(range(len(rows))), order
        assert "mask" not in order or "anna" not in str(kept + dropped).lower(), order
        assert "dedup" not in order or len(set(texts(kept))) == len(kept), order
        assert "shout" not in order or not any(row["text"].endswith("?") for row in kept), order
        assert all(("split" in row) == ("split" in order) for row in kept), order
        if "tokenize" in order:
            ids = tokenizer(GERMAN_BERT)([row["text"] for row in kept])["input_ids"]
            assert [row["input_ids"] for row in kept] == ids, order
    assert 5 < refused < 30
