"""Cuts long units of a BPE model wherever no merge can join, into atoms that come again and again.

Without that, a sentence in a script with no spaces is one unit, and is never seen twice.
"""

from collections.abc import Iterable

import numpy as np
import pyarrow as pa

from ..engine.arrays import bytes_of, texts_between

_SLOTS = 1 << 22


class Atoms:
    def __init__(self, seams: set[tuple[str, str]], vocabulary: Iterable[str]) -> None:
        """`seams` is what `seams_of` gives. Pairs that share a slot are only cut less often."""
        codes = np.array([[ord(left), ord(right)] for left, right in seams], np.uint32).reshape(
            -1, 2
        )
        self._may_join = np.zeros(_SLOTS, bool)
        self._may_join[_slots(codes[:, 0], codes[:, 1])] = True
        # A character that the model lacks is dropped, or fused with its like.
        self._is_known = np.zeros(0x110000, bool)
        self._is_known[[ord(token) for token in vocabulary if len(token) == 1]] = True

    def cut(self, units: pa.Array) -> tuple[pa.Array, np.ndarray]:
        """The atoms of all units, and each unit's offset among them."""
        data, starts = bytes_of(units)
        codes = np.frombuffer(data.tobytes().decode().encode("utf-32-le"), np.uint32)
        is_known = self._is_known[codes]
        is_border = is_known[:-1] & is_known[1:] & ~self._may_join[_slots(codes[:-1], codes[1:])]
        is_cut = np.zeros(len(data) + 1, bool)
        is_cut[np.flatnonzero(data & 0xC0 != 0x80)[1:]] = is_border
        is_cut[starts] = True
        cuts = np.flatnonzero(is_cut)
        return texts_between(data, cuts), np.searchsorted(cuts, starts)


def _slots(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    return (left * np.uint32(40_503) + right) % np.uint32(_SLOTS)
