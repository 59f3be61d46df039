"""The reading stage for Beam."""

import json
import os
from dataclasses import astuple, replace
from typing import Any

import apache_beam as beam

from ..engine import storage
from ..engine.beam import LightWork, Spread, Work
from ..engine.checkpoint import Checkpoint, Saved
from ..engine.errors import InputError
from ..engine.rows import Rows
from ..engine.step import PendingSteps
from ..engine.workspace import Workspace
from .columns import Selection
from .files import InputFile, list_files, with_targets
from .numbering import number_parts, numbering_step
from .options import InputOptions
from .sources import ReadResult, Source, plan_sources, read_source

_FILES = "files.json"


class ReadCorpus(beam.PTransform):
    """The start of a pipeline: gives the rows of the input's files as parts."""

    def __init__(
        self,
        options: InputOptions,
        work_folder: Workspace | str | os.PathLike[str],
        selection: Selection | None = None,
        files: list[InputFile] | None = None,
    ) -> None:
        super().__init__()
        self._options, self._workspace = options, Workspace.of(work_folder)
        self._selection = selection or Selection.of(options)
        if options.splits and not files:
            raise InputError("ReadCorpus reads `paths`. For `splits`, use `run`.")
        self._files = files or with_targets(
            list_files(options.paths, as_documents=options.has_documents).files,
            options.target_paths,
        )

    def expand(self, begin: beam.pvalue.PBegin) -> beam.PCollection:
        options, selection = self._options, self._selection
        inputs: Any = [file.identity for file in self._files]
        form = options.model_dump(mode="json", exclude={"paths", "splits", "target_paths"})
        checkpoint = Checkpoint.first(
            self._workspace, "read", inputs, form, selection, is_cached=True
        )
        # In a file, since a list of 100,000 files would not fit into a cluster's job graph.
        storage.write(checkpoint.path(_FILES), json.dumps([*map(astuple, self._files)]).encode())
        numbered = (
            begin
            | beam.Create([checkpoint])
            | LightWork(_plan)
            | beam.FlatMap()
            | "Spread sources" >> Spread()
            | Work(checkpoint, read_source, options, selection, checkpoint)
            | beam.combiners.ToList()
            | LightWork(_number, options, selection, checkpoint)
        )
        return first_rows(numbered, checkpoint, options, selection, from_files=True)


def first_rows(
    numbered: beam.PCollection,
    checkpoint: Checkpoint,
    options: InputOptions,
    selection: Selection,
    from_files: bool,
) -> beam.PCollection:
    """`numbered` has one element, which `number_parts` gave."""
    pending = PendingSteps(tuple(selection.texts), checkpoint.layout_file)
    rows = Rows(numbered, checkpoint, pending, frozenset(selection.names), from_files)
    rows = rows.stored_in(checkpoint, numbered).then(numbering_step(options.max_row_bytes))
    return replace(rows, parts=rows.parts | "Spread parts" >> Spread()).collection()


def _listed_files(checkpoint: Checkpoint) -> list[InputFile]:
    listed = json.loads(storage.read(checkpoint.path(_FILES)))
    return [
        replace(InputFile(*file), target=target and InputFile(*target)) for *file, target in listed
    ]


def _plan(checkpoint: Checkpoint) -> list[Source]:
    return plan_sources(_listed_files(checkpoint))


def _number(
    results: list[ReadResult], options: InputOptions, selection: Selection, checkpoint: Checkpoint
) -> Saved:
    names = [file.name for file in _listed_files(checkpoint)]
    return number_parts(results, names, options, selection, checkpoint)
