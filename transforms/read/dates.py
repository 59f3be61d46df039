"""Reads a column of dates, in the forms that leave no doubt."""

import polars as pl
import pyarrow as pa

from ..engine.arrays import series

_MOMENT = pl.Datetime("us", "UTC")
_FORMATS = (
    "%Y-%m-%dT%H:%M:%S%.f%#z", "%Y-%m-%dT%H:%M:%S%.f", "%Y-%m-%dT%H:%M%#z", "%Y-%m-%dT%H:%M",
    "%Y-%m-%d", "%Y/%m/%d", "%a %b %d %H:%M:%S %z %Y",
)  # fmt: skip
_UNIX_DIGITS = {"{9,10}": 10**6, "{12,13}": 10**3}
"""Seconds and milliseconds since 1973, each with its length in microseconds."""


def moments_of(column: pa.Array, format: str | None) -> tuple[pl.Series, pl.Series]:
    """Times in UTC, null for a gap, and which values are no gap and no date. No zone means UTC."""
    values = series(column)
    if values.dtype == pl.Date or isinstance(values.dtype, pl.Datetime):
        return values.cast(_MOMENT), pl.repeat(False, len(values), eager=True)
    if values.dtype.is_nested():
        return pl.repeat(None, len(values), dtype=_MOMENT, eager=True), values.is_not_null()
    values = values.fill_nan(None) if values.dtype.is_float() else values
    texts = values.cast(pl.String).str.strip_chars()
    moments = _parsed(texts, format) if format else _in_a_usual_form(texts)
    return moments, moments.is_null() & (texts.fill_null("") != "")


def _parsed(texts: pl.Series, format: str) -> pl.Series:
    return texts.str.to_datetime(format, time_unit="us", time_zone="UTC", strict=False)


def _in_a_usual_form(texts: pl.Series) -> pl.Series:
    iso = texts.str.replace(r"^([0-9]{4}-[0-9]{2}-[0-9]{2}) ", "${1}T").str.strip_suffix(" UTC")
    # Else `01/02/03` would pass for the year 1.
    iso = iso.set(~iso.str.contains("^[0-9]{4}|[A-Za-z]").fill_null(False), None)
    moments = _parsed(texts.str.extract(r"^([12][0-9]{7})(?:\.0)?$"), "%Y%m%d")
    for digits, microseconds in _UNIX_DIGITS.items():
        numbers = texts.str.extract(rf"^([0-9]{digits}(?:\.[0-9]+)?)$").cast(pl.Float64)
        moments = moments.fill_null((numbers * microseconds).cast(pl.Int64).cast(_MOMENT))
    for format in _FORMATS:
        if moments.has_nulls():
            moments = moments.fill_null(_parsed(iso, format))
    return moments
