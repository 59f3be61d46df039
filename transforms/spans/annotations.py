"""Reads the entity annotations of spaCy, Prodigy, doccano, Label Studio and plain records."""

from dataclasses import replace
from functools import lru_cache, partial
from itertools import accumulate
from typing import Any

import regex

from ..core.batch import ANNOTATIONS
from ..read.columns import Selection
from ..read.records import MISSING, Unusable, lookup
from ..read.types import without_surrogates
from .options import NerOptions
from .table import SPANS, Span

_SPAN_KEYS = ("entities", "spans", "label", "labels", "ents", "annotations")
_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}"
_INSIDE_A_WORD = regex.compile(rf"[\w--{_UNSPACED}]{{2}}", regex.V1)


def with_spans(selection: Selection, options: NerOptions) -> Selection:
    return replace(
        selection,
        others={**selection.others, ANNOTATIONS: ANNOTATIONS},
        types={ANNOTATIONS: SPANS},
        adapt=partial(adapt, column=selection.texts["text"], utf16=options.offsets == "utf16"),
    )


def adapt(record: Any, column: str | None, utf16: bool) -> dict[str, Any]:
    if isinstance(record, list) and len(record) == 2 and isinstance(record[1], dict):
        record = {"text": record[0], **record[1]}
    if not isinstance(record, dict):
        raise Unusable("unreadable", "is no annotated text")
    if record.get("answer", "accept") != "accept":
        raise Unusable("not_accepted", f"the answer is {record['answer']}")
    if isinstance(record.get("data"), dict):
        record = _from_label_studio(record, column)
    text = without_surrogates(_text_of(record, column))
    utf16 &= record.get("offsets") != "characters"
    spans = [span for item in _items(record) for span in _spans(item, text, utf16)]
    return {**record, "text": text, ANNOTATIONS: spans}


def _text_of(record: dict[str, Any], column: str | None) -> str:
    for key in (column,) if column else ("text", "sentence", "data", "content"):
        if isinstance(text := lookup(record, key), str):
            return text
    keys = ", ".join(list(record)[:20])
    raise Unusable("unreadable", f"has no text among {keys}; see input.text_column")


def _items(record: dict[str, Any]) -> list[Any]:
    for key in _SPAN_KEYS:
        found = record.get(key) if key in record else lookup(record, key)
        if found is not MISSING and found and isinstance(found, list | dict):
            return [found] if isinstance(found, dict) else found
    return []


def _from_label_studio(task: dict[str, Any], column: str | None) -> dict[str, Any]:
    """Of several people's annotations, the one marked as ground truth, or else the last."""
    given = task.get("annotations") or task.get("completions") or []
    done = [a for a in given if isinstance(a, dict) and not a.get("was_cancelled")]
    if not done:
        raise Unusable("not_accepted", "was skipped" if given else "has no annotation")
    chosen = max(reversed(done), key=lambda annotation: bool(annotation.get("ground_truth")))
    values = [r.get("value") for r in chosen.get("result") or [] if isinstance(r, dict)]
    entities = [value for value in values if isinstance(value, dict) and "labels" in value]
    texts = [value for value in task["data"].values() if isinstance(value, str)]
    only_text = {"text": texts[0]} if len(texts) == 1 and not column else {}
    return task | task["data"] | only_text | {"entities": entities} | dict.fromkeys(_SPAN_KEYS[1:])


def _spans(item: Any, text: str, utf16: bool) -> list[Span]:
    own_text = None
    if isinstance(item, list) and len(item) >= 3:
        start, end, labels = item[:3]
    elif isinstance(item, dict):
        start = item.get("start", item.get("start_offset"))
        end = item.get("end", item.get("end_offset"))
        labels = next((item[key] for key in ("label", "labels", "type") if key in item), None)
        own_text = item.get("text", item.get("value"))
    else:
        raise Unusable(
            "bad_offsets", "a span is neither a list of start, end and label nor an object"
        )
    labels = labels if isinstance(labels, list) else [labels]
    if not labels or not all(type(label) in (str, int) and str(label).strip() for label in labels):
        raise Unusable("bad_label", "a span has no label")
    names = [without_surrogates(str(label)).strip() for label in labels]
    if start is None and end is None and type(own_text) in (str, int, float):
        value = without_surrogates(str(own_text)).strip()
        return [span for name in names for span in _occurrences(value, name, text)]
    start, end, note = _checked(start, end, text, own_text, utf16)
    return [Span(start, end, name, start, end, text[start:end], "", note) for name in names]


def _occurrences(value: str, label: str, text: str) -> list[Span]:
    def is_boundary(at: int) -> bool:
        return at == 0 or not _INSIDE_A_WORD.match(text, at - 1)

    spans, start = [], text.find(value) if value else -1
    while start >= 0:
        end = start + len(value)
        is_whole = is_boundary(start) and is_boundary(end)
        spans += [Span(start, end, label, start, end, value, "", "")] * is_whole
        start = text.find(value, end if is_whole else start + 1)
    # The entity is somewhere in the text in another spelling, so no word is safely outside one.
    return spans or [Span(0, len(text), label, None, None, value, "not_found", "")]


def _checked(start: Any, end: Any, text: str, own_text: Any, utf16: bool) -> tuple[int, int, str]:
    if not all(type(at) is int or (type(at) is float and at.is_integer()) for at in (start, end)):
        raise Unusable("bad_offsets", "a span's offsets are not whole numbers")
    start, end = int(start), int(end)
    if start >= end:
        raise Unusable("bad_offsets", f"the span from {start} to {end} is empty or reversed")

    def place(in_utf16: bool) -> tuple[int, int] | None:
        if in_utf16 and not text.isascii():
            index = _utf16_index(text)
            return (index[start], index[end]) if start in index and end in index else None
        return (start, end) if start >= 0 and end <= len(text) else None

    def fits(found: tuple[int, int] | None) -> bool:
        return found is not None and text[found[0] : found[1]].split() == own_text.split()

    found = place(utf16)
    if isinstance(own_text, str) and not fits(found):
        # The span's own text proves which unit its offsets count.
        if (other := place(not utf16)) and fits(other):
            return *other, "other_offset_unit"
        raise Unusable(
            "bad_offsets", f"the span from {start} to {end} is not the text that it names"
        )
    if found is None:
        raise Unusable(
            "bad_offsets", f"the span from {start} to {end} is out of range; see ner.offsets"
        )
    return *found, ""


@lru_cache(maxsize=1)
def _utf16_index(text: str) -> dict[int, int]:
    units = accumulate((1 + (character > "\uffff") for character in text), initial=0)
    return {unit: index for index, unit in enumerate(units)}
