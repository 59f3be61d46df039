"""Stable pseudonyms, by a keyed hash. Each process takes the key from its own environment."""

import hmac
import os
import re
from dataclasses import replace

import pyarrow as pa

from ..engine.arrays import whole
from ..engine.batch import KEPT, Batch
from ..engine.errors import InputError
from ..read.values import distinct_texts
from .options import CleanOptions

KEY_VARIABLE = "CORPUSMILL_PSEUDONYM_KEY"
MIN_KEY_CHARACTERS = 16
_DIGITS = 16
_PSEUDONYM = re.compile(f"user_[0-9a-f]{{{_DIGITS}}}")


def _key() -> bytes:
    key = os.environ.get(KEY_VARIABLE, "")
    if len(key) < MIN_KEY_CHARACTERS:
        raise InputError(
            f"Pseudonyms need a secret key of at least {MIN_KEY_CHARACTERS} characters in the "
            f"environment variable {KEY_VARIABLE}, on every machine that runs the job. Make one with "
            "`openssl rand -hex 32`, and keep it."
        )
    return os.fsencode(key)


def pseudonym(name: str) -> str:
    """The same for the author `Anna` and the mention `@anna`."""
    name = name.strip().lstrip("@＠").casefold()
    if not name or _PSEUDONYM.fullmatch(name):
        return name
    return "user_" + hmac.digest(_key(), name.encode(), "sha256").hex()[:_DIGITS]


def key_check(options: CleanOptions) -> str | None:
    """Tells two keys apart, and gives away no more of a key than any pseudonym does."""
    if options.mentions != "pseudonym" and not options.pseudonym_columns:
        return None
    return hmac.digest(_key(), b"@ is in no name", "sha256").hex()[:_DIGITS]


def with_pseudonyms(batch: Batch, options: CleanOptions, check: str | None) -> Batch:
    """`check` is the launcher's. Another key would give one person two pseudonyms."""
    if key_check(options) != check:
        raise InputError(
            f"A worker has another key in {KEY_VARIABLE} than the job was started with."
        )
    if batch.keeps_all:  # Serving has texts alone.
        return batch
    for name in options.pseudonym_columns:
        dropped = (_replaced(table, KEPT + name) for table in batch.dropped)
        batch = replace(batch, dropped=tuple(dropped))
        if name not in batch.visible:
            raise InputError(f'clean.pseudonym_columns has "{name}", which is no kept column.')
        batch = replace(batch, rows=_replaced(batch.rows, name))
    return batch


def _replaced(table: pa.Table, column: str) -> pa.Table:
    if column not in table.column_names:
        return table
    names, which = distinct_texts(whole(table[column]))
    values = pa.array([pseudonym(name) or None for name in names], pa.string()).take(which)
    return table.set_column(table.column_names.index(column), column, values)
