"""The dataset card, from which `datasets.load_dataset` takes the splits' files."""

import fnmatch
import hashlib
import json
from collections.abc import Iterator
from typing import Any

import yaml

from ...transforms.align.steps import LEXICON
from ...transforms.engine.findings import Receipt
from ...transforms.write.formats import shard_files
from ..config import Config


def dataset_card(
    config: Config, names: list[str], figures: dict[str, Any], receipts: dict[str, Receipt]
) -> str:
    """Names every shard, so that loading fails where one is missing."""
    formats = config.output.formats
    loaded = "jsonl" if "jsonl" in formats and "parquet" not in formats else "parquet"
    splits = {
        split: sorted(fnmatch.filter(receipts, shard_files(loaded, split))) for split in names
    }
    # With no file named at all, `load_dataset` would take the dropped rows for the data.
    named = {split: paths for split, paths in splits.items() if paths} or {
        "train": [shard_files(loaded, "train")]
    }
    rows = "".join(f"| {split} | {count:,} |\n" for split, count in figures["splits"].items())
    return (
        f"{_front_matter(named, receipts)}# Dataset\n\n"
        f"Made by corpusmill from {figures['rows']['read']:,} rows.\n\n"
        f"| split | rows |\n| --- | --- |\n{rows}\n"
        f"{'`tokenizer/` gave the ids. ' if config.tokenizer else ''}`report.html` shows what "
        "happened to the text, `dropped/` has each row that was left out, and `manifest.json` has "
        f"the config.\n{''.join(_notes(config, figures))}"
    )


def _notes(config: Config, figures: dict[str, Any]) -> Iterator[str]:
    if figures.get("labels"):
        yield "\n`labels.json` has the names of the `labels`, in the order of their ids.\n"
    if windows := figures.get("windows"):
        yield f"\nLong rows are cut into windows, so the files have {windows['windows']:,} rows.\n"
    if "megatron" in config.output.formats:
        yield (
            "\n`megatron/` has a `.bin` and an `.idx` for each shard. Each document is one sequence, "
            f"and ends in the id {figures['end_of_document']}.\n"
        )
    if "csv" in config.output.formats:
        yield (
            "\n`csv/` is for a spreadsheet, and separated by commas. A cell that would be read as a "
            "formula, since it starts with `=`, `+`, `-` or `@`, has an apostrophe put before it. So "
            "train on another format.\n"
        )
    if spec := figures.get("tfrecord_features"):
        features = "".join(
            f"    {json.dumps(name)}: {json.dumps(own)}\n" for name, own in spec.items()
        )
        yield (
            "\nThe features in `tfrecord/`, also in the manifest as `tfrecord_features`. The shape is "
            f"`[]` for one value, and `[null]` where the length varies:\n\n{features}"
        )


def alignment_card(receipts: dict[str, Receipt]) -> str:
    return (
        f"{_front_matter({'train': [LEXICON]}, receipts)}# Aligned word vectors\n\nMade by corpusmill. "
        "`lexicon.parquet` has the translations, `source.vec` and `target.vec` the vectors in one "
        "space, `mapping.npz` the matrices and `manifest.json` the config.\n"
    )


def _front_matter(splits: dict[str, list[str]], receipts: dict[str, Receipt]) -> str:
    """`datasets` caches by this config and the folder's last name, so it must follow the content."""
    files = [{"split": split, "path": paths} for split, paths in splits.items()]
    checksums = [receipts[p].checksum for paths in splits.values() for p in paths if p in receipts]
    content = hashlib.sha256(" ".join(checksums).encode()).hexdigest()[:32]
    config = {"config_name": "default", "description": f"content {content}", "data_files": files}
    return f"---\n{yaml.safe_dump({'configs': [config]}, sort_keys=False)}---\n\n"
