"""spaCy's training format. Needs the spacy extra."""

import functools
from typing import Any

import numpy as np
import polars as pl

from ..engine.arrays import lists_of, offsets_of
from ..engine.errors import InputError
from ..tokenize.offsets import Tokens
from .labels import fit_to_tokens


@functools.cache
def _language(code: str) -> Any:
    try:
        import spacy
    except ImportError:
        raise InputError("spacy in output.formats needs corpusmill's spacy extra.") from None
    try:
        return spacy.blank(code)
    except ImportError as error:
        raise InputError(f'spaCy cannot use the ner.language "{code}": {error}') from None


def check_language(code: str) -> None:
    _language(code)


def to_docbin(
    texts: list[str], spans: pl.DataFrame, language: str, cut_tokens: str
) -> tuple[bytes, pl.DataFrame]:
    """Also gives the spans as they were fitted to spaCy's tokens. A lost one is marked missing."""
    from spacy.tokens import DocBin, Span

    docs = list(map(_language(language).tokenizer, texts))
    text_starts = offsets_of(np.fromiter(map(len, texts), np.int64))
    places = np.concatenate(
        [doc.to_array(["IDX", "LENGTH"]).reshape(-1, 2) for doc in docs]
    ).astype(np.int64)
    bounds = offsets_of(np.fromiter(map(len, docs), np.int64))
    starts = places[:, 0] + np.repeat(text_starts[:-1], np.diff(bounds))
    tokens = Tokens(
        lists_of(starts, bounds), starts, starts + places[:, 1], starts >= 0, text_starts
    )
    spans = fit_to_tokens(spans, tokens, cut_tokens)

    entities: list[list[Any]] = [[] for _ in docs]
    unknown: list[set[int]] = [set() for _ in docs]
    for row, first, last, label, lost in spans["row", "first", "last", "label", "lost"].iter_rows():
        first, last = first - bounds[row], last - bounds[row]
        if lost:
            unknown[row].update(range(first, last))
        else:
            entities[row].append(Span(docs[row], first, last, label))
    packed = DocBin(attrs=["ENT_IOB", "ENT_TYPE"])
    for doc, found, doubtful in zip(docs, entities, unknown, strict=True):
        doubtful.difference_update(token.i for span in found for token in span)
        doc.set_ents(found, missing=[doc[i : i + 1] for i in doubtful], default="outside")
        packed.add(doc)
    return packed.to_bytes(), spans
