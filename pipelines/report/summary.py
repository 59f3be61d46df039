"""The lines that close a run."""

import json
import os
from collections.abc import Iterator, Mapping
from typing import Any

from ...transforms.engine import storage
from ...transforms.engine.output import REPORT
from ...transforms.write.formats import shard_files

_CLASSES_NAMED = 8


def share(part: float, whole: float) -> str:
    return f"{part / whole:.1%}" if whole else "0%"


def summarize(manifest: Mapping[str, Any], folder: str, is_new: bool) -> Iterator[str]:
    if not manifest:
        yield "The job was built and not run."
        return
    yield (
        f"Wrote {folder}" if is_new else f"{folder} is up to date; --overwrite would make it anew."
    )
    for label, value in figure_lines(manifest):
        yield f"  {label:<18}{value}"
    yield from manifest["notices"]
    if manifest.get("tokens") == {}:
        yield "There are no token ids, since no --tokenizer was given."
    if not manifest["rows"]["kept"]:
        yield "No row was kept, so there is no data to load. dropped/ gives each row's reason."
    yield f"Report: {folder.rstrip('/')}/{REPORT}"
    if manifest["rows"]["kept"] and (line := _loading_line(manifest, folder)):
        yield f"Load it, with the package `datasets`: {line}"


def _loading_line(manifest: Mapping[str, Any], folder: str) -> str | None:
    """`load_dataset` reads the card of a local folder alone."""
    formats = manifest["config"]["output"].get("formats", ["parquet"])
    if "parquet" not in formats and "jsonl" not in formats:
        return None
    if not storage.is_remote(folder):
        return (
            f"datasets.load_dataset({json.dumps(os.path.expanduser(folder), ensure_ascii=False)})"
        )
    if "splits" not in manifest:
        return None
    format, loader = ("parquet", "parquet") if "parquet" in formats else ("jsonl", "json")
    files = {
        split: f"{folder.rstrip('/')}/{shard_files(format, split)}" for split in manifest["splits"]
    }
    return f'datasets.load_dataset("{loader}", data_files={json.dumps(files, ensure_ascii=False)})'


def figure_lines(figures: Mapping[str, Any]) -> Iterator[tuple[str, str]]:
    return _alignment(figures) if "coverage" in figures else _corpus(figures)


def _listed(counts: Mapping[str, int]) -> str:
    ranked = sorted(counts.items(), key=lambda item: -item[1])
    return f" ({', '.join(f'{name} {count:,}' for name, count in ranked)})" if counts else ""


def _rows(rows: Mapping[str, Any], splits: Mapping[str, int]) -> Iterator[tuple[str, str]]:
    yield "rows read", f"{rows['read']:,}"
    yield "rows kept", f"{rows['kept']:,}{_listed(splits) if len(splits) > 1 else ''}"
    yield "rows dropped", f"{sum(rows['dropped'].values()):,}{_listed(rows['dropped'])}"


def _unknown(words: Mapping[str, int], suffix: str) -> str:
    running = share(words[f"running_unknown{suffix}"], words["running"])
    distinct = share(words[f"distinct_unknown{suffix}"], words["distinct"])
    return f"{running} of running words, {distinct} of distinct ones"


def _corpus(manifest: Mapping[str, Any]) -> Iterator[tuple[str, str]]:
    kept = manifest["rows"]["kept"]
    yield from _rows(manifest["rows"], manifest["splits"])
    for name, rows in manifest.get("test_sets", {}).items():
        yield (
            "test set",
            f"{name} holds {rows['rows']:,} rows, and {rows['matched']:,} of the input's match",
        )
    for name, found in manifest.get("overlap", {}).items():
        yield (
            "overlap",
            f"{found['matched']:,} rows with the {found['items']:,} items of {name}; "
            f"{found['too_short']:,} items are too short to judge",
        )
    if lines := manifest.get("recurring_lines"):
        yield "recurring lines", f"{lines['removed']:,} removed from {lines['rows']:,} rows"
    if lacking := manifest.get("languages_without_thresholds"):
        rows = f"{sum(lacking.values()):,} rows{_listed(lacking)}"
        yield "quality rules", f"most were skipped for {rows}, whose language has no thresholds"
    if count := manifest["duplicates_that_disagree"]:
        yield "disagreements", f"{count:,} duplicates are labelled unlike the kept row"
    for side, words in manifest["words"].items():
        where = f" in the {side}" if len(manifest["words"]) > 1 else ""
        if "running_unknown" not in words:
            yield "words", f"{words['running']:,}{where}, {words['distinct']:,} distinct"
        elif "running_unknown_after" in words:
            yield "unknown words", f"{_unknown(words, '')}{where} before extension"
            yield "", f"{_unknown(words, '_after')}{where} after it"
        else:
            yield "unknown words", _unknown(words, "") + where
        if (masks := words.get("masks")) and masks["tokens"] > masks["count"]:
            cost = f"{masks['tokens']:,} tokens ({share(masks['tokens'], masks['all_tokens'])})"
            yield "masks", f"{masks['count']:,} take {cost}{where}; vocabulary.add makes each one"
        if "tokens_before" in words:
            saved = words["tokens_before"] - words["tokens_after"]
            percent = share(saved, words["tokens_before"])
            yield "tokens saved", f"{saved:,} ({percent}) by {words['added']:,} new entries"
    for side, tokens in manifest["tokens"].items():
        where = "" if side == "text" else f" in the {side}"
        for label, name in {
            "rows with UNK": "rows_with_unk",
            "literal specials": "rows_with_literal_special_tokens",
            "rows truncated": "rows_truncated",
        }.items():
            if tokens[name] or not label.startswith("literal"):
                yield label, f"{tokens[name]:,} ({share(tokens[name], kept)}){where}"
        if lost := tokens["tokens_truncated"]:
            yield "tokens lost", f"{lost:,} ({share(lost, tokens['tokens'])}){where}, by truncation"
    if windows := manifest.get("windows"):
        yield "windows", f"{windows['windows']:,}; {windows['rows_cut']:,} rows needed several"
    if kind := manifest.get("label_kind"):
        yield "labels", _labels(kind, manifest["labels"])
    if packing := manifest.get("packing"):
        yield "blocks", f"{packing['blocks']:,}, with {packing['padding']:,} tokens of padding"
    if spans := manifest.get("spans"):
        yield "spans kept", f"{spans['kept']:,} of {spans['read']:,}"
        for fate in ("lost", "changed"):
            yield f"spans {fate}", f"{sum(spans[fate].values()):,}{_listed(spans[fate])}"


def _labels(kind: str, names: list[str]) -> str:
    if kind == "regression":
        return "a score for each row"
    listed = ", ".join(names[:_CLASSES_NAMED]) + (", …" if names[_CLASSES_NAMED:] else "")
    return f"{'one' if kind == 'single' else 'any'} of {len(names):,} classes: {listed}"


def _alignment(manifest: Mapping[str, Any]) -> Iterator[tuple[str, str]]:
    yield from _rows(manifest["rows"], {})
    for name, covered in manifest["coverage"].items():
        found, pairs = covered["covered"], covered["pairs"]
        yield name, f"{found:,} of {pairs:,} pairs have vectors ({share(found, pairs)})"
    for k in (1, 5):
        if f"precision_at_{k}" in manifest:
            yield f"precision at {k}", f"{manifest[f'precision_at_{k}']:.3f}"
    if "recall_at_1" in manifest:
        yield "recall of lsh", f"{manifest['recall_at_1']:.3f}"
