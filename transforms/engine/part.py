"""The element that moves through a pipeline: a handle to rows parked in the work folder."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import pyarrow as pa

from . import storage, tables
from .batch import Batch
from .findings import Findings
from .workspace import Workspace


@dataclass(frozen=True)
class Part:
    """Steps added with `then` run when the rows are next loaded, so text never meets a shuffle."""

    workspace: Workspace
    index: int
    path: str
    texts: tuple[str, ...]
    rows: int
    size: int
    """Like `rows`, as it was when the part was parked."""
    split: str | None = None
    steps: tuple[Callable[[Batch], Batch], ...] = ()
    dropped: tuple[str, ...] = ()
    """The files that hold the rows dropped so far."""
    findings: Findings = field(default_factory=Findings)
    rows_at_once: int | None = None
    """Set where a step makes rows far larger than they were."""

    def then(self, step: Callable[..., Batch], *args: Any, **kwargs: Any) -> "Part":
        """Defer `step(batch, *args, **kwargs)`."""
        if getattr(step, "__module__", "") == "__main__" or "<" in getattr(
            step, "__qualname__", ""
        ):
            # A part travels by plain pickle, which cannot carry a script's functions or a lambda.
            from apache_beam.internal import pickler

            step = partial(_unpack_and_apply, pickler.dumps(step))
        return replace(self, steps=(*self.steps, partial(_apply, step, args, kwargs)))

    def load(self) -> Batch:
        return self._run_steps(tables.load(self.path))

    def load_in_slices(self) -> Iterator[Batch]:
        rows, size = tables.load(self.path), self.rows_at_once or self.rows
        return (self._run_steps(rows.slice(start, size)) for start in range(0, len(rows), size))

    def _run_steps(self, rows: pa.Table) -> Batch:
        batch = Batch(rows, self.texts)
        for step in self.steps:
            batch = step(batch)
        return batch

    def park(self, batch: Batch, stage: str) -> "Part":
        """Store the batch that `load` gave, so that its steps do not run again."""
        path = self.workspace.path(f"{stage}/{self.index}.arrow")
        tables.save(path, batch.rows)
        parked = replace(self, path=path, rows=len(batch), size=batch.rows.nbytes, steps=())
        return parked.account_for(batch, stage)

    def move(self, batch: Batch, stage: str) -> "Part":
        """`park`, for a step that is the only one to use this part."""
        parked = self.park(batch, stage)
        self.release()
        return parked

    def release(self) -> None:
        """Call once the rows are used up. The next file then reuses this one's disk space and memory."""
        if not self.workspace.replays:
            folder, _, name = self.path.rpartition("/")
            storage.remove_files(folder, [name])

    def account_for(self, batch: Batch, stage: str) -> "Part":
        """Take over the batch's dropped rows and findings."""
        dropped = self.dropped
        if batch.dropped:
            dropped += (self.workspace.path(f"{stage}/{self.index}.dropped.arrow"),)
            tables.save(dropped[-1], pa.concat_tables(batch.dropped))
        findings = Findings.merge([self.findings, batch.findings])
        return replace(self, dropped=dropped, findings=findings)


def _apply(
    step: Callable[..., Batch], args: tuple[Any, ...], kwargs: dict[str, Any], batch: Batch
) -> Batch:
    return step(batch, *args, **kwargs)


def _unpack_and_apply(packed: bytes, *args: Any, **kwargs: Any) -> Batch:
    from apache_beam.internal import pickler

    return pickler.loads(packed)(*args, **kwargs)
