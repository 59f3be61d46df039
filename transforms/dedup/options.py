"""The `dedup` section of a config."""

from pydantic import Field

from ..core.options import Locations, Options, Strings


class DedupOptions(Options):
    enabled: bool = True
    """Drop each later copy of a row."""
    near: bool = False
    """Also drop posts that nearly repeat an earlier one, as `near_duplicate`."""
    near_threshold: float = Field(default=0.6, ge=0.3, le=1)
    """The share of their word pairs that two posts must have in common (the Jaccard index)."""
    near_guards: bool = True
    """Keep near-duplicates that differ in a number or a negation."""
    near_guard_words: Strings = ()
    """More words that count as a negation. German and English ones are built in."""
    against: Locations = ()
    """Earlier output folders and plain test sets. What they hold is dropped as `seen_before`."""
    label_column: str | None = None
    """Copies whose values in this column disagree are counted and shown."""
