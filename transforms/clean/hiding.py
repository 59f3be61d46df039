"""Keeps masked or removed personal data out of the output's other files.

Those files quote raw input, in which a name can be spelled in ways that only cleaning sees through,
such as `ana&#64;example.org`. So whole words are blanked there, or the quote is withheld.
"""

from dataclasses import replace

import polars as pl
import pyarrow as pa

from ..engine.batch import Batch
from .options import NUMBERS, PERSONAL, CleanOptions

RULES = PERSONAL
DISGUISES = ("escapes", "html", *NUMBERS)
"""What these rules find can spread over several words, or come again in a link."""
BLANKED = "@…"
WITHHELD = "(withheld)"

_AT = r"(?i:[@＠]|%40|ï¼|&(?:amp;)*(?:#0*64|#x0*40|#0*65312|#x0*ff20|commat);)"
_LONG_NUMBER = r"\d(?:[\W_]{0,3}\d){3,}"
_IN_A_WORD = r'[^ \t\r\n",]'


def hides_names(options: CleanOptions) -> bool:
    return any(getattr(options, kind) != "keep" for kind in PERSONAL) or bool(
        options.pseudonym_columns
    )


def blank_names(raw: pl.Series, options: CleanOptions) -> pl.Series:
    if not hides_names(options):
        return raw
    if any(getattr(options, kind) != "keep" for kind in NUMBERS):  # Such as in a link that went.
        raw = raw.str.replace_all(_LONG_NUMBER, "…")
    before = "+" if options.mentions == "keep" else "*"
    return raw.str.replace_all(f"{_IN_A_WORD}{before}{_AT}{_IN_A_WORD}*", BLANKED)


def quote(
    raw: pl.Series, had_names: pl.Series, was_disguised: pl.Series, options: CleanOptions
) -> pl.Series:
    """A user's pattern can make an address of `ana (at) example.org`, which no blanking finds."""
    blanked = blank_names(raw, options)
    is_unsafe = had_names & (bool(options.patterns) | was_disguised | (blanked == raw))
    return blanked.scatter(is_unsafe.arg_true(), WITHHELD)


def withhold_dropped(batch: Batch, options: CleanOptions) -> Batch:
    """For rows dropped before cleaning. A whole record can repeat a name in any of its fields."""
    if not hides_names(options):
        return batch
    tables = []
    for table in batch.dropped:
        columns = {
            **dict.fromkeys(
                ("text", "target")[: len(batch.texts)], pa.repeat(WITHHELD, len(table))
            ),
            "detail": blank_names(pl.Series(table["detail"]), options).to_arrow(),
        }
        for name, values in columns.items():
            field = table.schema.field(name)
            table = table.set_column(table.column_names.index(name), field, values.cast(field.type))
        tables.append(table)
    return replace(batch, dropped=tuple(tables))
