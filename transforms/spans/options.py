"""The `ner` section of a config."""

from typing import Literal

from ..engine.options import Options


class NerOptions(Options):
    offsets: Literal["characters", "utf16"] = "characters"
    """What the input's offsets count. Tools written in JavaScript often count UTF-16 units."""
    cut_tokens: Literal["expand", "ignore"] = "expand"
    """What becomes of a span that ends inside a token: it takes the whole token, or is left out of the loss."""
    label_later_subwords: bool = True
    """Label every token of a word. If false, all but its first get -100, which the loss ignores."""
    language: str | None = None
    """The spaCy language code, for `spacy` in `output.formats`."""
