"""Only writes a finished output as TFRecord, in one process: write_tfrecord.py IN_DIR OUT_DIR"""

import sys
from pathlib import Path

import pyarrow.parquet as pq

from corpusmill.transforms.write.tfrecord import write_examples

if __name__ == "__main__":
    source, out = map(Path, sys.argv[1:])
    out.mkdir(parents=True)
    for shard in source.glob("data/*.parquet"):
        with open(out / f"{shard.stem}.tfrecord", "wb") as file:
            write_examples(file, pq.ParquetFile(shard).read(use_threads=False))
