"""Builds a tokenizer of the `tokenizers` library from the content of a tokenizer.json."""

import json
from typing import Any

from tokenizers import AddedToken, Tokenizer, models


def build_engine(spec: dict[str, Any]) -> Tokenizer:
    model = spec["model"]
    if model["type"] != "Unigram":
        return Tokenizer.from_str(json.dumps(spec))
    # The library's JSON parser can miss a score's last bit, which decides `OOOOO` another way.
    empty = {"type": "WordLevel", "vocab": {}, "unk_token": ""}
    engine = Tokenizer.from_str(json.dumps(spec | {"model": empty, "added_tokens": []}))
    pieces = list(map(tuple, model["vocab"]))
    engine.model = models.Unigram(pieces, model["unk_id"], model.get("byte_fallback", False))
    added = sorted(spec.get("added_tokens", ()), key=lambda token: token["id"])
    engine.add_tokens([AddedToken(**{k: v for k, v in t.items() if k != "id"}) for t in added])
    return engine
