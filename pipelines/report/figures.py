"""The manifest's account of a run over a corpus. The summary and the report show the same."""

import fnmatch
import json
from collections import Counter
from typing import Any

from ...transforms.dedup import held_out
from ...transforms.engine import storage
from ...transforms.engine.errors import DamagedWork, InputError
from ...transforms.engine.findings import Findings
from ...transforms.engine.workspace import Workspace
from ...transforms.spans.table import LABELS_FILE
from ...transforms.split.checks import check_splits
from ...transforms.tokenize.frame import length_limit
from ...transforms.tokenize.options import WORDS
from ...transforms.vocabulary.preparing import Tokenizers
from ...transforms.write.formats import DROPPED_FILES, FORMATS, shard_files
from ...transforms.write.options import OutputOptions
from ..config import Config

_TOKEN_FIGURES = (
    "tokens", "rows_truncated", "tokens_truncated", "rows_with_unk",
    "rows_with_literal_special_tokens",
)  # fmt: skip
_WORD_FIGURES = ("running", "running_unknown", "distinct", "distinct_unknown", "added")


def figures_of(
    config: Config, findings: Findings, workspace: Workspace, tokenizers: Tokenizers
) -> dict[str, Any]:
    counts = findings.counts
    read, kept, dropped = counts["rows"]["read"], counts["kept"].total(), counts["dropped"]
    _check_sum("rows were read", read, "kept or dropped", kept + dropped.total())
    _check_shards(config, findings)
    _check_yield(config.output, kept, dropped)
    sides = ("source", "target") if config.task == "translation" else ("text",)
    limits = (
        length_limit(tokenizers.source, config.tokenize),
        length_limit(tokenizers.target, config.tokenize.for_target()),
    )
    figures: dict[str, Any] = {
        "rows": {"read": read, "kept": kept, "dropped": dict(sorted(dropped.items()))},
        "splits": dict(sorted(counts["kept"].items())),
        "tokens": {
            side: {name: counts[f"tokens {side}"][name] for name in _TOKEN_FIGURES}
            | {"max_length": limit}
            for side, limit in zip(sides, limits, strict=False)
        },
        "words": {
            side: _words(config, findings, side)
            for side in sides
            if side == sides[0] or config.tokenizer == WORDS
        },
        "rules": dict(sorted(counts["rules"].items())),
        "test_sets": {
            name: {"rows": rows, "matched": counts[held_out.MATCHED][name]}
            for name, rows in sorted(counts[held_out.ROWS].items())
        },
        "duplicates_that_disagree": counts["duplicates"]["disagree"],
        "notices": sorted(counts["notices"]) + check_splits(config, findings),
    }
    if config.tokenize.pack:
        figures["packing"] = {
            name: counts["packing"][name] for name in ("blocks", "tokens", "padding")
        }
    if config.task == "ner":
        figures["labels"] = json.loads(storage.read(workspace.output_path(LABELS_FILE)))
        figures["spans"] = {
            "read": counts["spans"]["read"],
            "kept": counts["spans"]["kept"],
            "lost": dict(sorted(counts["spans lost"].items())),
            "changed": dict(sorted(counts["spans changed"].items())),
        }
    return figures


def _check_shards(config: Config, findings: Findings) -> None:
    def rows_in(*patterns: str) -> int:
        names = (name for glob in patterns for name in fnmatch.filter(findings.receipts, glob))
        return sum(findings.receipts[name].rows for name in names)

    counts = findings.counts
    _check_sum("rows were dropped", counts["dropped"].total(), "written", rows_in(DROPPED_FILES))
    rows = counts["packing"]["blocks"] if config.tokenize.pack else counts["kept"].total()
    for format in (name for name in config.output.formats if FORMATS[name].sink):
        written = rows_in(*(shard_files(format, split) for split in config.split))
        _check_sum("rows were made", rows, f"written as {format}", written)


def _check_yield(options: OutputOptions, kept: int, dropped: Counter[str]) -> None:
    lost = {reason: count for reason, count in dropped.most_common() if reason != "seen_before"}
    new = kept + sum(lost.values())
    if new and kept < options.min_kept:
        rule = f"fewer than output.min_kept ({options.min_kept:,})"
    elif new and (new - kept) / new > options.max_dropped:
        rule = f"and more were dropped than output.max_dropped ({options.max_dropped:g}) allows"
    else:
        return
    reasons = ", ".join(f"{count:,} {reason}" for reason, count in lost.items()) or "none"
    raise InputError(
        f"{kept:,} of {new:,} new rows were kept, {rule}, so nothing was published.\n"
        f"Dropped: {reasons}. `corpusmill preview` shows why."
    )


def _check_sum(what: str, expected: int, fate: str, found: int) -> None:
    if found != expected:
        raise DamagedWork(
            f"{expected:,} {what}, but {found:,} {fate}. This is a fault in corpusmill, and "
            "nothing was published."
        )


def _words(config: Config, findings: Findings, side: str) -> dict[str, Any]:
    counted = findings.counts[f"words {side}"]
    figures = {name: counted[name] for name in _WORD_FIGURES}
    if counted["added"] and config.tokenizer != WORDS:
        after = findings.counts[f"tokens in {config.training_split}"]
        prefix = findings.examples.get("prefix tokens", [(0,)])[0][0]
        prefix *= findings.counts["kept"][config.training_split]
        figures |= {
            "running_unknown_after": counted["running_unknown"] - counted["running_learned"],
            "distinct_unknown_after": counted["distinct_unknown"] - counted["distinct_learned"],
            "tokens_before": counted["tokens_before"],
            "tokens_after": after.total() - prefix,
        }
    return figures
