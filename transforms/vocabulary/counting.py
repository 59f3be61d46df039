"""Exact word counts in two shuffles: of chunks, and of the units that the tokenizer makes of them.

Each distinct chunk and each distinct unit meets the tokenizer once in the whole corpus. A unit has a
`count` as it stands and a `word_count` as a word; `candidate` and `word_candidate` leave out its
occurrences in handles, links and the like.
"""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from ..clean import addresses
from ..engine import exchange
from ..engine.arrays import lengths_in, series
from ..engine.checkpoint import Checkpoint
from ..engine.exchange import Addressed, Block
from ..engine.findings import Findings
from ..engine.part import Part
from ..engine.step import PendingSteps
from ..tokenize.chunks import LONG_CHUNK_BYTES, Chunks
from ..tokenize.encoder import Encoder, encoder_for
from ..tokenize.staged import StagedTokenizer
from .figures import WordFigures

TOP_WORDS = 1_000_000
TOP_CANDIDATES = 200_000

_WORD = r"[\p{L}\p{M}\p{N}]+"
_NEVER_A_CANDIDATE = "|".join(
    [r"@\w|^ ?RT:?$|(?i-u:https?:|ftp:|www\.)|\.[A-Za-z]{2,}(?::[0-9]+)?/"]
    + [pl.escape_regex(mask) for mask in addresses.MASKS.values()]
)


def candidates_wanted(staged: StagedTokenizer) -> int:
    return TOP_WORDS if staged.is_dictionary else TOP_CANDIDATES


class CountedChunks(NamedTuple):
    chunks: Addressed
    units: Addressed


class WordCounts(NamedTuple):
    """One bucket's best rows, and its exact totals."""

    words: Block
    candidates: Block
    findings: Findings


def gather_units(blocks: Iterable[Block]) -> pl.DataFrame:
    """The rows of the buckets' blocks, of which there are none for an empty training split."""
    if blocks := list(blocks):
        return pl.DataFrame(exchange.gather(blocks))
    counts = ("count", "candidate", "word_count", "word_candidate", "weight")
    kinds: dict[str, Any] = {"text": pl.String, "word": pl.String, "ids": pl.List(pl.Int32)}
    flags = dict.fromkeys(("has_unk", "unknown"), pl.Boolean)
    return pl.DataFrame(schema=kinds | flags | dict.fromkeys(counts, pl.Int64))


def count_chunks(
    part: Part,
    pending: PendingSteps,
    checkpoint: Checkpoint,
    split: str | None,
    columns: tuple[str, ...],
    staged: StagedTokenizer,
) -> CountedChunks:
    if part.split != split:
        return CountedChunks([], [])
    batch, name = pending.load(part), f"{columns[0]}-{part.index}"
    found = [Chunks.of(batch, column) for column in columns]
    counts = pl.concat(
        pl.DataFrame(
            {"text": series(c.distinct), "count": np.bincount(c.indices, minlength=len(c.distinct))}
        )
        for c in found
    )
    # Text with no spaces would otherwise go through the shuffle whole.
    is_long = pl.col("text").str.len_bytes() > LONG_CHUNK_BYTES
    long = counts.filter(is_long)
    return CountedChunks(
        _scatter(counts.filter(~is_long), checkpoint, f"chunks-{name}"),
        [] if long.is_empty() else _send_units(long, staged, checkpoint, f"long-{name}"),
    )


def count_units(
    bucket: tuple[int, list[Block]], checkpoint: Checkpoint, staged: StagedTokenizer, name: str
) -> Addressed:
    number, blocks = bucket
    chunks = pl.DataFrame(exchange.gather(blocks)).group_by("text").sum()
    return _send_units(chunks, staged, checkpoint, f"units-{name}-{number}")


