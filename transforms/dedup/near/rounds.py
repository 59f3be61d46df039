"""The rounds in which parts find their matches. Only hashes travel, never text.

A part verifies its own rows against the earlier ones that it asks for, so the first post of a
huge group is sent once to each part and is no hot key. Earlier and later go by rank.
"""

from dataclasses import replace

import numpy as np
import polars as pl
import pyarrow as pa

from ...clean.masks import without_masks
from ...clean.options import CleanOptions
from ...engine import exchange, storage, tables
from ...engine.arrays import lengths_in, offsets_of, row_slices, series, whole
from ...engine.batch import KEPT_POSITION, POSITION, PRECEDENCE, Batch
from ...engine.checkpoint import Checkpoint, Saved
from ...engine.exchange import Addressed, Block
from ...engine.findings import EXAMPLES_KEPT
from ...engine.part import Part
from ...engine.step import PendingSteps, Step
from ..figures import DuplicateFigures
from ..keys import key_texts
from ..options import DedupOptions
from .banding import bands_of, shared_bands
from .matching import NO_MATCHES, Matcher
from .ranks import positions_of, ranks_of
from .similarity import Posts

Delivery = tuple[Part, list[Block]]
BYTES_AT_ONCE = 16 << 20
"""Of other parts' words. With documents, a part can ask for many times its own size."""


def _path(part: Part, checkpoint: Checkpoint, name: str) -> str:
    return checkpoint.path(f"{name}/{part.index}.arrow")


def _send(
    part: Part, checkpoint: Checkpoint, table: pa.Table, to: np.ndarray, name: str
) -> Addressed:
    return exchange.scatter(table, to, checkpoint, f"{name}-{part.index}")


def _ask(part: Part, checkpoint: Checkpoint, ranks: pl.Series, name: str) -> Addressed:
    asked = ranks.unique().to_numpy()
    table = pa.table({"rank": asked, "asker": np.full(len(asked), part.index, np.int32)})
    return _send(part, checkpoint, table, checkpoint.layout.parts_of(positions_of(asked)), name)


def _posts_and_bands(
    batch: Batch, options: DedupOptions, clean: CleanOptions
) -> tuple[pa.Table, pa.Table]:
    sides = [key_texts(series(batch[name]), clean) for name in batch.texts]
    sides = [without_masks(texts, clean.masks_in_use) for texts in sides]
    posts = Posts.of(sides[0] if len(sides) == 1 else sides[0] + " " + sides[1], options)
    came_split = PRECEDENCE in batch.rows.column_names
    precedence = batch.numbers(PRECEDENCE).astype(np.int64) if came_split else 0
    ranks = ranks_of(posts, batch.numbers(POSITION), precedence)
    table = posts.to_table().append_column("rank", [ranks]).sort_by("rank")
    return table, bands_of(posts, ranks, options)


def matches_within(batch: Batch, options: DedupOptions, clean: CleanOptions) -> pl.DataFrame:
    """All rounds on one batch: the position of each `later` row, and that of the `earlier` that it repeats."""
    posts, bands = _posts_and_bands(batch, options, clean)
    (later, earlier), matcher = shared_bands(bands), Matcher(posts, posts, options)
    matched = matcher.earliest_matches(later, earlier).select(earlier="later")
    matches = matcher.earliest_matches(later, earlier.join(matched, on="earlier", how="anti"))
    return matches.with_columns(positions_of(pl.col("later", "earlier"))).sort("later")


def send_bands(
    part: Part,
    pending: PendingSteps,
    checkpoint: Checkpoint,
    options: DedupOptions,
    clean: CleanOptions,
) -> Saved:
    batch = pending.load(part)
    posts, bands = _posts_and_bands(batch, options, clean)
    tables.save(_path(part, checkpoint, "posts"), posts)
    # Bands take several times the room of keys.
    buckets = exchange.buckets_of(bands["band"].to_numpy(), checkpoint.layout.buckets * 4)
    return replace(
        checkpoint.save(part, batch), blocks=_send(part, checkpoint, bands, buckets, "bands")
    )


def pair_up(bucket: tuple[int, list[Block]], checkpoint: Checkpoint) -> Addressed:
    """Sends each part its rows that share a band, and once each such band's earliest posts."""
    later, earliest = shared_bands(exchange.gather(bucket[1]))
    positions = positions_of(later["later"].to_numpy())
    later = later.with_columns(part=checkpoint.layout.parts_of(positions))
    last = later.group_by("part", "band").agg(pl.col("later").max())
    earlier = last.join(earliest, on="band").filter(pl.col("earlier") < pl.col("later"))
    both = pl.concat([later, earlier.drop("later")], how="diagonal")
    table, parts = both.drop("part").to_arrow(), both["part"].to_numpy()
    return exchange.scatter(table, parts, checkpoint, f"bands-of-{bucket[0]}")


def ask_for_posts(delivery: Delivery, checkpoint: Checkpoint) -> Addressed:
    part, blocks = delivery
    if not blocks:
        return []
    shared = exchange.gather(blocks)
    tables.save(_path(part, checkpoint, "shared"), shared)
    return _ask(part, checkpoint, series(shared["earlier"]).drop_nulls(), "ask-posts")


