"""A step is a declared function from batch to batch. `run`, `preview` and serving use the same ones."""

import functools
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Any

from . import tables
from .batch import DERIVED, Batch
from .findings import Findings
from .part import Part


@dataclass(frozen=True)
class Step:
    name: str
    function: Callable[..., Batch]
    """Is called with the batch, then the value delivered to the part if there is one, then `options`."""
    options: tuple[Any, ...] = ()
    set_up: Callable[..., Any] | None = None
    """Is called with `options` once in a process. `function` gets its result in their place."""
    needs: tuple[str, ...] = ()
    gives: tuple[str, ...] = ()
    """Like `needs`: the names of columns."""
    changes_text: bool = False
    """Columns that were derived from the text are then void."""
    quotes_text: bool = False
    """Whether it can drop rows or show examples, which keep the text as it is at this point."""
    rows_at_once: int | None = None
    """Set where it makes rows far larger than they were."""

    def __call__(self, batch: Batch, *delivered: Any) -> Batch:
        options = (_once(self.set_up, *self.options),) if self.set_up else self.options
        batch = self.function(batch, *delivered, *options)
        if not self.changes_text:
            return batch
        void = [name for name in batch.rows.column_names if name.startswith(DERIVED)]
        return replace(batch, rows=batch.rows.drop_columns(void))


@functools.lru_cache(maxsize=32)
def _once(set_up: Callable[..., Any], *options: Any) -> Any:
    return set_up(*options)


def run_steps(steps: Iterable[Step], batch: Batch) -> Batch:
    for step in steps:
        batch = step(batch)
    return batch


@dataclass(frozen=True)
class PendingSteps:
    """The steps since the last checkpoint. They run in one go when a part is next loaded."""

    texts: tuple[str, ...]
    layout_file: str
    steps: tuple[Step, ...] = ()

    def load(self, part: Part) -> Batch:
        return self._run(self._stored(part), part, range(len(self.steps)))

    def load_in_slices(self, part: Part) -> Iterator[Batch]:
        """The steps before the first that asks for slices get the whole part."""
        count = len(self.steps)
        first = next((n for n, step in enumerate(self.steps) if step.rows_at_once), count)
        batch = self._run(self._stored(part), part, range(first))
        size = (self.steps[first].rows_at_once if first < count else len(batch)) or 1
        for start in range(0, max(len(batch), 1), size):
            some = replace(batch, rows=batch.rows.slice(start, size))
            if start:  # The first slice accounts for what came before.
                some = replace(some, dropped=(), findings=Findings())
            yield self._run(some, part, range(first, count))

    def _stored(self, part: Part) -> Batch:
        return Batch(tables.load(part.path), self.texts, layout_file=self.layout_file)

    def _run(self, batch: Batch, part: Part, numbers: range) -> Batch:
        for number in numbers:
            delivered = [part.delivered[number]] if number in part.delivered else []
            batch = self.steps[number](batch, *delivered)
        return batch
