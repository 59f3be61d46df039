"""Repairs text that was decoded with the wrong encoding, and leaves its correct look-alikes."""

import re
from itertools import pairwise

import ftfy
import polars as pl
from ftfy import _fix_encoding_one_step_and_explain
from ftfy.badness import BADNESS_RE, is_bad

from .rule import Rewrite

_FTFY = ftfy.TextFixerConfig(explain=False)
_OPENED_BY = {"”": "“„", "“": "„", "’": "‘", "‘": "‚", "»": "«", "«": "»", "›": "‹", "‹": "›"}
_MARKS = "".join(_OPENED_BY) + "…–—™®©°²³•·´\xa0"
_DOUBTFUL = rf"[A-ZÀ-Þ][À-Þ][{_MARKS}]"
"""The end of `AMANHÃ”`: a capital and a mark that together also spell another letter in UTF-8."""
_DOUBTFUL_END = re.compile(rf"(?<=[A-ZÀ-Þ][À-Þ])[{_MARKS}](?![^\W\d_])")
_INTACT_LETTER = re.compile("[À-ÖØ-öø-ÿ]")
_WORDS_IN_A_TILDE = ("NHÃ", "RMÃ", "AÇÃ", "EMÃ", " FÃ", "ILÃ")


def _repair(texts: pl.Series) -> pl.Series:
    fixed = _fix_encodings(texts)
    rows = ((fixed != texts) & texts.str.contains(_DOUBTFUL)).arg_true()
    careful = ["".join(map(_fix, _cut_at_correct_marks(text))) for text in texts.gather(rows)]
    return fixed.scatter(rows, pl.Series(careful, dtype=pl.String))


def _fix(text: str) -> str:
    return ftfy.fix_encoding(text, _FTFY)


def _cut_at_correct_marks(text: str) -> list[str]:
    """Damage strikes a whole text. So a mark is correct if its opening quote is, or the letters are."""
    rest = re.sub(_DOUBTFUL, "", text)
    is_sound = not is_bad(rest)
    has_intact_letter = is_sound and _INTACT_LETTER.search(rest)
    firsts = {quote: text.find(quote) for quote in "".join(_OPENED_BY.values())}
    cuts = []
    for mark in _DOUBTFUL_END.finditer(text):
        at = mark.start()
        closing = text[at : at + 2].lstrip("\xa0…")[:1]
        is_opened = any(
            0 <= firsts[quote] < at and not text[firsts[quote] - 1 : firsts[quote]].isalpha()
            for quote in _OPENED_BY.get(closing, "")
        )
        if is_opened or has_intact_letter or (is_sound and text.endswith(_WORDS_IN_A_TILDE, 0, at)):
            cuts.append(at)
    return [text[start:end] for start, end in pairwise([0, *cuts, len(text)])]


def _fix_encodings(texts: pl.Series) -> pl.Series:
    """`ftfy.fix_encoding`, whose slowest step is to see that a repaired text needs nothing more."""
    steps = (_fix_encoding_one_step_and_explain(text, _FTFY) for text in texts.to_list())
    fixed = pl.Series([step.text for step in steps], dtype=pl.String)
    rows = ((fixed != texts) & fixed.str.contains(MOJIBAKE.gate)).arg_true()
    rest = list(map(_fix, fixed.gather(rows).to_list()))
    return fixed.scatter(rows, pl.Series(rest, dtype=pl.String))


def _mojibake_gate() -> str:
    """The test by which ftfy itself decides to leave a text alone, as a Rust pattern."""
    compact = re.sub(
        r"\[(?:\\.|[^\]])*\]|\s+|#.*",
        lambda match: match[0] if match[0][0] == "[" else "",
        BADNESS_RE.pattern,
    )
    # The two dialects differ on these classes; a wider one can only select more.
    return compact.replace(r"\s", r"[\s\x1c-\x1f]").replace(r"\w", r"[0-9A-Z_a-z[^\x00-\x7f]]")


MOJIBAKE = Rewrite("mojibake", _mojibake_gate(), _repair)
