"""Picks the merges that are worth an id. WordPiece and Unigram need no step on the way to a word."""

from typing import NamedTuple

_WITNESSES = 12


class Merge(NamedTuple):
    id: int
    halves: tuple[int, int]
    rows: int
    """The rows in which it stands, and is no part of a later merge."""
    words: list[int]
    """The words in which it so stands."""


def best_first(merges: list[Merge], barred: set[int], wanted: int, min_count: int) -> list[Merge]:
    """Takes away the merges that are missed least, until so many are left. The others follow them.

    Each comes back with the rows, and some of the words, that would then use it.
    """
    merges = [merge._replace(words=merge.words[:_WITNESSES]) for merge in merges]
    kept, removed = {merge.id for merge in merges} - barred, list[Merge]()
    while True:
        used = _in_use(merges, kept, min_count)
        lengths = _lengths(merges, {merge.id for merge in used})
        ranked = sorted(used, key=lambda merge: -merge.rows * (lengths[merge.id] - 1))
        if len(ranked) <= wanted:
            return ranked + removed
        surplus = len(ranked) - wanted
        least = ranked[-min(surplus, 1 + surplus // 3 + wanted // 50) :]
        removed[:0] = least
        kept -= {merge.id for merge in least}


def _in_use(merges: list[Merge], kept: set[int], min_count: int) -> list[Merge]:
    """Where a merge is gone, or too rare, its two halves stand in its place."""
    rows = {merge.id: merge.rows for merge in merges}
    words = {merge.id: merge.words for merge in merges}
    used = []
    for id, halves, _, _ in reversed(merges):
        if id in kept and rows[id] >= min_count:
            used.append(Merge(id, halves, rows[id], sorted(set(words[id]))[:_WITNESSES]))
            continue
        for half in set(halves):
            if rows[id] and half in rows:
                rows[half] += rows[id]
                words[half] = words[half][:_WITNESSES] + words[id][:_WITNESSES]
    return used[::-1]


def _lengths(merges: list[Merge], kept: set[int]) -> dict[int, int]:
    """The ids that each merge's text would take without it."""
    lengths: dict[int, int] = {}
    for id, halves, _, _ in merges:
        lengths[id] = sum(1 if half in kept else lengths.get(half, 1) for half in halves)
    return lengths
