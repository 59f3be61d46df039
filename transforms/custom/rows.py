"""Calls a user's function on a batch, and names the row on which it fails."""

import re
import traceback
import uuid
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..engine.arrays import TEXT, series, whole
from ..engine.batch import ANNOTATIONS, POSITION, Batch
from ..engine.errors import CorpusmillError
from ..engine.step import Step
from ..read.values import text_array
from .forms import Drop, form_of
from .source import NamedFunction

_REASON = re.compile(r"[\w-]{1,60}")

Outcome = tuple[pa.Array | None, pa.Array]
"""The new texts, if any, and for each row its reason or a null."""


@dataclass(frozen=True)
class GivenFunction:
    """One that a pipeline's own code passes. Nothing tells what it does, so each is unlike any other."""

    name: str
    function: Callable[..., Any] = field(compare=False)
    identity: str = field(default_factory=lambda: uuid.uuid4().hex)

    def load(self) -> Callable[..., Any]:
        return self.function


def user_step(source: NamedFunction | GivenFunction) -> Step:
    changes_text = not form_of(source.load()).rows
    return Step(source.name, _apply, (source,), changes_text=changes_text, quotes_text=True)


def _apply(batch: Batch, source: NamedFunction | GivenFunction) -> Batch:
    if form_of(source.load()).rows:
        return _on_column(batch, source, None) if len(batch) else batch
    for name in batch.texts:
        batch = _on_column(batch, source, name) if len(batch) else batch
    return batch


def _on_column(batch: Batch, source: NamedFunction | GivenFunction, name: str | None) -> Batch:
    """With no name, the function gets whole rows."""
    given = batch[name] if name else batch.rows.select(batch.visible)
    function, own_reason = source.load(), source.name.rpartition(":")[2]
    call = _call_on_arrow if form_of(function).arrow else _call_on_values
    try:
        texts, reasons = call(function, given, own_reason)
    except Exception as error:
        row, cause = _first_failure(lambda some: call(function, some, own_reason), given, error)
        raise _failure(batch, source.name, row, cause) from None
    if name and texts is not None and not texts.equals(given):
        if ANNOTATIONS in batch.rows.column_names:
            row = pc.index(pc.equal(texts, given), False).as_py()
            raise _failure(
                batch, source.name, row, ValueError("spans cannot follow a changed text")
            )
        is_empty = (~series(texts).str.contains(r"\S")).to_arrow()
        reasons = pc.coalesce(reasons, pc.if_else(is_empty, "empty", None).cast(TEXT))
        batch = batch.with_columns({name: texts})
    rows = np.flatnonzero(reasons.is_valid())
    return batch.drop(rows, reasons.take(rows), detail=source.name)


def _call_on_values(function: Callable[..., Any], given: Any, own_reason: str) -> Outcome:
    has_texts = isinstance(given, pa.Array)
    texts, reasons = [], []
    for value in given.to_pylist():
        result, reason = function(value), None
        if isinstance(result, str) and has_texts:
            value = result
        elif isinstance(result, Drop | str):
            reason = _checked(result if isinstance(result, str) else result.reason)
        elif isinstance(result, bool | np.bool_):
            reason = None if result else own_reason
        elif result is not None:
            raise TypeError(
                f"it returned a {type(result).__name__}, and no text, Drop, bool or None"
            )
        texts.append(value)
        reasons.append(reason)
    return text_array(texts) if has_texts else None, pa.array(reasons, TEXT)


def _call_on_arrow(function: Callable[..., Any], given: Any, own_reason: str) -> Outcome:
    result = function(given)
    result = whole(result if isinstance(result, pa.Array | pa.ChunkedArray) else pa.array(result))
    if len(result) != len(given):
        raise ValueError(f"it returned {len(result):,} values for {len(given):,} rows")
    if result.type == pa.bool_():
        return None, pc.if_else(result.fill_null(True), None, own_reason).cast(TEXT)
    if result.type not in (pa.string(), TEXT, pa.string_view(), pa.null()):
        raise TypeError(f"it returned {result.type}, and neither texts nor booleans")
    result = result.cast(TEXT)
    if isinstance(given, pa.Array):
        return pc.coalesce(result, given), pa.nulls(len(given), TEXT)
    for reason in result.drop_null().unique().to_pylist():
        _checked(reason)
    return None, result


def _checked(reason: Any) -> str:
    """Reasons are counted and shown, so one must not be a row's text."""
    if not isinstance(reason, str) or not _REASON.fullmatch(reason):
        raise ValueError("a reason must be one word of up to 60 letters, digits, _ and -")
    return reason


def _first_failure(
    call: Callable[[Any], Any], given: Any, error: Exception
) -> tuple[int | None, Exception]:
    """Halves the rows until one is left. The row is None if neither half fails by itself."""
    start, size = 0, len(given)
    while size > 1:
        for at, count in ((start, size // 2), (start + size // 2, size - size // 2)):
            try:
                call(given.slice(at, count))
            except Exception as narrower:
                start, size, error = at, count, narrower
                break
        else:
            return None, error
    return start, error


def _failure(batch: Batch, name: str, row: int | None, error: Exception) -> CorpusmillError:
    [place] = batch.describe(batch.numbers(POSITION)[[row or 0]])
    where = f"on {place}" if row is not None else f"on one of the {len(batch):,} rows from {place}"
    frames = [f for f in traceback.extract_tb(error.__traceback__) if f.filename != __file__]
    line = f" ({frames[0].filename}, line {frames[0].lineno})" if frames else ""
    return CorpusmillError(f"The step {name} failed {where}: {type(error).__name__}: {error}{line}")
