"""Decides from a tokenizer's parts which shortcuts give exactly its own ids."""

from dataclasses import dataclass
from typing import Any

import polars as pl

WORDS_PATTERN = r"\w+(?:['’\-]\w+|(?<=\d)[.,:]\d+)*|\S"
"""How `tokenizer: words` splits."""

# Llama 3's and Qwen's variants of GPT-2's pattern. Neither looks behind a space.
_BYTE_LEVEL_PATTERNS = {
    r"(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|" + digits
    + r"| ?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+"
    for digits in (r"\p{N}", r"\p{N}{1,3}")
}  # fmt: skip
_BY_CHARACTER = {"BertNormalizer", "Lowercase", "StripAccents", "NFC", "NFD", "NFKC", "NFKD"}
SPACE_MARK = "▁"
_TO_MARKS = {"type": "Replace", "pattern": {"String": " "}, "content": SPACE_MARK}
_PREPEND = {"type": "Prepend", "prepend": SPACE_MARK}
_EVERY_TEXT = "^"
_BECOME_ASCII_IN_NFC = r"[\u037e\u1fef\u212a]"
# White space before a space joins it in byte-level BPE, and a prefix letter does in T5 and XLM-R.
_JOINING = r"\s\p{GCB=Prepend}"
_DROP_SPACES = {"BertPreTokenizer", "Whitespace", "WhitespaceSplit"}


@dataclass(frozen=True)
class Structure:
    cuts_at_spaces: bool = False
    """A text's ids are those of its chunks. A run of letters is one unit."""
    cuts_at_punctuation: bool = False
    """And letters never share a unit with punctuation, the apostrophe aside."""
    cuts_at_ideographs: bool = False
    """And each Chinese character is a unit, whatever stands beside it."""
    keeps_chunks_whole: bool = False
    """Digits and punctuation, too, stay in one unit with the letters."""
    added_words: str = ""
    """A pattern for the chunks that may hold an added token, which the model alone does not know."""
    byte_level: bool = False
    joins_next: str = f"[{_JOINING}]$"
    """A pattern for the chunks that have to be tokenized together with the next, if any do."""
    whole_rows: str = ""
    """A pattern for the texts that cannot be cut after all."""
    marks_each_call: bool = False
    """A mark is put even before a space, so a chunk that is tokenized as a text gets one too many."""
    splits_like_gpt2: bool = False
    """Its units are runs of letters, of digits and of other characters, each with the space before it."""


def structure_of(spec: dict[str, Any]) -> Structure:
    """`spec` is the content of a tokenizer.json."""
    steps = _parts(spec["normalizer"], "normalizers")
    normalizers = {part["type"] for part in steps}
    splitters = _parts(spec["pre_tokenizer"], "pretokenizers")
    kinds = [part["type"] for part in splitters]
    added = [token for token in spec["added_tokens"] if not token["special"]]
    byte_level = "ByteLevel" in kinds
    like_llama = _only_marks_spaces(steps, splitters) and _merges_only(spec["model"])
    if like_llama:
        cuts_at_spaces = True
    elif not splitters or not all(map(_is_known, splitters)) or spec["model"].get("dropout"):
        cuts_at_spaces = False
    elif kinds[0] in _DROP_SPACES:
        cuts_at_spaces = normalizers <= _BY_CHARACTER | {"Precompiled"}
    elif byte_level:
        splits = "Split" in kinds or splitters[-1].get("use_regex", False)
        cuts_at_spaces = normalizers <= {"NFC"} and splits and "Metaspace" not in kinds
    else:
        always = splitters[0].get("prepend_scheme") == "always"
        cuts_at_spaces = kinds == ["Metaspace"] and always and not normalizers
    marks_each_call = like_llama and _PREPEND in steps
    reaching = [t for t in added if marks_each_call or _reaches_over_spaces(t, normalizers)]
    whole_rows = _pattern_of(reaching, normalizers)
    cuts_at_spaces &= whole_rows != _EVERY_TEXT
    like_gpt2 = kinds in (["ByteLevel"], ["Digits", "ByteLevel"])
    like_gpt2 = like_gpt2 and cuts_at_spaces and not splitters[-1]["add_prefix_space"]
    like_bert = kinds == ["BertPreTokenizer"] and cuts_at_spaces
    joining = _JOINING + (_before_marks(spec["model"]) if like_llama else "")
    drops_all_spacing = like_bert and normalizers <= _BY_CHARACTER and not added
    return Structure(
        cuts_at_spaces=cuts_at_spaces,
        cuts_at_punctuation=like_bert or like_gpt2,
        cuts_at_ideographs=like_bert
        and (spec["normalizer"] or {}).get("handle_chinese_chars", False),
        keeps_chunks_whole=cuts_at_spaces
        and (like_llama or set(kinds) <= {"WhitespaceSplit", "Metaspace"}),
        added_words="" if marks_each_call else _pattern_of(added, normalizers),
        byte_level=byte_level,
        joins_next="" if drops_all_spacing else f"[{joining}]$",
        whole_rows="|".join(filter(None, [whole_rows, "^ " if marks_each_call else ""])),
        marks_each_call=marks_each_call,
        splits_like_gpt2=like_gpt2 and kinds == ["ByteLevel"],
    )


