"""The `ner` section of a config."""

from typing import Literal

from ..engine.options import Options


class NerOptions(Options):
    offsets: Literal["characters", "utf16"] = "characters"
    """What the input's offsets count. Tools written in JavaScript often count UTF-16 units."""
    cut_tokens: Literal["expand", "ignore"] = "expand"
    """A span that ends inside a token takes the whole token, or is left out of the loss."""
    label_later_subwords: bool = True
    """False gives -100 to every token of a word but its first."""
    language: str | None = None
    """The spaCy language code, for `spacy` in `output.formats`."""
