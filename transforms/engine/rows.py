"""What a collection of parts knows about itself while the graph is built."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, TypeVar

import apache_beam as beam

from .batch import DERIVED, WHOLE_TEXT, plain_name
from .beam import Pick, Work, count_rows
from .checkpoint import Checkpoint
from .errors import InputError
from .fingerprint import fingerprint
from .options import Options
from .part import Part
from .step import PendingSteps, Step

Description = TypeVar("Description")


def described(collection: beam.PCollection, description: Any) -> beam.PCollection:
    collection.corpusmill = description
    return collection


def description_of(collection: Any, kind: type[Description], problem: str) -> Description:
    found = getattr(collection, "corpusmill", None)
    if not isinstance(found, kind):
        raise InputError(problem)
    return found


@dataclass(frozen=True)
class Rows:
    parts: beam.PCollection
    stored: Checkpoint
    """Where the parts' files lie."""
    pending: PendingSteps
    columns: frozenset[str]
    """Those that the rows have once the pending steps have run."""
    from_files: bool
    """If not, the input's columns show only at run time, and a row has no file to name."""
    deliveries: tuple[str, ...] = ()
    """The fingerprints of what is delivered to pending steps."""
    dropped: tuple[beam.PCollection, ...] = ()
    findings: tuple[beam.PCollection, ...] = ()
    """Like `dropped`: from every checkpoint so far."""
    quoted_by: str | None = None
    """The first step that may have set text aside, as a dropped row or an example."""
    cleaned_with: Options | None = None
    has_copies: bool = True
    training_split: str | None = None
    """Set once each part holds the rows of one split."""
    packer: Callable[..., Any] | None = None
    """Gives what makes blocks of a shard's tokenized rows, as they are written."""
    has_documents: bool = False
    """Whether each row has all its ids, and then the one that ends a document."""

    @staticmethod
    def of(collection: Any, stage: str) -> "Rows":
        return description_of(
            collection,
            Rows,
            f"{stage} takes what ReadCorpus, FromRows or another of corpusmill's stages gives. Put "
            "FromRows(work_folder) before it. Between two stages, use Apply and not beam.Map.",
        )

    def collection(self) -> beam.PCollection:
        """A new one, so that two branches from the same parts each have their own description."""
        parts = self.parts | "Parts" >> beam.Map(_same).with_output_types(Part)
        return described(parts, replace(self, parts=parts))

    def require(self, user: str, *columns: str) -> None:
        for column in columns:
            is_there = column in self.columns or plain_name(column) in self.columns
            if not is_there and (self.from_files or column == plain_name(column)):
                raise InputError(
                    f'{user} needs the column "{plain_name(column)}", which these rows lack. '
                    "For a column of the input, name it in keep_columns."
                )

    def then(self, step: Step) -> "Rows":
        self.require(f"The step `{step.name}`", *step.needs)
        columns = self.columns
        if step.quotes_text and WHOLE_TEXT in columns:
            raise InputError(
                f"The step `{step.name}` can drop rows, and these are cut into windows. "
                "Put it before Tokenize."
            )
        if step.changes_text:
            if "input_ids" in columns:
                raise InputError(
                    f"The step `{step.name}` can change the text, and the ids would then be those "
                    "of the old text. Put it before Tokenize."
                )
            columns = frozenset(name for name in columns if not name.startswith(DERIVED))
        return replace(
            self,
            pending=replace(self.pending, steps=(*self.pending.steps, step)),
            columns=columns.union(step.gives),
            quoted_by=self.quoted_by or (step.name if step.quotes_text else None),
        )

    def then_with_each(self, step: Step, deliveries: beam.PCollection) -> "Rows":
        """`deliveries` has each part with a value for the step, which follows from `stored`."""
        parts = deliveries | f"For {step.name}" >> beam.Map(_deliver_pair, len(self.pending.steps))
        return replace(self, parts=parts).then(step)

    def then_with(self, step: Step, value: beam.PCollection, made_by: str) -> "Rows":
        """`value` has one element for the step, and `made_by` is the fingerprint of its making."""
        side, number = beam.pvalue.AsSingleton(value), len(self.pending.steps)
        parts = self.parts | f"For {step.name}" >> beam.Map(_deliver, side, number)
        return replace(self, parts=parts, deliveries=(*self.deliveries, made_by)).then(step)

    def checkpoint(self, name: str, *work: Any, is_cached: bool = False) -> Checkpoint:
        """For work on these rows. `work` is all else that decides its result."""
        so_far = fingerprint(self.pending.steps, self.deliveries)
        return self.stored.followed_by(name, so_far, work, is_cached=is_cached)

    def read(
        self,
        checkpoint: Checkpoint,
        function: Callable[..., Any],
        *args: Any,
        grouped: beam.PCollection | None = None,
    ) -> beam.PCollection:
        """Calls `function(part, pending, checkpoint, *args)` on each part, or on each of its groups."""
        label = " + ".join([*(step.name for step in self.pending.steps), function.__name__])
        work = Work(checkpoint, function, self.pending, checkpoint, *args, reads=self.stored)
        return (self.parts if grouped is None else grouped) | label.replace("/", " ") >> work

    def accounting_for(self, saved: beam.PCollection) -> "Rows":
        """Takes over the dropped rows and the findings of a collection of `Saved`."""
        number = len(self.dropped)
        dropped = saved | f"Dropped {number}" >> Pick("dropped")
        findings = saved | f"Findings {number}" >> Pick("findings")
        counted = findings | f"Count {number}" >> beam.Map(count_rows)
        return replace(self, dropped=(*self.dropped, dropped), findings=(*self.findings, counted))

    def stored_in(self, checkpoint: Checkpoint, saved: beam.PCollection) -> "Rows":
        """The rows as `read` has saved them there, with no step pending."""
        return replace(
            self.accounting_for(saved),
            parts=saved | f"Parts of {checkpoint.name}" >> Pick("parts"),
            stored=checkpoint,
            pending=replace(self.pending, steps=()),
            deliveries=(),
        )


def _same(part: Part) -> Part:
    return part


def _deliver(part: Part, value: Any, step: int) -> Part:
    return replace(part, delivered=part.delivered | {step: value})


def _deliver_pair(delivery: tuple[Part, Any], step: int) -> Part:
    return _deliver(*delivery, step)


class Stage(beam.PTransform):
    """Parts in, parts out. A wrong order fails while the graph is built."""

    def expand(self, parts: beam.PCollection) -> beam.PCollection:
        return self.apply_to(Rows.of(parts, type(self).__name__)).collection()

    def apply_to(self, rows: Rows) -> Rows:
        raise NotImplementedError

    def refuse_split_rows(self, rows: Rows) -> None:
        if rows.training_split is not None:
            raise InputError(
                f"{type(self).__name__} needs all rows together. Put it before SplitRows."
            )


class Steps(Stage):
    """Adds steps to the pending ones. They cost nothing until the next checkpoint loads the rows."""

    def __init__(self, *steps: Step) -> None:
        super().__init__()
        self._steps = steps

    def apply_to(self, rows: Rows) -> Rows:
        for step in self._steps:
            rows = rows.then(step)
        return rows
