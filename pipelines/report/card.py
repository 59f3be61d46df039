"""The dataset card, from which `datasets.load_dataset` takes the splits' files."""

from typing import Any

import yaml

from ..config import Config


def dataset_card(config: Config, figures: dict[str, Any], shards: list[str]) -> str:
    """Names every shard, so that loading fails where one is missing."""
    splits = {
        split: [f"data/{name}" for name in shards if name.startswith(f"{split}-")]
        for split in config.split
    }
    # With no file named at all, `load_dataset` would take the dropped rows for the data.
    named = {split: paths for split, paths in splits.items() if paths} or {
        "train": ["data/*.parquet"]
    }
    rows = "".join(f"| {split} | {count:,} |\n" for split, count in figures["splits"].items())
    return (
        f"{_front_matter(named)}# Dataset\n\nMade by corpusmill from {figures['rows']['read']:,} rows.\n\n"
        f"| split | rows |\n| --- | --- |\n{rows}\n"
        "`tokenizer/` gave the ids. `report.html` shows what happened to the text, `dropped/` has "
        "each row that was left out, and `manifest.json` has the config.\n"
    )


def alignment_card() -> str:
    return (
        f"{_front_matter({'train': ['lexicon.parquet']})}# Aligned word vectors\n\nMade by corpusmill. "
        "`lexicon.parquet` has the translations, `source.vec` and `target.vec` the vectors in one "
        "space, `mapping.npz` the matrices and `manifest.json` the config.\n"
    )


def _front_matter(splits: dict[str, list[str]]) -> str:
    files = [{"split": split, "path": paths} for split, paths in splits.items()]
    configs = {"configs": [{"config_name": "default", "data_files": files}]}
    return f"---\n{yaml.safe_dump(configs, sort_keys=False)}---\n\n"
