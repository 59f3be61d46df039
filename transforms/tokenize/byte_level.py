"""GPT-2's splitter and its spelling of bytes, for the characters whose class no Unicode version changes."""

import string

import numpy as np
import polars as pl
import pyarrow as pa
from tokenizers import decoders

from ..engine.arrays import bytes_of, lists_of, offsets_in, offsets_of, texts_between, whole

# None of these changes under NFC, whatever stands beside it.
_LETTERS = (
    r"A-Za-zÀ-ÖØ-öø-ſΑ-ΡΣ-Ωα-ωЀ-џ\u0621-\u064a\u0671-\u06d3\u0e01-\u0e30\u0e32\u0e33\u0e40-\u0e46"
    r"\u3005\u3041-\u3096\u30a1-\u30fa\u30fc\u4e00-\u9fa5\uac00-\ud7a3"
)
# An apostrophe can start `'s`, which is a unit of its own.
_OTHERS = pl.escape_regex(
    string.punctuation.replace("'", "") + "„“”‘’«»–—…،؟、。，！？：；（）「」『』《》【】・～"
)
_THAI_MARKS = r"\u0e31\u0e34-\u0e3a\u0e47-\u0e4e"
"""NFC can reorder these."""

_DECODER = decoders.ByteLevel()
_STAYS = [*range(0x21, 0x7F), *range(0xA1, 0xAD), *range(0xAE, 0x100)]
_CODES = np.arange(256, dtype="<u2")
_CODES[np.setdiff1d(np.arange(256), _STAYS)] = 256 + np.arange(256 - len(_STAYS))
"""For each byte, the character that stands for it."""


def plain_units(chunks: pl.Series, normalizes: bool) -> tuple[np.ndarray, pa.ListArray]:
    """The rows of the chunks that have only such characters, and their units."""
    others = _OTHERS + ("" if normalizes else _THAI_MARKS)
    rows = np.flatnonzero(chunks.str.contains(f"^ ?[{_LETTERS}0-9{others}]+$").to_numpy())
    runs = chunks.gather(rows).str.extract_all(f" ?(?:[{_LETTERS}]+|[0-9]+|[{others}]+)")
    units = whole(runs.to_arrow())
    data, starts = bytes_of(units.flatten())
    codes = _CODES[data]
    spelled = np.frombuffer(codes.tobytes().decode("utf-16-le").encode(), np.uint8)
    cuts = starts + offsets_of(codes > 0x7F)[starts]
    return rows, lists_of(texts_between(spelled, cuts), offsets_in(units))


def read_bytes(unit: str) -> str:
    return str(_DECODER.decode([unit]))
