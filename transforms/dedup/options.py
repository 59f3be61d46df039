"""The `dedup` section of a config."""

from typing import Annotated, Any

from pydantic import BeforeValidator, Field

from ..engine.options import Location, OneOrMany, Options, Strings
from ..read.options import InputOptions


def _with_own_options(entry: Any) -> Any:
    """Validated here, so that a mistake gets one message and not one for each kind of entry."""
    if not isinstance(entry, dict):
        return entry
    return InputOptions.model_validate({"paths" if k == "path" else k: v for k, v in entry.items()})


EarlierData = Annotated[Location | InputOptions, BeforeValidator(_with_own_options)]


class DedupOptions(Options):
    enabled: bool = True
    """Keep the first of equal rows, and drop the others as `duplicate`."""
    near: bool = False
    """Drop a row that nearly repeats an earlier one, as `near_duplicate`."""
    near_threshold: float = Field(default=0.6, ge=0.3, le=1)
    """The share of their runs of words that two rows must have in common (the Jaccard index) for `dedup.near`."""
    near_shingle_words: int = Field(default=2, ge=2, le=20)
    """Near-duplicates are compared by their runs of so many words."""
    near_guards: bool = True
    """Keep near-duplicates that differ in a number or a negation, and short ones with one word for another."""
    near_guard_words: Strings = ()
    """Words that `dedup.near_guards` takes for a negation. German and English ones are built in."""
    against: Annotated[tuple[EarlierData, ...], OneOrMany] = ()
    """Earlier output folders and test sets. What they hold is dropped as `seen_before`. A test set
    is a path, or a mapping with the keys of `input`, such as `{paths: a.tsv, columns: [text, label]}`."""
    lines: bool = False
    """Remove the lines that recur in many documents, such as menus and cookie notices, from all of them."""
    lines_min_documents: int = Field(default=10, ge=2)
    """`dedup.lines` removes a line that at least this many documents have."""
    overlap: Annotated[tuple[EarlierData, ...], OneOrMany] = ()
    """Test sets, named as in `dedup.against`. A row that shares 13 words in a row with one is dropped as `overlap`."""
    label_column: str | None = None
    """A column of labels. Copies with different labels are counted, and shown in the report."""
