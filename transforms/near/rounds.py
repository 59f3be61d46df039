"""The rounds in which parts find their matches. Only hashes travel, never text.

A part verifies its own rows against the earlier ones that it asks for, so the first post of a
huge group is sent once to each part and is no hot key.
"""

from typing import NamedTuple

import numpy as np
import polars as pl
import pyarrow as pa

from ..clean.options import CleanOptions
from ..core import exchange, tables
from ..core.arrays import series
from ..core.batch import KEPT_POSITION, POSITION, Batch
from ..core.exchange import Addressed, Block
from ..core.findings import EXAMPLES_KEPT
from ..core.part import Part
from ..core.workspace import Workspace
from ..dedup.keys import key_texts
from ..dedup.options import DedupOptions
from .banding import bands_of, candidate_pairs
from .similarity import Comparison, Posts

Delivery = tuple[Part, list[Block]]
_PAIRS_AT_ONCE = 100_000


class Sent(NamedTuple):
    part: Part
    blocks: Addressed


def _path(part: Part, name: str) -> str:
    return part.workspace.path(f"near/{part.index}.{name}.arrow")


def _send(part: Part, table: pa.Table, to: np.ndarray, name: str) -> Sent:
    return Sent(part, exchange.scatter(table, to, part.workspace, f"near-{name}-{part.index}"))


def _ask(part: Part, positions: pl.Series, name: str) -> Sent:
    asked = positions.unique().to_numpy()
    table = pa.table({"position": asked, "asker": np.full(len(asked), part.index, np.int32)})
    return _send(part, table, part.workspace.layout.parts_of(asked), name)


def send_bands(part: Part, options: DedupOptions, clean: CleanOptions) -> Sent:
    batch = part.load()
    sides = [key_texts(series(batch[name]), clean) for name in batch.texts]
    posts = Posts.of(sides[0] if len(sides) == 1 else sides[0] + " " + sides[1], options)
    positions = batch.numbers(POSITION)
    tables.save(_path(part, "posts"), posts.to_table().append_column("position", [positions]))
    bands = bands_of(posts, positions, options.near_threshold)
    # Bands take several times the room of keys.
    buckets = exchange.buckets_of(bands["band"].to_numpy(), part.workspace.layout.buckets * 4)
    return _send(part.move(batch, "near"), bands, buckets, "bands")


def pair_up(bucket: tuple[int, list[Block]], workspace: Workspace) -> Addressed:
    pairs = candidate_pairs(exchange.gather(bucket[1]))
    parts = workspace.layout.parts_of(pairs["later"].to_numpy())
    return exchange.scatter(pairs.to_arrow(), parts, workspace, f"near-pairs-{bucket[0]}")


def ask_for_posts(delivery: Delivery) -> Sent:
    part, blocks = delivery
    if not blocks:
        return Sent(part, [])
    pairs = pl.DataFrame(exchange.gather(blocks)).unique()
    tables.save(_path(part, "pairs"), pairs.to_arrow())
    return _ask(part, pairs["earlier"], "ask-posts")


def send_posts(delivery: Delivery) -> Sent:
    part, blocks = delivery
    if not blocks:
        return Sent(part, [])
    asked, posts = exchange.gather(blocks), tables.load(_path(part, "posts"))
    rows = np.searchsorted(posts["position"].to_numpy(), asked["position"].to_numpy())
    return _send(part, posts.take(rows), asked["asker"].to_numpy(), "posts")


def verify(delivery: Delivery, threshold: float) -> Sent:
    part, blocks = delivery
    matches = pl.DataFrame(
        schema={"later": pl.Int64, "earlier": pl.Int64, "similarity": pl.Float64}
    )
    if blocks:
        own, theirs = tables.load(_path(part, "posts")), exchange.gather(blocks).sort_by("position")
        comparison = Comparison(Posts.from_table(own), Posts.from_table(theirs), threshold)
        # Long documents get smaller slices.
        words = max(theirs["words"].nbytes // 8 // len(theirs), 20)
        step = max(_PAIRS_AT_ONCE * 20 // words, 1)
        for pairs in pl.DataFrame(tables.load(_path(part, "pairs"))).iter_slices(step):
            later = np.searchsorted(own["position"].to_numpy(), pairs["later"].to_numpy())
            earlier = np.searchsorted(theirs["position"].to_numpy(), pairs["earlier"].to_numpy())
            found = pairs.with_columns(similarity=comparison.similarity(later, earlier))
            matches.extend(found.filter(pl.col("similarity") > 0))
    tables.save(_path(part, "matches"), matches.to_arrow())
    return _ask(part, matches["earlier"], "ask-originals")


def send_originals(delivery: Delivery) -> Sent:
    """An original has no earlier match. Only a match with one drops a row, so nothing chains."""
    part, blocks = delivery
    if not blocks:
        return Sent(part, [])
    matched = pl.DataFrame(tables.load(_path(part, "matches"))).select(position="later")
    originals = pl.DataFrame(exchange.gather(blocks)).join(matched, on="position", how="anti")
    table = originals.select(earlier="position").to_arrow()
    return _send(part, table, originals["asker"].to_numpy(), "originals")


def defer_drop(part: Part, blocks: list[Block]) -> Part:
    return part.then(_drop_matches, _path(part, "matches"), blocks) if blocks else part


def _drop_matches(batch: Batch, path: str, blocks: list[Block]) -> Batch:
    originals = pl.DataFrame(exchange.gather(blocks))
    matches = pl.DataFrame(tables.load(path)).join(originals, on="earlier", how="semi")
    matches = matches.sort("later", "earlier").unique("later", keep="first", maintain_order=True)
    rows = np.searchsorted(batch.numbers(POSITION), matches["later"].to_numpy())
    texts = batch[batch.texts[0]].take(rows[:EXAMPLES_KEPT]).to_pylist()
    batch.findings.show("near duplicates", zip(matches["later"], texts, strict=False))
    detail = ("similarity " + matches["similarity"].round(2).cast(pl.String)).to_arrow()
    kept = {KEPT_POSITION: matches["earlier"].to_numpy()}
    return batch.drop(rows, "near_duplicate", detail=detail, **kept)
