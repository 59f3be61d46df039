"""Reads the entity annotations of spaCy, Prodigy, doccano, Label Studio and plain records."""

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache, partial
from itertools import accumulate
from typing import Any

import regex

from ..engine.batch import ANNOTATIONS
from ..engine.characters import UNSPACED
from ..engine.errors import InputError
from ..read.columns import Selection
from ..read.formats.records import Unusable
from ..read.nested import lookup
from ..read.tags import is_by_character, record_of
from ..read.values import without_surrogates
from .options import NerOptions
from .table import SPANS, Span
from .tagged import from_tokens, tokens_in

_SPAN_KEYS = ("entities", "spans", "label", "labels", "ents", "annotations")
_TEXT_KEYS = ("text", "sentence", "data", "content")
_LABEL_KEYS = ("label", "labels", "type")
_INSIDE_A_WORD = regex.compile(rf"[\w--{UNSPACED}]{{2}}", regex.V1)
_SHORT_EXPORT_KEYS = ("id", "annotator", "annotation_id", "created_at", "updated_at", "lead_time")


def with_spans(
    selection: Selection, options: NerOptions, keys: tuple[str, ...], numbered: tuple[str, ...]
) -> Selection:
    """`keys` are those that the user named for the spans, and `numbered` the tags that numbers stand for."""
    columns, utf16 = selection.texts["text"], options.offsets == "utf16"
    return replace(
        selection,
        others={**selection.others, ANNOTATIONS: ANNOTATIONS},
        types={ANNOTATIONS: SPANS},
        adapt=partial(adapt, columns=columns, utf16=utf16, keys=keys, numbered=numbered),
        explain_absence=partial(_no_spans, keys or _SPAN_KEYS),
    )


def _no_spans(keys: tuple[str, ...], available: Sequence[str]) -> InputError:
    others = [key for key in available if key not in (*_TEXT_KEYS, *keys)]
    return InputError(
        f"No record has a list of spans under {', '.join(keys)}, so every word would be labelled O.\n"
        f"Name their key, as in --set input.spans_column={others[0] if others else 'NAME'}"
    )


def adapt(
    record: Any,
    columns: tuple[str, ...],
    utf16: bool,
    keys: tuple[str, ...] = (),
    numbered: tuple[str, ...] = (),
) -> dict[str, Any]:
    record = _as_record(record)
    if record.get("answer", "accept") != "accept":
        raise Unusable("not_accepted", f"the answer is {record['answer']}", has=[ANNOTATIONS])
    if isinstance(record.get("data"), dict):
        record, keys = _from_label_studio(record, columns), ()
    elif tagged := from_tokens(record, columns, keys, numbered):
        record, utf16, keys = record | tagged, False, ("entities",)
    elif record.get("offsets") == "characters":  # As the reader of CoNLL makes it.
        utf16, keys = False, (*keys, *_SPAN_KEYS)
    elif "annotation_id" in record:
        record, keys = _from_short_export(record, columns, keys), ("entities",)
    text = without_surrogates(_text_of(record, columns))
    items = _items(record, keys or _SPAN_KEYS)
    if items is None:
        if key := next((key for key, value in record.items() if _holds_spans(value)), None):
            detail = f"has spans under {key}; see input.spans_column"
            raise Unusable("unknown_spans_key", detail, likely=key)
        return {**record, "text": text}
    try:
        spans = [span for item in items for span in _spans(item, text, utf16)]
    except Unusable as error:
        raise Unusable(error.reason, error.detail, has=[ANNOTATIONS]) from None
    return {**record, "text": text, ANNOTATIONS: spans}


def text_alone(record: Any, columns: tuple[str, ...]) -> dict[str, Any]:
    """For a test set, whose texts count whatever their annotations are."""
    record = _as_record(record)
    if isinstance(record.get("data"), dict):
        record = _task_data(record, columns)
    elif (tokens := tokens_in(record, columns)) and not isinstance(record.get("text"), str):
        return {"text": without_surrogates(record_of(tokens, [], is_by_character(tokens))["text"])}
    elif "annotation_id" in record:
        record = _from_short_export(record, columns, ())
    return {"text": without_surrogates(_text_of(record, columns))}