def send_posts(delivery: Delivery, checkpoint: Checkpoint) -> Addressed:
    part, blocks = delivery
    if not blocks:
        return []
    asked = exchange.gather(blocks).sort_by([("asker", "ascending"), ("rank", "ascending")])
    posts = tables.load(_path(part, checkpoint, "posts"))
    rows = np.searchsorted(posts["rank"].to_numpy(), asked["rank"].to_numpy())
    askers, sent = asked["asker"].to_numpy(), []
    sizes = lengths_in(whole(posts["words"]))[rows] * np.uint64().nbytes
    for first, end in row_slices(offsets_of(sizes), BYTES_AT_ONCE):
        some, name = posts.take(rows[first:end]), f"posts-{part.index}-{first}"
        is_large = sizes.sum() > BYTES_AT_ONCE
        sent += exchange.scatter(some, askers[first:end], checkpoint, name, is_large)
    return sent


def verify(delivery: Delivery, checkpoint: Checkpoint, options: DedupOptions) -> Addressed:
    """Finds each row's earliest match, and asks which of the posts that it was sent are originals."""
    part, blocks = delivery
    if not blocks:
        tables.save(_path(part, checkpoint, "matches"), NO_MATCHES.to_arrow())
        return []
    ranks = []
    for number, theirs in enumerate(
        exchange.gather_in_pieces(sorted(blocks, key=_place), BYTES_AT_ONCE)
    ):
        tables.save(checkpoint.path(f"theirs/{part.index}/{number}.arrow"), theirs.sort_by("rank"))
        ranks.append(pl.Series(theirs["rank"].to_numpy().copy()))
    matches = _earliest_matches(part, checkpoint, options, *_shared(part, checkpoint))
    tables.save(_path(part, checkpoint, "matches"), matches.to_arrow())
    return _ask(part, checkpoint, pl.concat(ranks), "ask-originals")


def _place(block: Block) -> tuple[bool, Block]:
    """Blocks come in any order, and a call that is made again has to write the same files."""
    return isinstance(block, bytes), block


def _earliest_matches(
    part: Part,
    checkpoint: Checkpoint,
    options: DedupOptions,
    later: pl.DataFrame,
    earlier: pl.DataFrame,
) -> pl.DataFrame:
    own = tables.load(_path(part, checkpoint, "posts"))
    own = own.filter(series(own["rank"]).is_in(later["later"].implode()).to_arrow())
    found = [
        Matcher(own, tables.load(file.path), options).earliest_matches(later, earlier)
        for file in storage.files_below(checkpoint.path(f"theirs/{part.index}"))
        if file.path.endswith(".arrow")
    ]
    return pl.concat(found).sort("earlier").unique("later", keep="first")


def _shared(part: Part, checkpoint: Checkpoint) -> tuple[pl.DataFrame, pl.DataFrame]:
    both = pl.DataFrame(tables.load(_path(part, checkpoint, "shared")))
    return both.drop("earlier").drop_nulls(), both.drop("later").drop_nulls()


def send_originals(delivery: Delivery, checkpoint: Checkpoint) -> Addressed:
    """An original has no earlier match. Only a match with one drops a row, so nothing chains."""
    part, blocks = delivery
    if not blocks:
        return []
    matched = pl.DataFrame(tables.load(_path(part, checkpoint, "matches"))).select(rank="later")
    originals = pl.DataFrame(exchange.gather(blocks)).join(matched, on="rank", how="anti")
    table = originals.select(earlier="rank").to_arrow()
    return _send(part, checkpoint, table, originals["asker"].to_numpy(), "originals")


def dropping_step(checkpoint: Checkpoint, options: DedupOptions) -> Step:
    return Step("drop near copies", _drop_matches, (checkpoint, options), quotes_text=True)


def _matches_with_originals(
    part: Part, checkpoint: Checkpoint, originals: pl.DataFrame, options: DedupOptions
) -> pl.DataFrame:
    matches = pl.DataFrame(tables.load(_path(part, checkpoint, "matches")))
    settled = matches.join(originals, on="earlier", how="semi")
    if len(settled) == len(matches):
        return settled
    # Their earliest match is no original, but a later one may be.
    others = matches.join(settled, on="later", how="anti")
    later, earlier = _shared(part, checkpoint)
    found = _earliest_matches(
        part,
        checkpoint,
        options,
        later.join(others, on="later", how="semi"),
        earlier.join(originals, on="earlier", how="semi"),
    )
    return pl.concat([settled, found])


def _drop_matches(
    batch: Batch, delivery: Delivery, checkpoint: Checkpoint, options: DedupOptions
) -> Batch:
    part, blocks = delivery
    if not blocks:
        return batch
    originals = pl.DataFrame(exchange.gather(blocks))
    matches = _matches_with_originals(part, checkpoint, originals, options)
    matches = matches.with_columns(positions_of(pl.col("later", "earlier"))).sort("later")
    rows = np.searchsorted(batch.numbers(POSITION), matches["later"].to_numpy())
    texts = batch[batch.texts[0]].take(rows[:EXAMPLES_KEPT]).to_pylist()
    batch.findings.add(DuplicateFigures(near=list(zip(matches["later"], texts, strict=False))))
    detail = ("similarity " + matches["similarity"].round(2).cast(pl.String)).to_arrow()
    kept = {KEPT_POSITION: matches["earlier"].to_numpy()}
    return batch.drop(rows, "near_duplicate", detail=detail, **kept)
