"""The manifest's account of a run over a corpus. The summary and the report show the same."""

import fnmatch
from collections import Counter
from dataclasses import asdict
from typing import Any

from ...transforms.clean.figures import LongRows, RuleFigures
from ...transforms.dedup.figures import DuplicateFigures, HeldOutFigures
from ...transforms.engine.errors import DamagedWork, InputError
from ...transforms.engine.findings import Findings
from ...transforms.engine.workspace import Workspace
from ...transforms.language.rows import LanguageFigures
from ...transforms.lines.rows import LineFigures
from ...transforms.overlap.rows import OverlapFigures
from ...transforms.quality.rows import WithoutThresholds
from ...transforms.split.checks import check_splits
from ...transforms.split.plan import SplitPlan
from ...transforms.tokenize.figures import PackingFigures, TokenFigures, WindowFigures
from ...transforms.tokenize.frame import length_limit
from ...transforms.tokenize.options import WORDS
from ...transforms.vocabulary.figures import WordFigures
from ...transforms.vocabulary.preparing import Tokenizers
from ...transforms.write.feature_spec import feature_spec
from ...transforms.write.formats import DROPPED_FILES, FORMATS, shard_files
from ...transforms.write.options import OutputOptions
from ..config import Config
from ..tasks.text import Text
from .summary import share

_TOKEN_FIGURES = (
    "tokens", "rows_truncated", "tokens_truncated", "rows_with_unk",
    "rows_with_literal_special_tokens",
)  # fmt: skip
_WORD_FIGURES = ("running", "running_unknown", "distinct", "distinct_unknown", "added")


def figures_of(
    task: Text, splits: SplitPlan, findings: Findings, workspace: Workspace, tokenizers: Tokenizers
) -> dict[str, Any]:
    config, counts = task.config, findings.counts
    read, kept, dropped = counts["read"], counts["kept"].total(), counts["dropped"]
    _check_sum("rows were read", read, "kept or dropped", kept + dropped.total())
    _check_shards(config, splits.names, findings)
    _check_yield(config.output, kept, dropped)
    counted = [words.columns[0] for words in task.vocabularies(tokenizers)]
    limits = (
        length_limit(tokenizers.source, config.tokenize),
        length_limit(tokenizers.target, config.tokenize.for_target()),
    )
    if config.tokenize.overflow == "whole" and not config.tokenize.pack:
        limits = (None, None)
    figures: dict[str, Any] = {
        "rows": findings.row_figures,
        "splits": {name: rows for name, rows in sorted(counts["kept"].items()) if rows},
        "tokens": {
            side: {name: getattr(findings.get(TokenFigures, side), name) for name in _TOKEN_FIGURES}
            | {"max_length": limit}
            for side, limit in zip(task.selection().texts, limits, strict=False)
            if config.tokenizer
        },
        "words": {side: _words(config, findings, side, splits.training_split) for side in counted},
        "rules": {rule: found.rows for rule, found in findings.each(RuleFigures).items()},
        "test_sets": {name: asdict(found) for name, found in findings.each(HeldOutFigures).items()},
        "duplicates_that_disagree": findings.get(DuplicateFigures).disagreeing,
        "notices": sorted(findings.notices) + check_splits(splits, findings),
    }
    languages = findings.each(LanguageFigures)
    figures["languages"] = {side: dict(sorted(own.rows.items())) for side, own in languages.items()}
    if config.vocabulary.extends and not config.filter.languages:
        figures["notices"] += [
            _mixed(side, own) for side, own in languages.items() if own.is_clearly_mixed
        ]
    long_rows = findings.get(LongRows).rows
    if config.preset != "documents" and long_rows > (read - dropped["not_a_page"]) / 2:
        figures["notices"].append(
            "Most rows are long documents, and the defaults are those for posts. To keep their line "
            "breaks, links and marks, and to truncate none, --set preset=documents"
        )
    if config.tokenize.pack:
        figures["packing"] = asdict(findings.get(PackingFigures))
    if config.tokenize.overflow == "whole":
        figures["end_of_document"] = tokenizers.source.end_of_document
    if config.dedup.lines:
        lines = findings.get(LineFigures)
        figures["recurring_lines"] = {"removed": lines.lines, "rows": lines.rows}
    if overlap := findings.each(OverlapFigures):
        figures["overlap"] = {name: asdict(found) for name, found in overlap.items()}
    if config.filter.quality.enabled:
        lacking = dict(sorted(findings.get(WithoutThresholds).rows.items()))
        figures["languages_without_thresholds"] = lacking
    if config.tokenize.cuts_windows:
        figures["windows"] = asdict(findings.get(WindowFigures))
    if spec := feature_spec(findings):
        figures["tfrecord_features"] = spec
    return figures | task.figures(findings, workspace)


def _mixed(side: str, languages: LanguageFigures) -> str:
    ranked = sorted(languages.sure.items(), key=lambda item: (-item[1], item[0]))[:4]
    shares = ", ".join(f"{code} {share(rows, languages.sure.total())}" for code, rows in ranked)
    way_out = f"--set filter.languages={ranked[0][0]}" if side == "text" else "set filter.languages"
    return (
        f"The {side} is in several languages ({shares}), and the new entries come from all of them. "
        f"To keep one, {way_out}"
    )


def _check_shards(config: Config, splits: list[str], findings: Findings) -> None:
    def rows_in(*patterns: str) -> int:
        names = (name for glob in patterns for name in fnmatch.filter(findings.receipts, glob))
        return sum(findings.receipts[name].rows for name in names)

    counts = findings.counts
    _check_sum("rows were dropped", counts["dropped"].total(), "written", rows_in(DROPPED_FILES))
    rows = findings.get(PackingFigures).blocks if config.tokenize.pack else counts["kept"].total()
    rows = findings.get(WindowFigures).windows if config.tokenize.cuts_windows else rows
    for format in (name for name in config.output.formats if FORMATS[name].sink):
        written = rows_in(*(shard_files(format, split) for split in splits))
        made = counts["kept"].total() if FORMATS[format].takes_documents else rows
        _check_sum("rows were made", made, f"written as {format}", written)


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


def _words(config: Config, findings: Findings, side: str, training_split: str) -> dict[str, Any]:
    words = findings.get(WordFigures, side)
    if config.tokenizer is None:
        return {"running": words.running, "distinct": words.distinct}
    figures = {name: getattr(words, name) for name in _WORD_FIGURES}
    columns = findings.each(TokenFigures).values()
    tokens = sum(column.own_tokens_by_split[training_split] for column in columns)
    if words.masks:
        ids = sum(count * words.mask_ids[mask] for mask, count in words.masks.items())
        figures["masks"] = {"count": words.masks.total(), "tokens": ids, "all_tokens": tokens}
    if words.added and config.tokenizer != WORDS:
        figures |= {
            "running_unknown_after": words.running_unknown - words.running_learned,
            "distinct_unknown_after": words.distinct_unknown - words.distinct_learned,
            "tokens_before": words.tokens_before,
            "tokens_after": tokens,
        }
    return figures
