"""The output's table of words. It is ranked while another worker extends the tokenizer."""

from collections import Counter

import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq

from ..engine import exchange, storage
from ..engine.arrays import TEXT, lengths_in, whole
from ..engine.checkpoint import Checkpoint
from ..engine.exchange import Block
from ..engine.findings import Findings
from ..tokenize.encoder import encoder_for
from ..tokenize.staged import StagedTokenizer
from ..write.text_formats import as_csv
from .counting import TOP_WORDS, WordCounts, gather_units
from .extending import Extended
from .figures import WordFigures

TOP_SHOWN = 20
_SPREADSHEET_ROWS = 10_000


def rank_words(
    counts: list[WordCounts], base: StagedTokenizer, checkpoint: Checkpoint, name: str
) -> Block:
    """`pieces` are those of the tokenizer as it was, for the word after a space."""
    words = gather_units(bucket.words for bucket in counts)
    words = words.sort("word_count", "word", descending=[True, False]).head(TOP_WORDS)
    pieces = encoder_for(base).pieces(whole(words["ids"].to_arrow()))
    table = words.select("text", "word", "unknown", "first", count="word_count").to_arrow()
    path = checkpoint.path(f"ranked-{name}")
    return exchange.spill(table.append_column("pieces", pieces), path)


def write_vocabulary(extended: Extended, ranked: Block, name: str, path: str) -> Findings:
    table = exchange.gather([ranked])
    words = pl.DataFrame(table.drop_columns("pieces"))
    added = words["text"].is_in(extended.added_units)
    if extended.tokenizer.is_dictionary:
        words = words.with_columns(unknown=~added)
    table = table.select(["word", "count", "pieces"]).append_column("added", added.to_arrow())
    shown = words.select("word", "count", "unknown")
    if not extended.tokenizer.gives_ids:
        table, shown = table.select(["word", "count"]), shown.drop("unknown")
    with storage.create(path) as file:
        pq.write_table(table, file, use_dictionary=False, write_statistics=False)
    storage.write(
        path.removesuffix("parquet") + "csv", as_csv(shown.head(_SPREADSHEET_ROWS).to_arrow())
    )
    findings = Findings.merge([extended.findings])
    if not extended.tokenizer.is_dictionary and extended.added_units:
        _count_learned(words.filter(added & words["unknown"]), extended.tokenizer, name, findings)
    masks = findings.get(WordFigures, name).masks
    ids = encoder_for(extended.tokenizer).whole_ids(pa.array([" " + mask for mask in masks], TEXT))
    findings.add(
        WordFigures(mask_ids=Counter(dict(zip(masks, lengths_in(ids), strict=True)))), name
    )
    findings.add(WordFigures(top=_top(words), top_unknown=_top(words.filter("unknown"))), name)
    return findings


def _top(words: pl.DataFrame) -> Counter[str]:
    return Counter(dict(words.head(TOP_SHOWN)["word", "count"].rows()))


def _count_learned(
    words: pl.DataFrame, tokenizer: StagedTokenizer, name: str, findings: Findings
) -> None:
    """A word's entry is no proof that the model reaches it, so the model is asked."""
    ids = encoder_for(tokenizer).unit_ids(words["text"].to_arrow())
    learned = words.filter(lengths_in(ids) == 1)
    running = int(learned["count"].sum())
    findings.add(WordFigures(running_learned=running, distinct_learned=len(learned)), name)
