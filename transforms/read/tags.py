"""Tags such as B-PER: from tagged tokens to spans, and the one list of a run's tags."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate
from typing import Any

TAG = re.compile(r"O|[BILUESM][-_]\S(?:.*\S)?")
_UNSPACED = re.compile("[\u0e00-\u0e7f\u3041-\u30ff\u3400-\u9fff]")


def is_by_character(tokens: Sequence[str]) -> bool:
    """As Chinese is tagged. A Latin word in such data is spelled out too."""
    single = sum(len(token) <= 1 for token in tokens)
    is_telling = len(tokens) > 3 or bool(_UNSPACED.search("".join(tokens)))
    return is_telling and single >= 0.95 * len(tokens)


def record_of(
    tokens: Sequence[str], tag_columns: Iterable[Sequence[str]], by_character: bool
) -> dict[str, Any]:
    space = "" if by_character else " "
    tokens = [token or " " for token in tokens] if by_character else tokens
    starts = list(accumulate((len(token) + len(space) for token in tokens), initial=0))
    entities = [
        [starts[first], starts[end] - len(space), label]
        for tags in tag_columns
        for first, end, label in spans_of(tags)
    ]
    return {"text": space.join(tokens), "entities": entities, "offsets": "characters"}


def spans_of(tags: Sequence[str]) -> Iterator[tuple[int, int, str]]:
    """["I-PER", "B-PER", "L-PER", "O"] -> (0, 1, "PER"), (1, 3, "PER")"""
    first, label = 0, ""
    for index, tag in enumerate([*tags, "O"]):
        if label and (tag[0] in "OBUS" or tag[2:] != label or tags[index - 1][0] in "LUES"):
            yield first, index, label
            label = ""
        if not label and tag != "O":
            first, label = index, tag[2:]


def as_tag(name: str) -> str:
    """Some data has the type alone, and starts a new entity only where that changes."""
    return name if TAG.fullmatch(name) else f"I-{name}"


def tags_of_types(types: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(["O", *(f"{place}-{name}" for name in types for place in "BI")]))


def tag_list(labels: Sequence[str]) -> list[str]:
    """From entity types, or from tags, which have an `O`. BIO tags keep their places."""
    if "O" not in labels:
        return tags_of_types(labels)
    own = tags_of_types(as_tag(name)[2:] for name in labels if name != "O")
    return list(dict.fromkeys([*labels, *own])) if set(labels) <= set(own) else own
