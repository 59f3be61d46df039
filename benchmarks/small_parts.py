"""Shows that a shuffle's blocks grow in line with the parts: python -m benchmarks.small_parts INPUT

It runs the main job with the usual parts, and with parts a tenth of their size.
"""

import sys
import tempfile
import time
from concurrent.futures import Future
from typing import Any
from unittest.mock import patch

from corpusmill.pipelines import load_config
from corpusmill.pipelines.job import execute
from corpusmill.transforms.read import sources

from .interfaces import MAIN_JOB


def row_for(source: str, factor: int) -> str:
    senders: list[Future[Any]] = []

    def watch(function: str, _: Any, call: Future[Any]) -> None:
        if function == "send_keys":
            senders.append(call)

    sizes = {
        "MIN_PART_BYTES": sources.MIN_PART_BYTES // factor,
        "MAX_PART_BYTES": sources.MAX_PART_BYTES // factor,
        "_PARTS_WANTED": sources._PARTS_WANTED * factor,
    }
    with tempfile.TemporaryDirectory() as out, patch.multiple(sources, **sizes):
        config = load_config(None, MAIN_JOB | {"input.paths": source, "output.path": out})
        start = time.perf_counter()
        manifest, _ = execute(config, False, watch)
        seconds = time.perf_counter() - start
    blocks = sum(len(call.result().blocks) for call in senders)
    return f"| {len(senders):,} | {blocks:,} | {seconds:.1f} | {manifest['rows']['kept']:,} |"


if __name__ == "__main__":
    row_for("examples/data/posts.jsonl", 1)  # For the imports and the tokenizer.
    print("| parts | blocks of keys | seconds | rows kept |\n| --- | --- | --- | --- |")
    print(row_for(sys.argv[1], 1), row_for(sys.argv[1], 10), sep="\n")
