"""The list of candidates, which a person can review in a spreadsheet and feed back."""

import numpy as np
import polars as pl

from ..engine import exchange, storage
from ..engine.arrays import series
from ..engine.batch import POSITION
from ..engine.checkpoint import Checkpoint
from ..engine.exchange import Block
from ..engine.findings import Findings
from ..engine.part import Part
from ..engine.step import PendingSteps
from ..tokenize.encoder import encoder_for
from ..write.text_formats import as_csv
from .counting import Counting
from .extending import Extended
from .savings import NUMBER

CANDIDATES_FILE = "candidates.csv"
_WORDS_LISTED = 3000
_WORDS_FOR_EACH_ENTRY = 4
_CONTEXT = 50
"""Characters on each side of the word in its example."""


def list_candidates(extended: Extended, ranked: Block, checkpoint: Checkpoint) -> Block:
    """The unknown words that would save most, and the new entries that are only pieces of them."""
    encoder = encoder_for(extended.tokenizer)
    table = exchange.gather([ranked])
    table = table.filter(table["unknown"])
    saved = series(table["count"]) * (series(table["pieces"]).list.len() - 1)
    words = pl.DataFrame(table.drop_columns("pieces")).with_columns(tokens_saved=saved)
    words = words.with_row_index().filter(~pl.col("word").str.contains(NUMBER))
    words = words.sort("tokens_saved", "count", "word", descending=[True, True, False])
    wanted = max(_WORDS_LISTED, _WORDS_FOR_EACH_ENTRY * len(extended.added_units))
    words = words.filter(
        (pl.int_range(pl.len()) < wanted) | pl.col("text").is_in(extended.added_units)
    )
    tokens = series(encoder.pieces(encoder.unit_ids(words["text"].to_arrow())))
    words = words.with_columns(
        old_pieces=series(table["pieces"].take(words["index"].to_numpy())).list.join(" "),
        kind=pl.lit("word"),
        is_added=(tokens.list.len() == 1) & tokens.list.first().is_in(extended.added_units),
        example_of="word",
    )
    listed = pl.concat([words, _pieces(words, tokens, extended)], how="diagonal_relaxed")
    listed = listed.sort("tokens_saved", "count", "word", descending=[True, True, False])
    return exchange.spill(listed.to_arrow(), checkpoint.path("candidates"))


def _pieces(words: pl.DataFrame, tokens: pl.Series, extended: Extended) -> pl.DataFrame:
    """Their figures come from the listed words alone."""
    old = extended.old_pieces
    used = words.select("count", "first", "example_of", token=tokens).filter(tokens.list.len() > 1)
    used = used.explode("token").filter(pl.col("token").is_in(list(old)))
    pieces = used.group_by("token").agg(
        pl.col("count").sum(), pl.col("first", "example_of").first()
    )
    spelled = pl.Series([old[token] for token in pieces["token"]], dtype=pl.List(pl.String))
    return pieces.with_columns(
        word=encoder_for(extended.tokenizer).readable(pieces["token"]),
        old_pieces=spelled.list.join(" "),
        tokens_saved=pl.col("count") * (spelled.list.len() - 1),
        kind=pl.lit("piece"),
        is_added=True,
    ).drop("token")


def find_examples(
    part: Part,
    pending: PendingSteps,
    _: Checkpoint,
    listed: Block,
    split: str | None,
    counting: Counting,
) -> dict[int, str]:
    """For the candidates that first occur in this part, by their place in the list."""
    if part.split != split:
        return {}
    batch, candidates = pending.load(part), exchange.gather([listed])
    positions, firsts = batch.numbers(POSITION), candidates["first"].to_numpy()
    own = np.flatnonzero(np.isin(firsts, positions))
    order = np.argsort(positions, kind="stable")  # The rows may be shuffled.
    rows, which = np.unique(
        order[np.searchsorted(positions[order], firsts[own])], return_inverse=True
    )
    sides = (batch[name].take(rows).to_pylist() for name in counting.columns)
    texts = [" ⇒ ".join(row) for row in zip(*sides, strict=True)]
    folded, examples = [text.lower() for text in texts], {}
    for place, row, word in zip(
        own.tolist(), which, candidates["example_of"].take(own).to_pylist(), strict=True
    ):
        at = max(folded[row].find(word.lower()), 0)
        examples[place] = texts[row][max(at - _CONTEXT, 0) : at + len(word) + _CONTEXT]
    return examples


def write_candidates(found: list[dict[int, str]], listed: Block, path: str) -> Findings:
    examples = {place: text for some in found for place, text in some.items()}
    candidates = pl.DataFrame(exchange.gather([listed]))
    table = candidates.select(
        "word",
        added=pl.when("is_added").then(pl.lit("yes")),
        count="count",
        tokens_saved="tokens_saved",
        old_pieces="old_pieces",
        kind="kind",
        example=pl.Series(list(map(examples.get, range(len(candidates)))), dtype=pl.String),
    )
    storage.write(path, as_csv(table.to_arrow()))
    return Findings()
