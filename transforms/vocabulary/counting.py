"""Exact word counts in two shuffles: of chunks, and of the units that the tokenizer makes of them.

Each distinct chunk and each distinct unit meets the tokenizer once in the whole corpus. A unit has a
`count` as it stands, and a `word_count` as a word, which leaves out masks, handles and links.
`candidate` and `word_candidate` count the rows that have it, and `first` is the first such row.
"""

import string
from collections import Counter
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from ..clean.masks import pattern_of
from ..engine import exchange
from ..engine.arrays import lengths_in, series
from ..engine.batch import POSITION, Batch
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

_BYTES_AT_ONCE = 64 << 20
_WORD = r"[\p{L}\p{M}\p{N}]+"
_NO_WORDS = (
    r"[\p{Latin}0-9_.+\-]*@\w[\p{Latin}0-9_.@\-]*|^ ?RT:?$"
    r"|(?:(?i-u:https?:|ftp:|www\.)|[A-Za-z0-9.\-]*\.[A-Za-z]{2,}(?::[0-9]+)?/)\S*"
)
_MARKS = string.punctuation + " „“”«»…"
NO_ROW = np.iinfo(np.int64).max


class Counting(NamedTuple):
    """What is counted, and how."""

    staged: StagedTokenizer
    columns: tuple[str, ...]
    masks: tuple[str, ...]


def candidates_wanted(staged: StagedTokenizer) -> int:
    return TOP_WORDS if staged.is_dictionary else TOP_CANDIDATES


class CountedChunks(NamedTuple):
    chunks: Addressed
    units: Addressed
    findings: Findings


class WordCounts(NamedTuple):
    """One bucket's best rows, and its exact totals."""

    words: Block
    candidates: Block
    findings: Findings


def gather_units(blocks: Iterable[Block]) -> pl.DataFrame:
    """The rows of the buckets' blocks, of which there are none for an empty training split."""
    if blocks := list(blocks):
        return pl.DataFrame(exchange.gather(blocks))
    counts = ("count", "candidate", "word_count", "word_candidate", "first", "weight")
    kinds: dict[str, Any] = {"text": pl.String, "word": pl.String, "ids": pl.List(pl.Int32)}
    flags = dict.fromkeys(("has_unk", "unknown"), pl.Boolean)
    return pl.DataFrame(schema=kinds | flags | dict.fromkeys(counts, pl.Int64))


def count_chunks(
    part: Part, pending: PendingSteps, checkpoint: Checkpoint, split: str | None, counting: Counting
) -> CountedChunks:
    findings = Findings()
    if part.split != split:
        return CountedChunks([], [], findings)
    batch, name = pending.load(part), f"{counting.columns[0]}-{part.index}"
    positions = batch.numbers(POSITION)
    counts = pl.concat(_counted(Chunks.of(batch, column), positions) for column in counting.columns)
    masks = {
        mask: int((counts["text"].str.count_matches(pattern_of([mask])) * counts["count"]).sum())
        for mask in counting.masks
    }
    findings.add(WordFigures(masks=Counter(masks)), counting.columns[0])
    # Text with no spaces would otherwise go through the shuffle whole.
    is_long = pl.col("text").str.len_bytes() > LONG_CHUNK_BYTES
    long = counts.filter(is_long)
    return CountedChunks(
        _scatter(counts.filter(~is_long), checkpoint, f"chunks-{name}"),
        [] if long.is_empty() else _send_units(long, counting, checkpoint, f"long-{name}"),
        findings,
    )


def _counted(chunks: Chunks, positions: np.ndarray) -> pl.DataFrame:
    texts, size = series(chunks.distinct), len(chunks.distinct)
    rows = np.repeat(np.arange(len(positions)), np.diff(chunks.offsets))
    counts, firsts = np.bincount(chunks.indices, minlength=size), np.full(size, NO_ROW)
    np.minimum.at(firsts, chunks.indices, positions[rows])
    repeats = np.bincount(chunks.indices[_repeats(texts, chunks.indices, rows)], minlength=size)
    return pl.DataFrame(
        {"text": texts, "count": counts, "candidate": counts - repeats, "first": firsts}
    )


