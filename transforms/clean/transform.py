"""The cleaning stage for Beam."""

from dataclasses import replace

from ..engine.errors import InputError
from ..engine.rows import Rows, Stage
from ..engine.step import Step
from .hiding import hides_names
from .options import NO_CLEANING, CleanOptions
from .rows import cleaning_step


class CleanText(Stage):
    """Cleans the text. A row that ends up empty is dropped."""

    def __init__(self, options: CleanOptions | None = None, step: Step | None = None) -> None:
        """`step` is a task's own way to clean with these options."""
        super().__init__()
        self._options = options or CleanOptions()
        self._step = step or cleaning_step(self._options)

    def apply_to(self, rows: Rows) -> Rows:
        # Rows that the reader drops can be withheld only until they are saved.
        earlier = rows.quoted_by or (None if len(rows.dropped) == 1 else rows.stored.name)
        if hides_names(self._options) and earlier:
            raise InputError(
                f"The step `{earlier}` comes before this CleanText, and its dropped rows would keep "
                "the names that are masked or removed here. Put this CleanText first."
            )
        return replace(rows.then(self._step), cleaned_with=self._options)


def cleaning_of(rows: Rows) -> CleanOptions:
    return rows.cleaned_with if isinstance(rows.cleaned_with, CleanOptions) else NO_CLEANING
