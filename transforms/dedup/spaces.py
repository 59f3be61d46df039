"""Hashes where a text has a space between two letters or digits: `11 1` is no copy of `1 11`."""

import functools

import numpy as np
import regex

from ..engine.arrays import mix, sums_of

_IS_ASCII_IN_A_WORD = np.array([bytes([byte]).isalnum() for byte in range(256)])
_PLANES_WITH_LETTERS = 4
_NO_CHARACTER = 0xFE
"""This byte and the next are in no UTF-8 text."""


def hash_spaces(content: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    """`content` has the rows' bytes, each row ending in one that is no character."""
    spaces = np.flatnonzero(content == ord(" "))
    counts = _is_in_a_word(content, spaces - 1) & _is_in_a_word(content, spaces + 1)
    firsts = np.searchsorted(spaces, offsets)
    # A space's place is the number of other bytes before it in its row.
    places = spaces - np.arange(len(spaces)) - np.repeat((offsets - firsts)[:-1], np.diff(firsts))
    hashes = mix(np.arange(places.max(initial=0) + 1, dtype=np.uint64))  # The hash of 0 is 0.
    return sums_of(hashes[places * counts], firsts)


def _is_in_a_word(content: np.ndarray, places: np.ndarray) -> np.ndarray:
    """For the characters that the bytes at these places belong to."""
    found = content[places]
    result = _IS_ASCII_IN_A_WORD[found]
    others = np.flatnonzero((found >= 0x80) & (found < _NO_CHARACTER))
    codes = _code_points(content, places[others])
    result[others] = _word_characters().take(codes, mode="clip")
    return result


def _code_points(content: np.ndarray, places: np.ndarray) -> np.ndarray:
    """Decodes the characters of two to four bytes that have a byte at these places."""
    for _ in range(3):
        places = places - (content[places] < 0xC0)
    first = content[places].astype(np.int32)
    lengths = 2 + (first >= 0xE0) + (first >= 0xF0)
    codes = first & (0x7F >> lengths)
    for step in (1, 2, 3):
        longer = codes << 6 | content.take(places + step, mode="clip") & 0x3F
        codes = np.where(step < lengths, longer, codes)
    return codes


@functools.cache
def _word_characters() -> np.ndarray:
    """For each code point, whether it is a letter, a digit or a mark that belongs to one."""
    table = np.zeros(_PLANES_WITH_LETTERS << 16, bool)
    characters = np.arange(len(table), dtype="<u4").tobytes().decode("utf-32-le", "replace")
    for run in regex.finditer(r"[\p{L}\p{M}\p{Nd}]+", characters):
        table[run.start() : run.end()] = True
    return table
