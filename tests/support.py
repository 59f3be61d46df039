"""Shared by the tests: the optional real data, and ways to run and to read a job."""

import functools
import json
import pickle
import signal
import subprocess
import sys
import tempfile
import unittest.mock
import uuid
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import strategies as st

from corpusmill.pipelines import run
from corpusmill.pipelines.config import Config
from corpusmill.pipelines.config_file import load_config
from corpusmill.pipelines.runners import pool, pool_worker
from corpusmill.pipelines.tasks.corpus_job import CorpusJob
from corpusmill.transforms.engine import storage
from corpusmill.transforms.engine.batch import POSITION
from corpusmill.transforms.engine.checkpoint import Checkpoint
from corpusmill.transforms.engine.step import PendingSteps
from corpusmill.transforms.engine.workspace import Workspace
from corpusmill.transforms.read.numbering import number_parts, numbering_step
from corpusmill.transforms.read.sources import plan_sources, read_source

ROOT = Path(__file__).parent.parent
SAMPLE = ROOT / "examples" / "data" / "posts.jsonl"
CASES = ROOT / "tests" / "cases"
COMMAND = str(Path(sys.executable).with_name("corpusmill"))

GERMAN_BERT = "google-bert/bert-base-german-cased"
GPT2 = "openai-community/gpt2"
ROBERTA = "FacebookAI/roberta-base"
XLMR = "FacebookAI/xlm-roberta-base"
T5 = "google-t5/t5-small"
MODERN_BERT = "answerdotai/ModernBERT-base"
SMOL_LM = "HuggingFaceTB/SmolLM2-135M-Instruct"
TOKENIZERS = [
    GERMAN_BERT,
    "google-bert/bert-base-uncased",
    "google-bert/bert-base-multilingual-cased",
    ROBERTA,
    XLMR,
    GPT2,
    T5,
    SMOL_LM,
    MODERN_BERT,
]

_ODD_PIECES = [
    *" \t\n\r\xa0\u2028\u3000\x85\x00\x1c\u200b\u200d\u0301\ufe0f\u0600\u0d4e\u093e\ufffd",
    *"´¨…„“'’.,!?-_#@()▁ĠİßΣςŁĳſŉµª²½東한😷",
    *["  ", " ", " ", " ", "'s", "Impfung", "rang", "stranger", "Größe", "привет", "سلام", "19"],
]
odd_texts = st.lists(
    st.one_of(
        st.sampled_from(_ODD_PIECES), st.sampled_from(_ODD_PIECES), st.characters(codec="utf-8")
    ),
    max_size=14,
).map("".join)


def shared(name):
    path = ROOT.parent / "shared" / name
    if not path.exists():
        pytest.skip(f"needs the real data in ../shared/{name}, which is not part of the project")
    return path


def real_posts(german=False):
    table = pq.read_table(shared("data/posts.parquet")).to_pydict()
    return [
        t
        for s, t in zip(table["source"], table["text"], strict=True)
        if not german or s.startswith("de")
    ]


@functools.cache
def tokenizer(name):
    from transformers import AutoTokenizer

    return AutoTokenizer.from_pretrained(name)


def write_jsonl(path, rows):
    records = ({"text": row} if isinstance(row, str) else row for row in rows)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(json.dumps(record) + "\n" for record in records))
    return path


def read_jsonl(path):
    return [json.loads(line) for line in path.read_bytes().splitlines()]


class Output:
    def __init__(self, path):
        self.path = Path(path)
        self.manifest = json.loads((self.path / "manifest.json").read_text())

    def table(self, pattern):
        tables = [pq.read_table(path) for path in sorted(self.path.glob(pattern))]
        return pa.concat_tables(tables) if tables else pa.table({})

    def rows(self, split="*"):
        return self.table(f"data/{split}-*").to_pylist()

    def column(self, name, split="*"):
        return self.table(f"data/{split}-*")[name].to_pylist()

    @property
    def dropped(self):
        return self.table("dropped/*").to_pylist()

    @functools.cached_property
    def tokenizer(self):
        return tokenizer.__wrapped__(self.path / "tokenizer")

    def files(self):
        """All but the manifest, which names the folder."""
        return {n: content for n, content in snapshot(self.path).items() if n != "manifest.json"}


