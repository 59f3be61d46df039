"""The one step that sees the whole vocabulary: it extends the tokenizer and saves it."""

import json
import tempfile
from collections import Counter
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import polars as pl

from ..engine import storage
from ..engine.errors import InputError
from ..engine.executor import uses_transformers
from ..engine.findings import Findings
from ..tokenize.encoder import encoder_for
from ..tokenize.loading import describe, load_tokenizer, stage
from ..tokenize.staged import NEW_TOKENS, StagedTokenizer
from .choosing import check_included, choose_entries, unknown_characters
from .counting import WordCounts, candidates_wanted, gather_units
from .dictionary import dictionary_of
from .draft import Draft
from .options import VocabularyOptions


class Extended(NamedTuple):
    tokenizer: StagedTokenizer
    added_units: frozenset[str]
    findings: Findings


def check_extendable(base: StagedTokenizer, options: VocabularyOptions) -> None:
    if (options.add or options.include) and not base.engine:
        raise InputError(
            "This tokenizer has no tokenizer.json, so it cannot be extended. "
            "Leave out vocabulary.add and vocabulary.include."
        )
    if options.include:
        check_included(options, encoder_for(base))


@uses_transformers
def extend_tokenizer(
    counts: list[WordCounts],
    base: StagedTokenizer,
    options: VocabularyOptions,
    name: str,
    target: str,
) -> Extended:
    """Saves the tokenizer, extended or not, in the folder `target`."""
    findings = Findings.merge(bucket.findings for bucket in counts)
    if base.is_dictionary:
        return _make_dictionary(_candidates(counts, base), base, options, findings, name, target)
    storage.copy_folder(base.folder, target)
    if not base.engine or not storage.is_file(f"{base.folder}/tokenizer.json"):
        return Extended(base, frozenset(), findings)

    candidates = _candidates(counts, base)
    extends = bool(options.add or options.include)
    if not extends and not candidates["has_unk"].any():
        return Extended(base, frozenset(), findings)
    draft = Draft(json.loads(storage.read(f"{base.folder}/tokenizer.json")), base.unk)
    characters: Counter[str] = Counter()
    missing = unknown_characters(candidates, draft)
    for token, count in missing.items():
        characters[token[-1]] += count
    ranked = sorted(characters.items(), key=lambda item: (-item[1], item[0]))
    findings.count(f"unknown characters {name}", dict(ranked[:100]))
    if extends:
        running = findings.counts[f"words {name}"]["running"]
        choose_entries(draft, candidates, missing, running, encoder_for(base), options)
    if not draft.entries and not draft.merged_tokens:
        return Extended(base, frozenset(), findings)
    findings.count(f"words {name}", {"added": len(draft.entries)})
    added = frozenset(entry.token for entry in draft.entries) | draft.merged_tokens
    return Extended(_save(draft, base, target), added, findings)


def _make_dictionary(
    units: pl.DataFrame,
    base: StagedTokenizer,
    options: VocabularyOptions,
    findings: Findings,
    name: str,
    target: str,
) -> Extended:
    ranked = units.sort("count", "text", descending=[True, False])["text"]
    words = dict.fromkeys([*options.include, *ranked.filter(~ranked.is_in(options.exclude))])
    chosen = list(words)[: options.size]
    staged = stage(dictionary_of(chosen), f"{base.folder}-filled", target)
    storage.copy_folder(staged.folder, target)
    known = units.filter(pl.col("text").is_in(chosen), pl.col("word_count") > 0)
    learned = {"running_unknown": -known["word_count"].sum(), "distinct_unknown": -len(known)}
    findings.count(f"words {name}", {"added": len(chosen), **learned})
    return Extended(replace(staged, is_dictionary=True), frozenset(chosen), findings)


def _candidates(counts: list[WordCounts], base: StagedTokenizer) -> pl.DataFrame:
    units = gather_units(bucket.candidates for bucket in counts)
    return units.top_k(candidates_wanted(base), by=["weight", "text"], reverse=[False, True])


def _save(draft: Draft, base: StagedTokenizer, target: str) -> StagedTokenizer:
    entries = [
        {"id": draft.ids[token], "token": token, "pieces": pieces}
        for token, pieces in draft.entries
    ]
    with tempfile.TemporaryDirectory() as folder:
        storage.copy_folder(base.folder, folder)
        if Path(folder, NEW_TOKENS).exists():
            entries = json.loads(Path(folder, NEW_TOKENS).read_bytes()) + entries
        for name, content in {"tokenizer.json": draft.spec(), NEW_TOKENS: entries}.items():
            Path(folder, name).write_text(json.dumps(content, ensure_ascii=False), "utf-8")
        # AutoTokenizer ignores parts of the file, so what it loads is what counts.
        tokenizer = load_tokenizer(folder)
        kept = [*base.special_tokens, *(entry.token for entry in draft.entries)]
        if tokenizer.convert_tokens_to_ids(kept) != [draft.ids[token] for token in kept]:
            raise InputError(
                f"{type(tokenizer).__name__} rebuilds its vocabulary on loading, so it cannot be "
                "extended. Leave out vocabulary.add and vocabulary.include."
            )
        storage.copy_folder(folder, target)
        storage.copy_folder(folder, f"{base.folder}-extended")
        return replace(describe(tokenizer, f"{base.folder}-extended"), first_new_id=draft.old_size)
