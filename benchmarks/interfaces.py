"""The ways to call corpusmill from Python: python -m benchmarks.interfaces WAY IN_DIR OUT_DIR"""

import sys
import time
from collections.abc import Callable, Iterable
from typing import Any

import polars as pl

BERT = "google-bert/bert-base-german-cased"
_CONFIG = {"tokenizer": BERT, "tokenize.max_length": 128}
MAIN_JOB = _CONFIG | {"vocabulary.add": 900, "input.keep_columns": "id", "workers": 2}


def lower_case(text: str) -> str:
    """A step of a user's own."""
    return text.lower()


def files(source: str, out: str) -> None:
    from corpusmill.pipelines import run

    run(MAIN_JOB | {"input.paths": source, "output.path": out})


def frame(source: str, out: str) -> None:
    from corpusmill.pipelines import run

    run(MAIN_JOB | {"output.path": out}, data=pl.read_ndjson(f"{source}/*.jsonl"))


def reading(source: str, _: str) -> None:
    """Reading alone, in one process. It gives the seconds for each 1,000 MB."""
    from corpusmill.transforms.read.columns import Selection
    from corpusmill.transforms.read.files import list_files
    from corpusmill.transforms.read.formats import read_file
    from corpusmill.transforms.read.options import InputOptions
    from corpusmill.transforms.read.reading import Reading

    options, found = InputOptions(paths=(source,), keep_columns=("id",)), list_files([source]).files
    start = time.perf_counter()
    for file in found:
        list(read_file(Reading(file, options, Selection.of(options), 0, file.size)))
    print("seconds:", (time.perf_counter() - start) * 1e9 / sum(file.size for file in found))


def _pipeline(read: Callable[[str], Iterable[Any]], source: str, out: str) -> None:
    """In one process, and with no new entries."""
    import apache_beam as beam
    from apache_beam.runners.portability.fn_api_runner import FnApiRunner

    import corpusmill.transforms as mill

    with beam.Pipeline(FnApiRunner()) as pipeline:
        rows = (
            pipeline | beam.Create([f"{source}/*.jsonl"]) | beam.FlatMap(read) | mill.FromRows(out)
        )
        kept, _ = rows | mill.CleanText() | mill.Deduplicate() | mill.Tokenize(BERT) | mill.ToRows()
        _ = kept | beam.combiners.Count.Globally()


def from_dicts(source: str, out: str) -> None:
    _pipeline(lambda paths: pl.read_ndjson(paths).to_dicts(), source, out)


def from_tables(source: str, out: str) -> None:
    _pipeline(lambda paths: pl.read_ndjson(paths).to_arrow().to_batches(), source, out)


def _time(encode: Callable[[Any], Any], source: str, is_one_by_one: bool) -> None:
    texts = pl.read_ndjson(f"{source}/*.jsonl")["text"].to_list()
    encode("Der erste Aufruf lädt den Tokenizer.")
    start = time.perf_counter()
    for given in texts if is_one_by_one else [texts]:
        encode(given)
    print("seconds:", time.perf_counter() - start)


def _serving() -> Callable[[Any], Any]:
    from corpusmill.pipelines import Preprocessor

    return Preprocessor(_CONFIG).encode


def _plain_rules() -> Callable[[Any], Any]:
    from transformers import AutoTokenizer

    from .peers.main_job import clean

    tokenizer = AutoTokenizer.from_pretrained(BERT)

    def encode(texts: Any) -> Any:
        cleaned = clean(texts) if isinstance(texts, str) else list(map(clean, texts))
        return tokenizer(cleaned, truncation=True, max_length=128)["input_ids"]

    return encode


if __name__ == "__main__":
    way, source, out = sys.argv[1:]
    if way.endswith(("-each", "-all")):
        encoder = _serving() if way.startswith("serving") else _plain_rules()
        _time(encoder, source, is_one_by_one=way.endswith("-each"))
    else:
        {job.__name__: job for job in (files, frame, reading, from_dicts, from_tables)}[way](
            source, out
        )
