"""Values of any type as text: to be stored, or to be compared with those of another type."""

import contextlib
import json
import math
import re
from collections.abc import Sequence
from decimal import Decimal, InvalidOperation
from typing import Any

import numpy as np
import polars as pl
import pyarrow as pa
from pyarrow import types

from ..engine.arrays import TEXT
from .plain import with_leaves

_SURROGATE = re.compile("[\ud800-\udfff]")
_WHOLE_NUMBER = re.compile(r"(-?[0-9]+)\.0+")
_CLOCK = re.compile(r"([0-9]+:[0-9]{2}:[0-9]{2})(?:\.([0-9]{6}))?")


def as_text(value: Any) -> str | None:
    if value is None or isinstance(value, str):
        return value
    if isinstance(value, dict | list | bool):
        return json.dumps(value, ensure_ascii=False, default=as_text)
    return value.decode(errors="backslashreplace") if isinstance(value, bytes) else str(value)


def without_surrogates(text: str) -> str:
    """Half of an emoji, left by a cut. Arrow, the tokenizer and Beam all fail on one."""
    return text if text.isascii() else _SURROGATE.sub("\ufffd", text)


def text_array(values: Sequence[str | None]) -> pa.Array:
    try:
        return pa.array(values, TEXT)
    except UnicodeEncodeError:
        return pa.array([text and without_surrogates(text) for text in values], TEXT)


def python_values(column: pa.Array) -> list[Any]:
    """`to_pylist`, but times come as text: Python's own have no nanoseconds and end in 9999."""
    return list(with_leaves(column, _legible).to_pylist())


def _legible(column: pa.Array) -> pa.Array:
    kind = column.type
    if types.is_temporal(kind):
        return pa.array([_time_as_text(time) for time in column], pa.string())
    if kind in (pa.float16(), pa.float32()):  # Widened as it is, 0.1 would be 0.10000000149.
        return column.cast(pa.float32()).cast(pa.string()).cast(pa.float64())
    return column


def _time_as_text(time: pa.Scalar) -> str | None:
    if not time.is_valid:
        return None
    kind, nanoseconds = time.type, 0
    if getattr(kind, "unit", None) == "ns":
        microseconds, nanoseconds = divmod(time.value, 1000)
        if types.is_timestamp(kind):
            time = pa.scalar(microseconds, pa.timestamp("us", kind.tz))
        else:
            time = pa.scalar(
                microseconds, (pa.time64 if types.is_time(kind) else pa.duration)("us")
            )
    try:
        text = str(time.as_py())
    except (OverflowError, ValueError):
        return f"{time.value} ({kind})"
    if not nanoseconds:
        return text
    return _CLOCK.sub(lambda clock: f"{clock[1]}.{clock[2] or '000000'}{nanoseconds:03}", text, 1)


def comparable(value: Any) -> str:
    """The same for 7, 7.0, "7" and "7.0", since pandas saves integers with gaps as floats."""
    if isinstance(value, float | Decimal):
        if not math.isfinite(value):
            return "" if math.isnan(value) else str(float(value))
        if value == int(value):
            return str(int(value))
        return str(float(value)) if Decimal(str(float(value))) == value else str(value)
    text = as_text(value) or ""
    whole = text.endswith("0") and _WHOLE_NUMBER.fullmatch(text)
    return whole[1] if whole else text


def distinct_texts(column: pa.Array) -> tuple[list[str], np.ndarray]:
    """A column's values as comparable text, and which of them each row has. A null is empty."""
    try:
        distinct = column.dictionary_encode()
    except pa.ArrowNotImplementedError:
        distinct = text_array(list(map(comparable, python_values(column)))).dictionary_encode()
    texts = list(map(comparable, python_values(distinct.dictionary)))
    return [*texts, ""], distinct.indices.fill_null(len(texts)).to_numpy()


def is_among(column: pa.Array, values: tuple[str, ...]) -> pl.Series:
    """By their text and in any case, so that `1` and `true` match in a CSV as in Parquet."""
    wanted = {comparable(value.strip()).casefold() for value in values}
    if pa.types.is_floating(column.type) or pa.types.is_decimal(column.type):
        for value in values:
            with contextlib.suppress(InvalidOperation):
                wanted.add(comparable(Decimal(value)))
    texts, which = distinct_texts(column)
    found = [comparable(text.strip()).casefold() in wanted for text in texts]
    return pl.Series(np.array(found)[which])
