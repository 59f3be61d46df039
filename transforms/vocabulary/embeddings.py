"""Gives a model the embedding rows for an extended tokenizer. Needs the torch extra."""

import json
from pathlib import Path
from typing import Any

from ..tokenize.staged import NEW_TOKENS


def extend_embeddings(model: Any, tokenizer_folder: str | Path) -> Any:
    """Start each new id as the mean of its old pieces, in the input and the output layer.

    Changes the model, which has not yet been trained with these ids, and returns it.
    """
    import torch

    folder = Path(tokenizer_folder)
    if not (folder / "tokenizer_config.json").is_file():
        raise FileNotFoundError(f"{folder} is no tokenizer folder. Give an output's tokenizer/.")
    if not (folder / NEW_TOKENS).is_file():
        return model
    entries = json.loads((folder / NEW_TOKENS).read_bytes())
    size = entries[-1]["id"] + 1
    # T5 has more rows than tokens: never shrink.
    if size > model.get_input_embeddings().weight.shape[0]:
        model.resize_token_embeddings(size, mean_resizing=False)
    output = model.get_output_embeddings()
    tables = [model.get_input_embeddings().weight]
    tables += [getattr(output, name, None) for name in ("weight", "bias")]
    with torch.no_grad():
        for table in (table for table in tables if table is not None):
            for entry in entries:
                table[entry["id"]] = table[entry["pieces"]].mean(dim=0)
    return model
