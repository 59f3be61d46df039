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
from ..clean.options import CleanOptions, UserPattern
from ..engine.arrays import lists_of, series
from ..engine.batch import DERIVED, Batch
from ..engine.step import Step
from ..read.values import distinct_texts

KEY_HIGH, KEY_LOW = DERIVED + "key_high", DERIVED + "key_low"
"""Both are zero for an empty key, which matches nothing."""
SPLIT_HASH = DERIVED + "split_hash"
"""Of the first text alone, so that one source sentence never lands in two splits."""

KEY_VERSION = 2
COMPARABLE_VERSIONS = (1, 2)
"""Version 1 has the same key for the same cleaned text. It found fewer mentions and addresses."""
_RETWEET_MARKERS = r"^(?:\s*RT\s*(?:@\w+|\[USER\])?\s*:)+"
_SPACES = b" \n"


def recipe(clean: CleanOptions, texts: int) -> dict[str, Any]:
    """All that decides a key. Keys of different recipes cannot be compared."""
    ignored = {"links", "whitespace", "keep_line_breaks"}
    rules = clean.model_dump(mode="json", exclude=ignored, exclude_defaults=True)
    return {"version": KEY_VERSION, "texts": texts, "clean": rules}


def key_texts(texts: pl.Series, clean: CleanOptions) -> pl.Series:
    """Cleaned texts without their links and retweet markers. Spaces are still in them."""
    if clean.links != "remove":
        mask = UserPattern.model_construct(pattern=pl.escape_regex(addresses.MASKS["links"]))
        without = clean.model_copy(update={"links": "remove", "patterns": (mask,), "html": False})
        rows = texts.str.contains(f"{addresses.LINK_GATE}|{mask.pattern}").arg_true()
        texts = texts.clone().scatter(rows, cleaner_for(without)(texts.gather(rows)))
    if not clean.whitespace:
        texts = texts.str.replace_all(r"[\s--\x20]", "")
    rows = texts.str.strip_chars_start().str.starts_with("RT").arg_true()
    return texts.clone().scatter(rows, texts.gather(rows).str.replace(_RETWEET_MARKERS, ""))


def keying_step(clean: CleanOptions) -> Step:
    return Step("keys", add_keys, (clean,), gives=(KEY_HIGH, KEY_LOW, SPLIT_HASH))


def add_keys(batch: Batch, clean: CleanOptions) -> Batch:
    sides = [_without_spaces(key_texts(series(batch[name]), clean)) for name in batch.texts]
    keys = first = _digests(sides[0])
    empty = np.logical_and.reduce([np.fromiter(map(len, side), int) == 0 for side in sides])
    if len(sides) > 1:
        keys = _digests(map(b"\xff".join, zip(*sides, strict=True)))
    split_hashes = first[:, 0].copy()
    split_hashes[empty] = hash_texts(batch[batch.texts[0]].filter(empty).to_pylist())
    keys[empty] = 0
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


def _without_spaces(texts: pl.Series) -> list[bytes]:
    if texts.is_empty():
        return []
    # 0xFF is in no UTF-8 text, so one call can strip all rows and one can part them again.
    rows = lists_of(texts.to_arrow().cast(pa.large_binary()), np.array([0, len(texts)]))
    joined = pc.binary_join(rows, pa.scalar(b"\xff", pa.large_binary()))[0].as_py()
    return joined.translate(None, _SPACES).split(b"\xff")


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
