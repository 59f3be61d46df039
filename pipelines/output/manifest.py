"""The part of a manifest that says how its dataset was made, and whether a job would differ."""

import hashlib
import json
from importlib.metadata import version
from typing import Any

from ...transforms.clean.cleaner import RULES_VERSION
from ...transforms.engine.output import FORMAT_VERSION
from ..config import AlignConfig, Config

Manifest = dict[str, Any]
STEPS_PART = "code of the steps"
KEY_PART = "key of the pseudonyms"
_LIBRARIES = (
    "corpusmill", "apache-beam", "pyarrow", "polars", "transformers", "tokenizers", "ftfy",
)  # fmt: skip
_HOW_IT_RUNS = {"beam", "workers", "shared_paths", "cache"}


def manifest_head(config: Config | AlignConfig, stamps: dict[str, Any]) -> Manifest:
    """Beam's options stay out of the manifest: they can hold secrets."""
    # Paths can be spelled in many ways; the stamps stand for them.
    places: Any = {"output": {"path"}, "input": {"paths", "target_paths"}}
    recipe = config.model_dump(mode="json", exclude=dict.fromkeys(_HOW_IT_RUNS, True) | places)
    parts = {"config": recipe, "corpusmill version": version("corpusmill"), **stamps}
    head: Manifest = {
        "format_version": FORMAT_VERSION,
        "config": config.model_dump(mode="json", exclude=_HOW_IT_RUNS),
        "versions": {name: version(name) for name in _LIBRARIES},
    }
    if isinstance(config, Config):
        head["cleaning_rules"] = RULES_VERSION
        head["tokenizer"] = {"name": config.tokenizer, "sha256": stamps["tokenizer"]}
    head["fingerprint"] = {name: digest(part) for name, part in parts.items()}
    return head


def digest(part: Any) -> str:
    return hashlib.sha256(json.dumps(part, sort_keys=True).encode()).hexdigest()[:32]


def changed_parts(old: Manifest, head: Manifest) -> list[str]:
    return [
        part
        for part, value in head["fingerprint"].items()
        if old["fingerprint"].get(part, value) != value
    ]