def _as_record(value: Any) -> dict[str, Any]:
    if isinstance(value, list) and len(value) == 2 and isinstance(value[1], dict):
        return {"text": value[0], **value[1]}
    if not isinstance(value, dict):
        raise Unusable("unreadable", "is no annotated text")
    return value


def _text_of(record: dict[str, Any], columns: tuple[str, ...]) -> str:
    for key in columns or _TEXT_KEYS:
        if isinstance(text := lookup(record, key), str):
            return text
    keys = ", ".join(list(record)[:20])
    raise Unusable("unreadable", f"has no text among {keys}; see input.text_column")


def _items(record: dict[str, Any], keys: tuple[str, ...]) -> list[Any] | None:
    """None where the record has none of the keys, which is not the same as having no entity."""
    items = None
    for key in keys:
        found = lookup(record, key)
        if isinstance(found, list | dict):
            if found:
                return [found] if isinstance(found, dict) else found
            items = list[Any]()
    return items


def _holds_spans(value: Any) -> bool:
    if isinstance(value, dict):
        return any(isinstance(inner, list) and _holds_spans(inner) for inner in value.values())
    first = value[0] if isinstance(value, list) and value else None
    if isinstance(first, dict):
        has_label = not first.keys().isdisjoint(_LABEL_KEYS)
        return has_label and not first.keys().isdisjoint(("start", "start_offset", "value"))
    return isinstance(first, list) and [*map(type, first[:3])] == [int, int, str]


def _task_data(task: dict[str, Any], columns: tuple[str, ...]) -> dict[str, Any]:
    texts = [value for value in task["data"].values() if isinstance(value, str)]
    only_text = {"text": texts[0]} if len(texts) == 1 and not columns else {}
    return task | task["data"] | only_text


def _from_label_studio(task: dict[str, Any], columns: tuple[str, ...]) -> dict[str, Any]:
    """Of several people's annotations, the one marked as ground truth, or else the last."""
    given = task.get("annotations") or task.get("completions") or []
    done = [a for a in given if isinstance(a, dict) and not a.get("was_cancelled")]
    if not done:
        detail = "was skipped" if given else "has no annotation"
        raise Unusable("not_accepted", detail, has=[ANNOTATIONS])
    chosen = max(reversed(done), key=lambda annotation: bool(annotation.get("ground_truth")))
    values = [r.get("value") for r in chosen.get("result") or [] if isinstance(r, dict)]
    entities = [value for value in values if isinstance(value, dict) and "labels" in value]
    return _task_data(task, columns) | {"entities": entities} | dict.fromkeys(_SPAN_KEYS[1:])


def _from_short_export(
    task: dict[str, Any], columns: tuple[str, ...], keys: tuple[str, ...]
) -> dict[str, Any]:
    """Label Studio's JSON-MIN names text and spans as the project does, and leaves out an empty list."""
    lists = [task.get(key) for key in keys] if keys else filter(_holds_spans, task.values())
    entities = [span for spans in lists if isinstance(spans, list) for span in spans]
    own = {key: value for key, value in task.items() if key not in _SHORT_EXPORT_KEYS}
    return _task_data(task | {"data": own}, columns) | {"entities": entities}


def _spans(item: Any, text: str, utf16: bool) -> list[Span]:
    own_text = None
    if isinstance(item, list) and len(item) >= 3:
        start, end, labels = item[:3]
    elif isinstance(item, dict):
        start = item.get("start", item.get("start_offset"))
        end = item.get("end", item.get("end_offset"))
        labels = next((item[key] for key in _LABEL_KEYS if key in item), None)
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
        if is_whole:
            spans.append(Span(start, end, label, start, end, value, "", ""))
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
