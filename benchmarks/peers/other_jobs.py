"""The usual way to do each of the other jobs: other_jobs.py JOB IN_DIR OUT_DIR"""

import glob
import os
import sys
import tempfile
from collections.abc import Callable
from typing import Any

WORKERS = 2


def _map(source: str, out: str, function: Callable[[Any], Any]) -> None:
    import datasets

    datasets.disable_progress_bars()
    with tempfile.TemporaryDirectory() as cache:
        files = sorted(glob.glob(f"{source}/*.jsonl"))
        rows = datasets.load_dataset("json", data_files=files, split="train", cache_dir=cache)
        rows.map(function, batched=True, num_proc=WORKERS).to_parquet(f"{out}/data.parquet")


def translation(source: str, out: str) -> None:
    """Only tokenizes: it neither cleans nor deduplicates."""
    from transformers import AutoTokenizer

    tokenizer = AutoTokenizer.from_pretrained("google-t5/t5-small")
    options = {"max_length": 128, "truncation": True, "return_attention_mask": False}
    _map(source, out, lambda rows: tokenizer(rows["source"], text_target=rows["target"], **options))


def ner(source: str, out: str) -> None:
    """Only tokenizes and aligns, from words whose tags are already numbers."""
    from transformers import AutoTokenizer

    tokenizer = AutoTokenizer.from_pretrained("google-bert/bert-base-german-cased")

    def align(rows: Any) -> Any:
        encoded = tokenizer(rows["tokens"], is_split_into_words=True, truncation=True)
        labels = []
        for index, tags in enumerate(rows["tags"]):
            words = encoded.word_ids(index)
            pairs = zip(words, [None, *words], strict=False)
            labels.append([-100 if word in (None, last) else tags[word] for word, last in pairs])
        return {"input_ids": encoded["input_ids"], "labels": labels}

    _map(source, out, align)


def minhash(source: str, out: str) -> None:
    """datatrove's four steps with its defaults. It neither cleans nor tokenizes."""
    from datatrove.executor import LocalPipelineExecutor
    from datatrove.pipeline.dedup import minhash as steps
    from datatrove.pipeline.readers import JsonlReader
    from datatrove.pipeline.writers import JsonlWriter

    files = len(glob.glob(f"{source}/*.jsonl"))
    jobs = [
        ([JsonlReader(source), steps.MinhashDedupSignature(f"{out}/signatures")], files),
        (
            [steps.MinhashDedupBuckets(f"{out}/signatures", f"{out}/pairs")],
            steps.MinhashConfig().num_buckets,
        ),
        ([steps.MinhashDedupCluster(f"{out}/pairs", f"{out}/copies")], 1),
        (
            [
                JsonlReader(source),
                steps.MinhashDedupFilter(f"{out}/copies"),
                JsonlWriter(f"{out}/kept", compression=None),
            ],
            files,
        ),
    ]
    for number, (job, tasks) in enumerate(jobs):
        LocalPipelineExecutor(job, tasks, WORKERS, logging_dir=f"{out}/log-{number}").run()


def beam_tfrecord(source: str, out: str) -> None:
    """A tf.train.Example for each row of a finished output, through Beam's own sink."""
    import apache_beam as beam
    import tensorflow as tf
    from apache_beam.runners.portability.fn_api_runner import FnApiRunner

    def feature(value: Any) -> Any:
        if isinstance(value, str):
            return tf.train.Feature(bytes_list=tf.train.BytesList(value=[value.encode()]))
        numbers = value if isinstance(value, list) else [value]
        return tf.train.Feature(int64_list=tf.train.Int64List(value=numbers))

    def serialize(row: dict[str, Any]) -> bytes:
        features = tf.train.Features(feature={name: feature(v) for name, v in row.items()})
        return tf.train.Example(features=features).SerializeToString()

    with beam.Pipeline(FnApiRunner()) as pipeline:
        rows = pipeline | beam.io.ReadFromParquet(f"{source}/data/*.parquet")
        _ = rows | beam.Map(serialize) | beam.io.WriteToTFRecord(f"{out}/data")


if __name__ == "__main__":
    name, source, out = sys.argv[1:]
    os.environ["TOKENIZERS_PARALLELISM"] = "false"
    os.makedirs(out, exist_ok=True)
    {job.__name__: job for job in (translation, ner, minhash, beam_tfrecord)}[name](source, out)
