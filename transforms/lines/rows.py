"""Which lines of a document count, and the step that removes those that recur."""

from dataclasses import dataclass, field

import numpy as np
import polars as pl

from ..dedup.keys import hash_texts
from ..engine.arrays import replace_rows, series
from ..engine.batch import Batch
from ..engine.exchange import Block
from ..engine.findings import EXAMPLES_KEPT
from ..engine.step import Step
from ..groups.counting import numbered

_FENCES = ("```", "~~~")


@dataclass
class LineFigures:
    rows: int = 0
    """Those that lost a line."""
    lines: int = 0
    commonest: list[tuple[int, str]] = field(default_factory=list)
    """The number of documents, negated so that the most sort first, and the line."""


def _lines(batch: Batch) -> pl.DataFrame:
    """Each has a `value` if it can be removed: not so in fenced code, nor where it has no letter."""
    bare = pl.col("bare")
    lines = pl.DataFrame({"line": series(batch["text"]).str.split("\n")})
    lines = lines.with_row_index("row").explode("line")
    lines = lines.with_columns(bare=pl.col("line").str.strip_chars())
    lines = lines.with_columns(fence=bare.str.head(3).is_in(_FENCES))
    in_code = pl.col("fence") | (pl.col("fence").cum_sum().over("row") % 2 == 1)
    counts = lines.select(bare.str.contains(r"\p{L}") & ~in_code).to_series().to_numpy()
    values = np.zeros(len(lines), np.uint64)
    values[counts] = hash_texts(lines["bare"].filter(counts).to_list())
    return lines.with_columns(value=pl.Series(values).replace(0, None))


def distinct_lines(batch: Batch) -> pl.DataFrame:
    """A document counts once for a line, however often it has it."""
    return _lines(batch).select("row", "value").drop_nulls().unique()


def removing_step() -> Step:
    return Step(
        "remove recurring lines", _remove, needs=("text",), changes_text=True, quotes_text=True
    )


def _remove(batch: Batch, answers: list[Block]) -> Batch:
    if not answers:
        return batch
    lines = _lines(batch)
    recurring = numbered(lines.select("value", "bare").drop_nulls().unique("value"), answers)
    goes = pl.col("goes")
    lines = lines.with_columns(
        goes=pl.col("value").is_in(recurring["value"].implode()).fill_null(False)
    )
    lines = lines.filter(goes.any().over("row"))
    commonest = recurring.select(-pl.col("total"), "bare").sort("total", "bare").head(EXAMPLES_KEPT)
    batch.findings.add(
        LineFigures(lines["row"].n_unique(), int(lines["goes"].sum()), commonest.rows())
    )

    # The blank lines after a line go with it, and so do those that would be left at the end.
    follows = pl.when(pl.col("bare") != "").then(goes).forward_fill().over("row").fill_null(False)
    left = lines.with_columns(goes=follows).group_by("row", maintain_order=True)
    texts = left.agg(pl.col("line").filter(~goes).str.join("\n").str.strip_chars_end())
    rows, is_empty = texts["row"].to_numpy(), (texts["line"] == "").to_numpy()
    shortened = replace_rows(
        batch["text"], rows[~is_empty], texts["line"].filter(~is_empty).to_arrow()
    )
    return batch.with_columns({"text": shortened}).drop(rows[is_empty], "only_recurring_lines")