class WorkerInThisProcess:
    """Answers pickled calls as a worker process does, whose imports take longer than most tests."""

    def __init__(self, credentials):
        self._credentials, self.process = credentials, unittest.mock.Mock()

    def call(self, function, args):
        with storage.using(self._credentials):
            result, error = pickle.loads(pool_worker._answer(pickle.dumps((function, args))))
        if error:
            raise error
        return result


def mill(folder, source, tokenizer=GERMAN_BERT, output=None, **settings):
    """Run a job on a path, or on rows. In a setting's name, `__` stands for a dot.

    With `workers` or `steps` among the settings, it starts real worker processes.
    """
    name = uuid.uuid4().hex[:8]
    if isinstance(source, list) and not isinstance(source[0], Path):
        source = write_jsonl(folder / name / "in.jsonl", source)
    output = output or folder / f"out-{name}"
    given = {key.replace("__", "."): value for key, value in settings.items()}
    config = {"input.paths": source, "output.path": output, "tokenizer": tokenizer, **given}
    with pytest.MonkeyPatch.context() as patch:
        if "workers" not in given and "steps" not in given:
            patch.setattr(pool, "_Worker", WorkerInThisProcess)
        run({"workers": 1} | config)
    return Output(output)


def as_in_a_terminal():
    """A shell starts its background jobs, and so perhaps these tests, with Ctrl-C ignored."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)


def snapshot(folder):
    """The content of every file but the work files."""
    paths = (path for path in Path(folder).rglob("*") if path.is_file())
    files = {str(path.relative_to(folder)): path for path in paths}
    return {n: path.read_bytes() for n, path in files.items() if ".corpusmill-work" not in n}


def command(*arguments, prefix=(), **options):
    return subprocess.run(
        [*prefix, COMMAND, *map(str, arguments)], capture_output=True, text=True, **options
    )


def read(path, task="text", **options):
    """The reading stage without Beam: (kept rows, dropped rows), each with its `row`."""
    settings = {
        "input": {"paths": path, **options},
        "output.path": "-",
        "tokenizer": "-",
        "task": task,
    }
    config = load_config(None, settings, Config)
    job = CorpusJob(config, None)
    with tempfile.TemporaryDirectory() as root:
        checkpoint = Checkpoint.first(Workspace(root), "read")
        arguments = (config.input, job.selection, checkpoint)
        results = [read_source(source, *arguments) for source in plan_sources(job.files)]
        parts = number_parts(results, [file.name for file in job.files], *arguments).parts
        steps = (numbering_step(config.input.max_row_bytes),)
        pending = PendingSteps(tuple(job.selection.texts), checkpoint.layout_file, steps)
        batches = [pending.load(part) for part in parts]
        kept = [row for batch in batches for row in batch.rows.to_pylist()]
        dropped = [row for batch in batches for table in batch.dropped for row in table.to_pylist()]
    for row in kept + dropped:
        row["row"] = row.pop(POSITION)
    return kept, dropped


def texts_in(path, **options):
    kept, dropped = read(path, **options)
    assert dropped == []
    return [row["text"] for row in kept]


def tfrecord_rows(paths):
    """As TensorFlow reads them, checksums included."""
    import tensorflow as tf

    rows = []
    for records in tf.data.TFRecordDataset(sorted(map(str, paths))).batch(4096):
        for record in records.numpy():
            features = tf.train.Example.FromString(record).features.feature
            rows.append(
                {name: list(getattr(f, f.WhichOneof("kind")).value) for name, f in features.items()}
            )
    return rows
