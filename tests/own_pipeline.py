"""A pipeline as a Beam user would write it, for the local runners and for Flink."""

import json
import uuid
from pathlib import Path

import apache_beam as beam
from apache_beam.options.pipeline_options import PipelineOptions

import corpusmill.transforms as mill


def kept_and_dropped(
    folder, rows, stages, flags=("--runner=BundleBasedDirectRunner",), **from_rows
):
    """`stages` takes parts and gives parts. The third result is Beam's."""
    folder = Path(folder) / uuid.uuid4().hex[:8]
    pipeline = beam.Pipeline(options=PipelineOptions(list(flags)))
    parts = pipeline | beam.Create(rows) | mill.FromRows(folder / "work", **from_rows)
    for name, found in zip(("kept", "dropped"), stages(parts) | mill.ToRows(), strict=True):
        save(found, folder / name)
    result = pipeline.run()
    result.wait_until_finish()
    return saved(folder / "kept"), saved(folder / "dropped"), result


def save(rows, path):
    lines = rows | f"{path.name} as JSON" >> beam.Map(json.dumps)
    return lines | f"Save {path.name}" >> beam.io.WriteToText(str(path))


def saved(path):
    files = path.parent.glob(f"{path.name}-*")
    return [json.loads(line) for file in files for line in file.read_bytes().splitlines()]


def main_stages(tokenizer):
    def stages(parts):
        parts = parts | mill.CleanText() | mill.FilterRows(mill.FilterOptions(min_words=7))
        parts = parts | mill.Deduplicate()
        parts = parts | mill.SplitRows(mill.SplitOptions(split={"train": 0.8, "test": 0.2}))
        counts = parts | mill.CountWords(tokenizer)
        extended = counts | mill.ExtendTokenizer(mill.VocabularyOptions(add=20))
        return parts | mill.Tokenize(extended["tokenizer"])

    return stages


MAIN_SETTINGS = {
    "filter.min_words": 7,
    "split": {"train": 0.8, "test": 0.2},
    "vocabulary.add": 20,
    "input.keep_columns": "n",
}


def assert_rows_of_the_run(kept, dropped, output):
    expected = [
        {"text": row["text"], "n": row["n"], "input_ids": row["input_ids"], "split": split}
        for split in ("train", "test")
        for row in output.rows(split)
    ]
    assert sorted(kept, key=lambda row: row["n"]) == sorted(expected, key=lambda row: row["n"])
    reasons = [(row["source_row"], row["reason"], row["text"]) for row in output.dropped]
    assert sorted((row["n"], row["reason"], row["text"]) for row in dropped) == sorted(reasons)
    assert len({reason for _, reason, _ in reasons}) >= 3