def _send_units(
    chunks: pl.DataFrame, staged: StagedTokenizer, checkpoint: Checkpoint, name: str
) -> Addressed:
    encoder = encoder_for(staged)
    is_candidate = ~pl.col("text").str.contains(_NEVER_A_CANDIDATE)
    units = _to_units(chunks.with_columns(candidate=pl.col("count") * is_candidate), encoder)
    is_word = _is_word(units["text"], encoder)
    counted = units.with_columns(
        word_count=pl.col("count") * is_word, word_candidate=pl.col("candidate") * is_word
    )
    if encoder.space_mark:
        # `▁Wort,` and a `Wort` with no space before it also count for the word `▁Wort`.
        others = units.filter(~is_word)
        runs = encoder.readable(others["text"]).str.extract_all(_WORD)
        spaced = others.with_columns(text=runs).explode("text").drop_nulls()
        words = _to_units(spaced.with_columns(text=" " + pl.col("text")), encoder)
        words = words.filter(_is_word(words["text"], encoder))
        renamed = words.rename({"count": "word_count", "candidate": "word_candidate"})
        counted = pl.concat([counted, renamed], how="diagonal").fill_null(0)
    return _scatter(counted, checkpoint, name)


def _to_units(chunks: pl.DataFrame, encoder: Encoder) -> pl.DataFrame:
    units = encoder.units(chunks["text"].to_arrow())
    repeated = chunks.drop("text")[np.repeat(np.arange(len(chunks)), lengths_in(units))]
    return repeated.with_columns(text=series(units.flatten())).group_by("text").sum()


def _is_word(units: pl.Series, encoder: Encoder) -> pl.Series:
    if not encoder.space_mark:
        return units.str.contains(r"[\p{L}\p{N}]")
    is_spaced = units.str.starts_with(encoder.space_mark)
    return is_spaced & encoder.readable(units).str.contains(rf"^[\p{{L}}\p{{N}}](?:{_WORD})?$")


def _scatter(counts: pl.DataFrame, checkpoint: Checkpoint, name: str) -> Addressed:
    """Polars' hash may change between its versions; no result depends on a word's bucket."""
    buckets = exchange.buckets_of(counts["text"].hash().to_numpy(), checkpoint.layout.buckets)
    return exchange.scatter(counts.to_arrow(), buckets, checkpoint, name)


def total_units(
    bucket: tuple[int, list[Block]], checkpoint: Checkpoint, staged: StagedTokenizer, name: str
) -> WordCounts:
    number, blocks = bucket
    encoder = encoder_for(staged)
    units = pl.DataFrame(exchange.gather(blocks)).group_by("text").sum()
    ids = encoder.unit_ids(units["text"].to_arrow())
    units = units.with_columns(
        ids=series(ids), length=lengths_in(ids), word=encoder.readable(units["text"])
    ).with_columns(has_unk=pl.col("ids").list.contains(-1 if staged.unk is None else staged.unk))
    units = units.with_columns(unknown=(pl.col("length") > 1) | pl.col("has_unk"))
    words = units.filter(pl.col("word_count") > 0)

    findings, unknown = Findings(), words.filter("unknown")
    totals = WordFigures(
        running=int(words["word_count"].sum()),
        distinct=len(words),
        running_unknown=int(unknown["word_count"].sum()),
        distinct_unknown=len(unknown),
        tokens_before=int((units["count"] * units["length"]).sum()),
    )
    findings.add(totals, name)

    def top(rows: pl.DataFrame, by: str, wanted: int, kind: str) -> Block:
        # Buckets are of nearly equal size, so a little over an even share covers the overall top.
        share = int(wanted * 1.2) // checkpoint.layout.buckets + 200
        if len(rows) > share:
            rows = rows.top_k(share, by=[by, "text"], reverse=[False, True])
        return exchange.spill(rows.to_arrow(), checkpoint.path(f"tallies/{kind}-{name}-{number}"))

    weight = pl.max_horizontal(pl.col("count") * pl.col("has_unk"), "candidate", "word_candidate")
    if staged.is_dictionary:
        weight = pl.col("count")
    candidates = units.with_columns(weight=weight).filter("unknown", weight > 0)
    words = words.select("text", "word", "ids", "unknown", "word_count")
    return WordCounts(
        top(words, "word_count", TOP_WORDS, "words"),
        top(candidates, "weight", candidates_wanted(staged), "candidates"),
        findings,
    )
