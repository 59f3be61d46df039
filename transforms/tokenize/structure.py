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


def structure_of(spec: dict[str, Any]) -> Structure:
    """`spec` is the content of a tokenizer.json."""
    normalizers = {part["type"] for part in _parts(spec["normalizer"], "normalizers")}
    splitters = _parts(spec["pre_tokenizer"], "pretokenizers")
    kinds = [part["type"] for part in splitters]
    added = [token for token in spec["added_tokens"] if not token["special"]]
    byte_level = "ByteLevel" in kinds

    if not splitters or not all(map(_is_known, splitters)) or spec["model"].get("dropout"):
        cuts_at_spaces = False
    elif kinds[0] in _DROP_SPACES:
        cuts_at_spaces = normalizers <= _BY_CHARACTER | {"Precompiled"}
    elif byte_level:
        splits = "Split" in kinds or splitters[-1].get("use_regex", False)
        cuts_at_spaces = normalizers <= {"NFC"} and splits and "Metaspace" not in kinds
    else:
        always = splitters[0].get("prepend_scheme") == "always"
        cuts_at_spaces = kinds == ["Metaspace"] and always and not normalizers
    cuts_at_spaces &= not any(map(_reaches_over_spaces, added))
    like_gpt2 = kinds in (["ByteLevel"], ["Digits", "ByteLevel"])
    cuts_at_punctuation = kinds == ["BertPreTokenizer"] or (
        like_gpt2 and not splitters[-1]["add_prefix_space"]
    )
    like_bert = kinds == ["BertPreTokenizer"] and cuts_at_spaces and not added
    return Structure(
        cuts_at_spaces=cuts_at_spaces,
        cuts_at_punctuation=cuts_at_spaces and cuts_at_punctuation,
        cuts_at_ideographs=like_bert
        and (spec["normalizer"] or {}).get("handle_chinese_chars", False),
        keeps_chunks_whole=cuts_at_spaces and set(kinds) <= {"WhitespaceSplit", "Metaspace"},
        added_words=_pattern_of(added, bool(normalizers)),
        byte_level=byte_level,
    )


def _pattern_of(added: list[dict[str, Any]], normalizes: bool) -> str:
    if normalizes and any(token["normalized"] for token in added):
        return "^"
    return "|".join(pl.escape_regex(token["content"]) for token in added)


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


def _reaches_over_spaces(token: dict[str, Any]) -> bool:
    """A chunk has the one space before it, so a token may start with that."""
    content = token["content"]
    rest = content.removeprefix(" ") if content.strip() and not token["normalized"] else content
    has_space = any(character.isspace() for character in rest)
    return has_space or token["lstrip"] or token["rstrip"] or token["single_word"]