def _repeats(distinct: pl.Series, indices: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """The places at which a row has a word again, whatever marks stand around it."""
    bare = distinct.str.strip_chars(_MARKS)
    words = bare.zip_with(bare != "", distinct).hash().to_numpy() << np.uint64(32)
    # Sorted by word and then by place, a repeat comes right after the same word in its row.
    ordered = words[indices] | np.arange(len(indices), dtype=np.uint64)
    ordered.sort()
    places = ordered.astype(np.uint32)
    words, own_rows = ordered >> np.uint64(32), rows[places]
    return places[1:][(words[1:] == words[:-1]) & (own_rows[1:] == own_rows[:-1])]


def _totals(counts: pl.DataFrame) -> pl.DataFrame:
    return counts.group_by("text").agg(pl.exclude("first").sum(), pl.col("first").min())


def _totals_in(blocks: list[Block]) -> pl.DataFrame:
    """A bucket's memory follows its distinct words, and not the number of parts that have them."""
    totals: list[pl.DataFrame] = []
    for counts in exchange.gather_in_pieces(blocks, _BYTES_AT_ONCE):
        totals = [_totals(pl.concat([*totals, pl.DataFrame(counts)]))]
    return totals[0]


def count_units(
    bucket: tuple[int, list[Block]], checkpoint: Checkpoint, counting: Counting
) -> Addressed:
    number, blocks = bucket
    chunks = _totals_in(blocks)
    return _send_units(chunks, counting, checkpoint, f"units-{counting.columns[0]}-{number}")


def _send_units(
    chunks: pl.DataFrame, counting: Counting, checkpoint: Checkpoint, name: str
) -> Addressed:
    return _scatter(_units_of(chunks, counting), checkpoint, name)


def _units_of(chunks: pl.DataFrame, counting: Counting) -> pl.DataFrame:
    encoder = encoder_for(counting.staged)
    units = _to_units(_with_word_counts(chunks, counting.masks), encoder)
    is_word = _is_word(units["text"], encoder)
    counted = units.with_columns(pl.col("word_count", "word_candidate") * is_word)
    if encoder.space_mark:
        # `▁Wort,` and a `Wort` with no space before it also count for the word `▁Wort`.
        others = units.filter(~is_word, pl.col("word_count") > 0)
        runs = encoder.readable(others["text"]).str.extract_all(_WORD)
        spaced = others.with_columns(text=runs).explode("text").drop_nulls()
        words = _to_units(spaced.with_columns(text=" " + pl.col("text")), encoder)
        words = words.filter(_is_word(words["text"], encoder)).drop("count", "candidate")
        counted = pl.concat([counted, words], how="diagonal").fill_null(0)
    return counted


def _with_word_counts(chunks: pl.DataFrame, masks: tuple[str, ...]) -> pl.DataFrame:
    """A chunk with a mask, a handle or a link comes twice: whole for its tokens, and bare for its words."""
    no_words = f"{pattern_of(masks)}|{_NO_WORDS}"
    chunks = chunks.with_columns(word_count="count", word_candidate="candidate")
    is_odd = chunks["text"].str.contains(no_words)
    odd = chunks.filter(is_odd).drop("candidate", "word_candidate")
    whole = odd.drop("word_count").with_columns(first=pl.lit(NO_ROW, pl.Int64))
    bare = odd.drop("count").with_columns(pl.col("text").str.replace_all(no_words, " "))
    kinds = [chunks.filter(~is_odd), whole, bare.filter(pl.col("text").str.contains(_WORD))]
    return pl.concat(kinds, how="diagonal").fill_null(0)


def _to_units(chunks: pl.DataFrame, encoder: Encoder) -> pl.DataFrame:
    units = encoder.units(chunks["text"].to_arrow())
    repeated = chunks.drop("text")[np.repeat(np.arange(len(chunks)), lengths_in(units))]
    return _totals(repeated.with_columns(text=series(units.flatten())))


def _is_word(units: pl.Series, encoder: Encoder) -> pl.Series:
    if not encoder.space_mark:
        return units.str.contains(r"[\p{L}\p{N}]")
    is_spaced = units.str.starts_with(encoder.space_mark)
    return is_spaced & encoder.readable(units).str.contains(rf"^[\p{{L}}\p{{N}}](?:{_WORD})?$")


def _scatter(counts: pl.DataFrame, checkpoint: Checkpoint, name: str) -> Addressed:
    """Polars' hash may change between its versions; no result depends on a word's bucket."""
    buckets = exchange.buckets_of(counts["text"].hash().to_numpy(), checkpoint.layout.buckets)
    return exchange.scatter(counts.to_arrow(), buckets, checkpoint, name)


def _with_ids(units: pl.DataFrame, staged: StagedTokenizer) -> pl.DataFrame:
    encoder = encoder_for(staged)
    ids = encoder.unit_ids(units["text"].to_arrow())
    units = units.with_columns(
        ids=series(ids), length=lengths_in(ids), word=encoder.readable(units["text"])
    ).with_columns(has_unk=pl.col("ids").list.contains(-1 if staged.unk is None else staged.unk))
    return units.with_columns(unknown=(pl.col("length") > 1) | pl.col("has_unk"))


def unknown_words_in(batch: Batch, counting: Counting) -> pl.DataFrame:
    """Both shuffles on one batch: each unknown `word`, its `word_count` and the `length` of its ids."""
    positions = batch.numbers(POSITION)
    chunks = pl.concat(_counted(Chunks.of(batch, column), positions) for column in counting.columns)
    units = _with_ids(_totals(_units_of(chunks, counting)), counting.staged)
    return units.filter("unknown", pl.col("word_count") > 0)


def total_units(
    bucket: tuple[int, list[Block]], checkpoint: Checkpoint, staged: StagedTokenizer, name: str
) -> WordCounts:
    number, blocks = bucket
    units = _with_ids(_totals_in(blocks), staged)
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
    words = words.select("text", "word", "ids", "unknown", "word_count", "first")
    return WordCounts(
        top(words, "word_count", TOP_WORDS, "words"),
        top(candidates, "weight", candidates_wanted(staged), "candidates"),
        findings,
    )
