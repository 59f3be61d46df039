"""The 128-bit key by which copies are known. Stored keys depend on every detail here."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.compute as pc
from xxhash import xxh3_64_intdigest, xxh3_128_digest

from ..clean import addresses
from ..clean.cleaner import cleaner_for
from ..clean.masks import pattern_of
from ..clean.options import CleanOptions, Masks, UserPattern
from ..clean.pseudonyms import key_check
from ..engine.arrays import TEXT, bytes_of, series
from ..engine.batch import DERIVED, Batch
from ..engine.characters import UNUSUAL_SPACING
from ..engine.step import Step
from ..read.values import distinct_texts
from .spaces import hash_spaces

KEY_HIGH, KEY_LOW = DERIVED + "key_high", DERIVED + "key_low"
"""Both are zero for an empty key, which matches nothing."""
SPLIT_HASH = DERIVED + "split_hash"
"""Of the first text alone, so that one source sentence never lands in two splits."""

KEY_VERSION = 3
"""A key's high half is the same in every version, for the same cleaned text. Splits rest on it."""
_SIDE_END, _ROW_END = b"\xff", b"\xfe"
"""No UTF-8 text has these bytes."""
_BYTES = pa.large_binary()


def recipe(clean: CleanOptions, texts: int) -> dict[str, Any]:
    """All that decides a key. Keys of different recipes cannot be compared."""
    clean = clean.model_copy(
        update={"masks": clean.masks.model_copy(update={"links": Masks().links})}
    )
    ignored = {"links", "whitespace", "keep_line_breaks", "personal", "pseudonym_columns"}
    rules = clean.model_dump(mode="json", exclude=ignored, exclude_defaults=True)
    if clean.mentions == "pseudonym":
        rules["key"] = key_check(clean)
    return {"version": KEY_VERSION, "texts": texts, "clean": rules}


def can_be_compared(stored: dict[str, Any], own: dict[str, Any]) -> bool:
    """For two recipes. Version 1 had no `escapes` and `html`, and spelled `emoji` as a switch."""
    if stored["version"] >= KEY_VERSION:
        return stored == own
    later_rules = {name: own["clean"].get(name, True) for name in ("escapes", "html")}
    return recipe(CleanOptions(**stored["clean"] | later_rules), stored["texts"]) == own


def key_texts(texts: pl.Series, clean: CleanOptions) -> pl.Series:
    """Cleaned texts without their links and retweet markers."""
    if clean.links != "remove":
        mask = UserPattern.model_construct(pattern=pattern_of([clean.masks.links]))
        without = clean.model_copy(update={"links": "remove", "patterns": (mask,), "html": False})
        rows = texts.str.contains(f"{addresses.LINK_GATE}|{mask.pattern}").arg_true()
        texts = texts.clone().scatter(rows, cleaner_for(without)(texts.gather(rows)))
    rows = texts.str.strip_chars_start().str.starts_with("RT").arg_true()
    markers = rf"^(?:\s*RT\s*(?:@\w+|{pattern_of([clean.masks.mentions])})?\s*:)+"
    return texts.clone().scatter(rows, texts.gather(rows).str.replace(markers, ""))


def keying_step(clean: CleanOptions) -> Step:
    return Step("keys", add_keys, (clean,), gives=(KEY_HIGH, KEY_LOW, SPLIT_HASH))


def add_keys(batch: Batch, clean: CleanOptions) -> Batch:
    texts = [key_texts(series(batch[name]), clean) for name in batch.texts]
    if not clean.whitespace or clean.keep_line_breaks:
        texts = [side.str.replace_all(UNUSUAL_SPACING, " ") for side in texts]
    sides = [side.to_arrow() for side in texts]
    content, offsets = _joined(sides)
    keys = _digests_without_spaces(content)
    of_first_side = _digests_without_spaces(_joined(sides[:1])[0]) if sides[1:] else keys
    split_hashes = of_first_side[:, 0].copy()
    is_empty = (keys == _digests([_SIDE_END * (len(sides) - 1)])).all(axis=1)
    keys[:, 1] ^= hash_spaces(content, offsets)
    keys[is_empty] = 0
    split_hashes[is_empty] = hash_texts(batch[batch.texts[0]].filter(is_empty).to_pylist())
    return batch.with_columns({KEY_HIGH: keys[:, 0], KEY_LOW: keys[:, 1], SPLIT_HASH: split_hashes})


def add_source_keys(batch: Batch, clean: CleanOptions) -> Batch:
    """Keys of a pair's source alone, as a test set has them."""
    return replace(add_keys(replace(batch, texts=batch.texts[:1]), clean), texts=batch.texts)


def hash_values(column: pa.Array) -> np.ndarray:
    """The same for 7 and "7", since a column's type can change as a corpus grows."""
    texts, which = distinct_texts(column)
    return hash_texts(texts)[which]


def hash_texts(texts: Iterable[str]) -> np.ndarray:
    return np.fromiter((xxh3_64_intdigest(text.encode()) for text in texts), np.uint64)


def _joined(sides: list[pa.Array]) -> tuple[np.ndarray, np.ndarray]:
    """The bytes of all rows, and their offsets. One call can then strip them all, and one part them."""
    side_end, row_end, nothing = (pa.scalar(b, _BYTES) for b in (_SIDE_END, _ROW_END, b""))
    pieces = [piece for side in sides for piece in (side.cast(_BYTES), side_end)][:-1]
    return bytes_of(pc.binary_join_element_wise(*pieces, row_end, nothing).view(TEXT))


def _digests_without_spaces(content: np.ndarray) -> np.ndarray:
    every = pl.Series(content)
    return _digests(every.filter(every != ord(" ")).to_numpy().tobytes().split(_ROW_END)[:-1])


def _digests(contents: Iterable[bytes]) -> np.ndarray:
    digests = b"".join(map(xxh3_128_digest, contents))
    return np.frombuffer(digests, ">u8").astype(np.uint64).reshape(-1, 2)


def first_with_same_key(high: np.ndarray, low: np.ndarray, order: np.ndarray) -> np.ndarray:
    """For each row, the index of the row with its key and the least `order`."""
    frame = pl.DataFrame({"high": high, "low": low, "order": order}).with_row_index()
    # Nearly all keys are unique, and only the others need the slower grouping.
    shared = frame.filter(pl.col("high").is_duplicated()).sort("order")
    found = shared.select("index", first=pl.col("index").first().over("high", "low"))
    firsts = np.arange(len(high))
    firsts[found["index"].to_numpy()] = found["first"].to_numpy()
    return firsts
