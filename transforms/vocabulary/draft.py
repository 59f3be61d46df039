"""A tokenizer's model with new entries at its end.

`add_tokens` is no use for words: it cuts into other words, loses spaces and garbles umlauts.
"""

import copy
import re
from collections.abc import Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import pyarrow as pa

from ..engine.arrays import lists_of, offsets_in
from ..tokenize.encoder import model_ids
from ..tokenize.engine import build_engine
from ..tokenize.word_piece import WordPieces

_BYTE_PIECE = re.compile(r"<0x[0-9A-F]{2}>")
_SCORE_MARGIN = 1e-3
_FAVOURED_SCORE = -1.0
_RUN = 4
_MAX_SEARCHED_BYTES = 1 << 20
"""Past this, finding the pieces that a text needs takes longer than building them all."""


class NewToken(NamedTuple):
    token: str
    pieces: tuple[int, ...]
    """The old ids that spelled it."""


class Draft:
    def __init__(self, spec: dict[str, Any], unk: int | None) -> None:
        """`spec` is the content of a tokenizer.json."""
        self._spec, model = spec, spec["model"]
        self.kind: str = model["type"]
        self.unk = unk
        self.prefix: str = model.get("continuing_subword_prefix") or ""
        vocab = model["vocab"]
        is_unigram = self.kind == "Unigram"
        known = {id: p for id, (p, _) in enumerate(vocab)} if is_unigram else _inverse(vocab)
        # Added tokens are numbered from the model's end, so they must join it to keep their ids.
        known |= {token["id"]: token["content"] for token in spec["added_tokens"]}
        self.tokens = [known.get(id, f"<unused_id_{id}>") for id in range(max(known) + 1)]
        self.ids = {token: id for id, token in enumerate(self.tokens)}
        self.old_size = len(self.tokens)
        self.entries: list[NewToken] = []
        self.whole_tokens: list[str] = []
        """Entries that the tokenizer has to find before its splitter would cut them."""
        self.favoured: set[str] = set()
        """Unigram entries that win over any pieces that reach into them."""
        self._merges: dict[tuple[int, int], tuple[int, int]] = {}
        """For BPE: a pair's rank among the new merges, and the id that it makes."""

    @property
    def merged_tokens(self) -> set[str]:
        """Can hold old tokens, which a new merge has made reachable."""
        return {self.tokens[id] for _, id in self._merges.values()} if self.kind == "BPE" else set()

    def joined(self, left: int, right: int) -> str | None:
        """None for what cannot be joined: UNK, and pieces that stand for one byte."""
        first, second = self.tokens[left], self.tokens[right]
        if (
            self.unk in (left, right)
            or _BYTE_PIECE.fullmatch(first)
            or _BYTE_PIECE.fullmatch(second)
        ):
            return None
        return first + second.removeprefix(self.prefix)

    def add(self, token: str, pieces: Sequence[int]) -> int:
        self.ids[token] = len(self.tokens)
        self.tokens.append(token)
        self.entries.append(NewToken(token, self.old_pieces(pieces)))
        return self.ids[token]

    def add_merge(self, left: int, right: int, token: str) -> int:
        id = self.ids[token] if token in self.ids else self.add(token, (left, right))
        self._merges[left, right] = (len(self._merges), id)
        return id

    def add_word(self, unit: str, ids: list[int]) -> bool:
        """Make a unit one token. `ids` spell it without the merges added so far."""
        if self.kind != "BPE":
            too_long = len(unit) > self._spec["model"].get("max_input_chars_per_word", len(unit))
            if unit not in self.ids and not too_long:
                self.add(unit, ids)
            return not too_long
        size, merges = len(self.entries), len(self._merges)
        while len(ids := self._merged(ids)) > 1:
            # A merge into an old token would set off old merges, unless it ends the word.
            options = ((a, b, self.joined(a, b)) for a, b in pairwise(ids))
            for left, right, token in options:
                if token and (len(ids) == 2 or self.ids.get(token, self.old_size) >= self.old_size):
                    self.add_merge(left, right, token)
                    break
            else:
                self.keep(self.entries[:size])
                self._merges = dict(list(self._merges.items())[:merges])
                return False
        return True

    def keep(self, entries: Sequence[NewToken]) -> None:
        """Start again from these entries. In BPE they must be the first ones."""
        for entry in self.entries:
            del self.ids[entry.token]
        self.tokens[self.old_size :], self.entries = [], []
        for entry in entries:
            self.add(*entry)

    def spec(self) -> dict[str, Any]:
        model = copy.copy(self._spec["model"])
        if self.kind == "Unigram":
            old = [score for _, score in model["vocab"]]
            lowest = min(old)
            old += [lowest] * (self.old_size - len(old))
            # Just enough to beat its own pieces, so that it takes no letters from other words.
            # Of two that overlap, the earlier entry wins.
            new = [
                sum(lowest if id == self.unk else old[id] for id in pieces)
                + _SCORE_MARGIN * (len(pieces) - 1 + 0.1 / rank)
                if token not in self.favoured
                else _FAVOURED_SCORE
                for rank, (token, pieces) in enumerate(self.entries, start=1)
            ]
            model["vocab"] = list(zip(self.tokens, old + new, strict=True))
        else:
            model["vocab"] = self.ids
        if self.kind == "BPE":
            added = [[self.tokens[left], self.tokens[right]] for left, right in self._merges]
            model["merges"] = model["merges"] + added
        return self._spec | {
            "model": model,
            "added_tokens": self._spec["added_tokens"] + self.added_tokens,
        }

    @property
    def added_tokens(self) -> list[dict[str, Any]]:
        """The `whole_tokens`, as a tokenizer.json lists them."""
        flags = dict.fromkeys(("single_word", "lstrip", "rstrip", "normalized", "special"), False)
        return [{"id": self.ids[token], "content": token, **flags} for token in self.whole_tokens]

    def spell(self, units: pa.Array) -> pa.ListArray:
        """The ids that the model, as it now stands, gives each unit."""
        model = self.spec()["model"]
        if self.kind == "WordPiece" and WordPieces.suits(units, len(self.tokens)):
            return WordPieces(model).ids(units)
        if self.kind != "Unigram" or units.nbytes > _MAX_SEARCHED_BYTES:
            return model_ids(build_engine({"model": model}).model, units)
        needed = _pieces_needed(model, "".join(units.to_pylist()))
        unk = None if model["unk_id"] is None else needed.index(model["unk_id"])
        smaller = model | {"vocab": [model["vocab"][id] for id in needed], "unk_id": unk}
        ids = model_ids(build_engine({"model": smaller}).model, units)
        return lists_of(pa.array(needed, pa.int32()).take(ids.flatten()), offsets_in(ids))

    def old_pieces(self, ids: Sequence[int]) -> tuple[int, ...]:
        return tuple(old for id in ids for old in self._old(id))

    def _old(self, id: int) -> tuple[int, ...]:
        return (id,) if id < self.old_size else self.entries[id - self.old_size].pieces

    def _merged(self, ids: list[int]) -> list[int]:
        while found := [
            (self._merges[p], at) for at, p in enumerate(pairwise(ids)) if p in self._merges
        ]:
            (_, id), at = min(found)
            ids = [*ids[:at], id, *ids[at + 2 :]]
        return ids


def _pieces_needed(unigram: dict[str, Any], text: str) -> list[int]:
    """The ids of at least those pieces that can matter for a text. All of XLM-R takes a second to build."""
    runs = {text[at : at + size] for size in range(1, _RUN + 1) for at in range(len(text))}
    lowest = min(score for _, score in unigram["vocab"])  # UNK's score follows from it.
    return [
        id
        for id, (piece, score) in enumerate(unigram["vocab"])
        if (piece[:_RUN] in runs and piece[-_RUN:] in runs)
        or piece.startswith("<0x")
        or score == lowest
        or id == unigram["unk_id"]
    ]


def _inverse(vocab: dict[str, int]) -> dict[int, str]:
    return {id: token for token, id in vocab.items()}
