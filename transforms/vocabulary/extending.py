"""The one step that sees the whole vocabulary: it extends the tokenizer and saves it."""

import copy
import json
import tempfile
from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

import polars as pl

from ..engine import storage
from ..engine.errors import InputError
from ..engine.findings import Findings
from ..tokenize.encoder import encoder_for
from ..tokenize.loading import hide_special_tokens, load_tokenizer, stage, with_engine_file
from ..tokenize.staged import NEW_TOKENS, StagedTokenizer
from ..tokenize.structure import structure_of
from .choosing import check_included, choose_entries, unknown_characters
from .counting import WordCounts, candidates_wanted, gather_units
from .dictionary import dictionary_of
from .draft import Draft
from .figures import WordFigures
from .options import VocabularyOptions

_TRIAL_ENTRY = "\ue000trial"


class Extended(NamedTuple):
    tokenizer: StagedTokenizer
    added_units: frozenset[str]
    findings: Findings
    old_pieces: Mapping[str, list[str]] = {}
    """For each new entry."""


def check_extendable(base: StagedTokenizer, options: VocabularyOptions) -> None:
    if base.is_dictionary or not options.extends:
        return
    if not (keeps_new_entries(base) if base.keeps_new_entries is None else base.keeps_new_entries):
        cause = "rebuilds its vocabulary on loading" if base.engine else "has no tokenizer.json"
        raise InputError(
            f"This tokenizer {cause}, so it cannot be extended. "
            "Leave out vocabulary.add and vocabulary.include."
        )
    if options.include:
        check_included(options, encoder_for(base))


def extend_tokenizer(
    counts: list[WordCounts],
    of_parts: Findings,
    base: StagedTokenizer,
    options: VocabularyOptions,
    name: str,
    folder: str,
    target: str,
) -> Extended:
    """Saves the tokenizer, extended or not, in `target`. A new one is staged in `folder` too."""
    findings = Findings.merge([of_parts, *(bucket.findings for bucket in counts)])
    if not base.gives_ids:
        return Extended(base, frozenset(), findings)
    extended = _extend(counts, findings, base, options, name, folder)
    storage.copy_folder(extended.tokenizer.folder, target)
    return extended


def _extend(
    counts: list[WordCounts],
    findings: Findings,
    base: StagedTokenizer,
    options: VocabularyOptions,
    name: str,
    folder: str,
) -> Extended:
    if base.is_dictionary:
        return _make_dictionary(_candidates(counts, base), base, options, findings, name, folder)
    if not base.engine or not storage.is_file(f"{base.folder}/tokenizer.json"):
        return Extended(base, frozenset(), findings)

    candidates = _candidates(counts, base)
    if not options.extends and not candidates["has_unk"].any():
        return Extended(base, frozenset(), findings)
    draft = Draft(json.loads(storage.read(f"{base.folder}/tokenizer.json")), base.unk)
    characters: Counter[str] = Counter()
    missing = unknown_characters(candidates, draft)
    for token, count in missing.items():
        characters[token[-1]] += count
    ranked = sorted(characters.items(), key=lambda item: (-item[1], item[0]))
    findings.add(WordFigures(unknown_characters=Counter(dict(ranked[:100]))), name)
    if options.extends:
        words = findings.get(WordFigures, name)
        choose_entries(draft, candidates, missing, words, encoder_for(base), options)
    if not (draft.entries or draft.merged_tokens or draft.whole_tokens):
        return Extended(base, frozenset(), findings)
    findings.add(WordFigures(added=len(draft.entries)), name)
    added = frozenset(entry.token for entry in draft.entries) | draft.merged_tokens
    old = {token: [draft.tokens[id] for id in pieces] for token, pieces in draft.entries}
    return Extended(_save(draft, base, folder), added, findings, old)


def _make_dictionary(
    units: pl.DataFrame,
    base: StagedTokenizer,
    options: VocabularyOptions,
    findings: Findings,
    name: str,
    folder: str,
) -> Extended:
    ranked = units.sort("count", "text", descending=[True, False])["text"]
    masks = sorted(findings.get(WordFigures, name).masks)
    words = dict.fromkeys(
        [*masks, *options.include, *ranked.filter(~ranked.is_in(options.exclude))]
    )
    chosen = list(words)[: options.size]
    staged = stage(dictionary_of(chosen, masks[: options.size]), folder, folder)
    known = units.filter(pl.col("text").is_in(chosen), pl.col("word_count") > 0)
    running = int(known["word_count"].sum())
    change = WordFigures(added=len(chosen), running_unknown=-running, distinct_unknown=-len(known))
    findings.add(change, name)
    return Extended(replace(staged, is_dictionary=True), frozenset(chosen), findings)


def _candidates(counts: list[WordCounts], base: StagedTokenizer) -> pl.DataFrame:
    units = gather_units(bucket.candidates for bucket in counts)
    return units.top_k(candidates_wanted(base), by=["weight", "text"], reverse=[False, True])


def _save(draft: Draft, base: StagedTokenizer, folder: str) -> StagedTokenizer:
    entries = [
        {"id": draft.ids[token], "token": token, "pieces": pieces}
        for token, pieces in draft.entries
    ]
    if storage.is_file(f"{base.folder}/{NEW_TOKENS}"):
        entries = json.loads(storage.read(f"{base.folder}/{NEW_TOKENS}")) + entries
    spec = draft.spec()
    storage.copy_folder(base.folder, folder)
    for name, content in {"tokenizer.json": spec, NEW_TOKENS: entries}.items():
        storage.write(f"{folder}/{name}", json.dumps(content, ensure_ascii=False).encode())
    _list_added_tokens(draft, f"{folder}/tokenizer_config.json")

    # AutoTokenizer takes only the entries from the file, so the rest is as it was in the base.
    hidden = {"model": dict(spec["model"]), "added_tokens": copy.deepcopy(spec["added_tokens"])}
    hide_special_tokens(hidden)
    engine = base.engine_spec()
    engine["model"] |= {k: v for k, v in hidden["model"].items() if k in ("vocab", "merges")}
    engine["added_tokens"] += draft.added_tokens
    extended = replace(base, folder=folder, size=len(draft.tokens), first_new_id=draft.old_size)
    return with_engine_file(
        replace(extended, engine=json.dumps(engine), structure=structure_of(engine))
    )


def _list_added_tokens(draft: Draft, path: str) -> None:
    """Where a tokenizer's settings list its added tokens, transformers goes by that list alone."""
    settings = json.loads(storage.read(path)) if draft.added_tokens else {}
    if "added_tokens_decoder" in settings:
        for token in draft.added_tokens:
            settings["added_tokens_decoder"][str(token.pop("id"))] = token
        storage.write(path, json.dumps(settings, ensure_ascii=False).encode())


def keeps_new_entries(base: StagedTokenizer) -> bool:
    """Tries it with one. Some classes rebuild their vocabulary on loading."""
    if not base.engine or not storage.is_file(f"{base.folder}/tokenizer.json"):
        return False
    draft = Draft(json.loads(storage.read(f"{base.folder}/tokenizer.json")), base.unk)
    draft.add(_TRIAL_ENTRY, [0])
    with tempfile.TemporaryDirectory() as scratch:
        tokenizer = load_tokenizer(_save(draft, base, f"{scratch}/tokenizer").folder)
    tokens = [*base.special_tokens, _TRIAL_ENTRY]
    return bool(tokenizer.convert_tokens_to_ids(tokens) == [draft.ids[token] for token in tokens])
