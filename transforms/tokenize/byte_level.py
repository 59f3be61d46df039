"""GPT-2's splitter and its spelling of bytes, for the characters whose class no Unicode version changes."""

import contextlib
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
_OTHERS = pl.escape_regex(string.punctuation + "„“”‘’«»–—…،؟、。，！？：；（）「」『』《》【】・～")
_THAI_MARKS = r"\u0e31\u0e34-\u0e3a\u0e47-\u0e4e"
"""NFC can reorder these."""

_DECODER = decoders.ByteLevel()
_STAYS = [*range(0x21, 0x7F), *range(0xA1, 0xAD), *range(0xAE, 0x100)]
_CODES = np.arange(256, dtype="<u2")
_CODES[np.setdiff1d(np.arange(256), _STAYS)] = 256 + np.arange(256 - len(_STAYS))
"""For each byte, the character that stands for it."""
_BYTES = np.full(_CODES.max() + 2, 0xFF, np.uint8)
_BYTES[_CODES] = np.arange(256)
"""The reverse. Any other character gives a byte that is in no valid text."""
_FEW_UNITS = 100


def plain_units(chunks: pl.Series, normalizes: bool) -> tuple[np.ndarray, pa.ListArray]:
    """The rows of the chunks that have only such characters, and their units."""
    others = _OTHERS + ("" if normalizes else _THAI_MARKS)
    plain = f"[{_LETTERS}0-9{others}]+"
    # Up to two line breaks before a word are a unit each.
    rows = np.flatnonzero(chunks.str.contains(rf"^ ?{plain}(?:\n\n?{plain})*$").to_numpy())
    unit = rf"'(?:[stmd]|re|ve|ll)| ?(?:[{_LETTERS}]+|[0-9]+|[{others}]+)|\n"
    runs = chunks.gather(rows).str.extract_all(unit)
    units = whole(runs.to_arrow())
    data, starts = bytes_of(units.flatten())
    codes = _CODES[data]
    spelled = np.frombuffer(codes.tobytes().decode("utf-16-le").encode(), np.uint8)
    cuts = starts + offsets_of(codes > 0x7F)[starts]
    return rows, lists_of(texts_between(spelled, cuts), offsets_in(units))


def decoded(units: pl.Series) -> pl.Series:
    """The texts that these units spell. A token can end within a character, and then gives U+FFFD."""
    if len(units) > _FEW_UNITS:
        data, starts = bytes_of(units.to_arrow())
        codes = np.frombuffer(data.tobytes().decode().encode("utf-32-le"), np.uint32)
        cuts = starts - offsets_of(data & 0xC0 == 0x80)[starts]
        texts = texts_between(_BYTES.take(codes, mode="clip"), cuts)
        with contextlib.suppress(pa.ArrowInvalid):
            texts.validate(full=True)
            return pl.Series(texts)
    return pl.Series([_DECODER.decode([unit]) for unit in units.to_list()], dtype=pl.String)
