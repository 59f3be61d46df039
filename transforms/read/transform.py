"""The reading stage for Beam."""

import json
from dataclasses import astuple, replace

import apache_beam as beam

from ..engine import storage
from ..engine.beam import LightWork, Spread, Work
from ..engine.part import Part
from ..engine.workspace import Workspace
from .columns import Selection
from .files import InputFile, list_files, with_targets
from .numbering import number_parts
from .options import InputOptions
from .sources import ReadResult, Source, plan_sources, read_source


class ReadCorpus(beam.PTransform):
    """The start of a pipeline: gives the input's rows as parts, in the work folder."""

    def __init__(
        self,
        options: InputOptions,
        workspace: Workspace,
        selection: Selection | None = None,
        files: list[InputFile] | None = None,
    ) -> None:
        super().__init__()
        self._args = (options, selection or Selection.of(options), workspace)
        self._workspace = workspace
        # Staged, since a list of 100,000 files would not fit into a cluster's job graph.
        listed = files or with_targets(list_files(options.paths).files, options.target_paths)
        storage.write(workspace.path("files.json"), json.dumps([*map(astuple, listed)]).encode())

    def expand(self, begin: beam.pvalue.PBegin) -> beam.PCollection:
        return (
            begin
            | beam.Create([self._workspace])
            | LightWork(_plan)
            | "Sources" >> beam.FlatMap()
            | "Spread sources" >> Spread()
            | Work(read_source, *self._args)
            | beam.combiners.ToList()
            | LightWork(_number, *self._args)
            | "Parts" >> beam.FlatMap()
            | "Spread parts" >> Spread()
        )


def _staged_files(workspace: Workspace) -> list[InputFile]:
    staged = json.loads(storage.read(workspace.path("files.json")))
    return [
        replace(InputFile(*file), target=target and InputFile(*target)) for *file, target in staged
    ]


def _plan(workspace: Workspace) -> list[Source]:
    return plan_sources(_staged_files(workspace))


def _number(
    results: list[ReadResult], options: InputOptions, selection: Selection, workspace: Workspace
) -> list[Part]:
    names = [file.name for file in _staged_files(workspace)]
    return number_parts(results, names, options, selection, workspace)