def _only_marks_spaces(normalizers: list[dict[str, Any]], splitters: list[dict[str, Any]]) -> bool:
    """As Llama 2, Mistral and Gemma do: the model gets the whole text."""
    if not normalizers:
        return [(s["type"], s.get("replacement"), s.get("split")) for s in splitters] == [
            ("Metaspace", SPACE_MARK, False)
        ]
    # Gemma's splitter looks for spaces when none is left.
    is_idle = all(
        part.get("pattern") == {"String": " "} and not part["invert"] for part in splitters
    )
    return is_idle and normalizers in ([_TO_MARKS], [_PREPEND, _TO_MARKS])


def _merges_only(model: dict[str, Any]) -> bool:
    """Whether a text's ids are those of its stretches, where no merge joins two of them."""
    others = ("dropout", "ignore_merges", "continuing_subword_prefix", "end_of_word_suffix")
    return model["type"] == "BPE" and not any(map(model.get, others))


def seams_of(model: dict[str, Any]) -> set[tuple[str, str]] | None:
    """The pairs of characters between which a merge can join. None where that is not all that can."""
    if not _merges_only(model):
        return None
    merges = [merge.split(" ") if isinstance(merge, str) else merge for merge in model["merges"]]
    # Such a piece stands for other characters than its own.
    stand_ins = {model.get("unk_token"), *(f"<0x{byte:02X}>" for byte in range(256))}
    if not all(map(stand_ins.isdisjoint, merges)):
        return None
    return {(left[-1], right[0]) for left, right in merges}


def _before_marks(model: dict[str, Any]) -> str:
    """For a character class: those after which a space may be no border between tokens."""
    seams = seams_of(model)
    drops_unknown = not (model.get("unk_token") or model.get("byte_fallback"))
    if seams is None or drops_unknown or SPACE_MARK not in model["vocab"]:
        return r"\S"
    before = {SPACE_MARK, *(left for left, right in seams if right == SPACE_MARK)}
    return "".join(rf"\x{{{ord(character):x}}}" for character in sorted(before))


def _pattern_of(added: list[dict[str, Any]], normalizers: set[str]) -> str:
    """Finds at least the texts that hold one of these tokens."""
    contents = [pl.escape_regex(token["content"]) for token in added]
    normalized = [token["content"] for token in added if token["normalized"] and normalizers]
    if normalized and (normalizers != {"NFC"} or not all(map(str.isascii, normalized))):
        return _EVERY_TEXT
    return "|".join([*contents, _BECOME_ASCII_IN_NFC] if normalized else contents)


def _parts(part: dict[str, Any] | None, key: str) -> list[dict[str, Any]]:
    if part is None:
        return []
    return [p for inner in part[key] for p in _parts(inner, key)] if key in part else [part]


def _is_known(splitter: dict[str, Any]) -> bool:
    kind = splitter["type"]
    if kind == "Metaspace":
        return splitter["split"] and splitter["prepend_scheme"] != "first"
    if kind == "Split":
        patterns = (WORDS_PATTERN, *_BYTE_LEVEL_PATTERNS)
        return splitter["pattern"].get("Regex") in patterns and splitter["behavior"] == "Isolated"
    return kind in _DROP_SPACES or kind in ("ByteLevel", "Digits")


def _reaches_over_spaces(token: dict[str, Any], normalizers: set[str]) -> bool:
    """A chunk has the one space before it, so a token may start with that."""
    content, is_normalized = token["content"], token["normalized"] and normalizers - {"NFC"}
    if token["lstrip"] or token["rstrip"] or token["single_word"]:
        return True
    if content.isspace() and content.isascii() and content != " " and not is_normalized:
        return False  # Chunks are joined after white space, so one holds the whole run.
    rest = content.removeprefix(" ") if content.strip() and not token["normalized"] else content
    return any(c.isspace() or (c == SPACE_MARK and is_normalized) for c in rest)
