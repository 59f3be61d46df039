"""Compares the quality rules' verdicts with datatrove's: python -m benchmarks.agreement PEERS_PYTHON DATA"""

import csv
import subprocess
import sys
import tempfile
from pathlib import Path

import polars as pl

from corpusmill.pipelines import run


def _kept(data: object, **settings: object) -> pl.DataFrame:
    with tempfile.TemporaryDirectory() as out:
        fixed = {"output.path": out, "preset": "documents", "dedup.enabled": False}
        run(fixed | {key.replace("__", "."): value for key, value in settings.items()}, data=data)
        return pl.read_parquet(f"{out}/data/*.parquet")


def compare(peers: str, name: str, texts: list[str], language: str) -> None:
    ours = set(_kept(texts, filter__quality__language=language)["source_row"])
    with tempfile.TemporaryDirectory() as source:
        pl.DataFrame({"text": texts}).write_ndjson(f"{source}/texts.jsonl")
        command = [
            peers,
            "benchmarks/peers/documents.py",
            "verdicts",
            source,
            "-",
            "--language",
            language,
        ]
        theirs = [verdict == b"1" for verdict in subprocess.check_output(command).split()]
    agree = sum(is_kept == (row in ours) for row, is_kept in enumerate(theirs))
    print(
        f"| {name} | {len(texts):,} | {len(ours):,} | {sum(theirs):,} | {agree / len(texts):.1%} |"
    )


def main(peers: str, data: Path) -> None:
    print(
        "| texts | rows | corpusmill keeps | datatrove keeps | same verdict |\n"
        + "| --- " * 5
        + "|"
    )
    with (data / "documents/10kgnad-test.csv").open(encoding="utf-8") as file:
        articles = [text for _, text in csv.reader(file, delimiter=";", quotechar="'")]
    compare(peers, "German news", articles, "de")
    pages = pl.read_parquet(data / "web/articles.parquet")
    compare(peers, "web pages, their true main text", pages["article"].to_list(), "en")
    for extractor in ("fast", "exact"):
        found = _kept(pages, input__html_column="html", input__extractor=extractor)
        compare(peers, f"web pages, by the {extractor} extractor", found["text"].to_list(), "en")


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]))
