"""What an alignment checks before its graph, and writes after it."""

from collections.abc import Callable
from dataclasses import asdict
from functools import partial
from typing import Any

from ...transforms.align.figures import Coverage, SearchFigures
from ...transforms.align.indexing import Inputs
from ...transforms.align.options import AlignOptions
from ...transforms.align.steps import LEXICON
from ...transforms.align.vectors import inspect
from ...transforms.align.word_lists import read_pairs
from ...transforms.engine.errors import InputError
from ...transforms.engine.findings import Findings
from ...transforms.engine.output import CARD, REPORT
from ...transforms.engine.workspace import Workspace
from ...transforms.read.files import InputFile, list_files
from ...transforms.read.sources import most_readers
from ...transforms.write.formats import DROPPED_FILES
from ..config import AlignConfig
from ..report.documents import write_alignment_documents
from . import Finisher


class AlignJob:
    def __init__(self, config: AlignConfig, output: str) -> None:
        self.config = self.stated = config
        keys = ("source", "target", "dictionary", "test", "words")
        given = {key: getattr(config, key) for key in keys}
        self._files = {key: _one_file(path, output) for key, path in given.items() if path}
        self.useful_processes = most_readers(list(self._files.values()))

    def paths(self) -> list[str]:
        return [file.path for file in self._files.values()]

    def stamps(self) -> dict[str, Any]:
        return {"input": [(file.path, file.size, file.stamp) for file in self._files.values()]}

    def check(self, call: Callable[..., Any]) -> None:
        lists = dict(self._files)
        sides = [inspect(lists.pop("source")), inspect(lists.pop("target"))]
        if self.config.method == "procrustes" and sides[0].dimensions > sides[1].dimensions:
            raise InputError(
                f"No rotation takes {sides[0].dimensions} dimensions into {sides[1].dimensions}. "
                "Leave out `method`, or choose least_squares."
            )
        read_pairs(lists["dictionary"])
        self._inputs = Inputs(sides, lists)

    def prepare(self, workspace: Workspace) -> None:
        """The workers need only the input."""

    def outputs(self) -> list[str]:
        losses = ["loss.csv"] if self.config.method == "gradient_descent" else []
        vectors = ["source.vec", "target.vec", "mapping.npz"]
        return [CARD, REPORT, DROPPED_FILES, LEXICON, *vectors, *losses]

    def build(self, pipeline: Any, workspace: Workspace) -> Any:
        from ...transforms.align.transform import AlignVectors

        # Without `beam`, whose options can hold secrets.
        options = AlignOptions(
            **{key: getattr(self.config, key) for key in AlignOptions.model_fields}
        )
        return pipeline | AlignVectors(self._inputs, options, workspace)

    def finisher(self, workspace: Workspace) -> Finisher:
        return partial(_finish, workspace)


def _finish(workspace: Workspace, findings: Findings) -> dict[str, Any]:
    figures: dict[str, Any] = {
        "rows": findings.row_figures,
        "coverage": {name: asdict(found) for name, found in findings.each(Coverage).items()},
        "notices": sorted(findings.notices),
    }
    search = findings.get(SearchFigures)
    if search.test_words:
        figures["test_words"] = search.test_words
        figures |= {f"precision_at_{k}": search.right[k] / search.test_words for k in (1, 5)}
    if search.checked_queries:
        figures["recall_at_1"] = search.found_exact_best / search.checked_queries
    write_alignment_documents(figures, findings, workspace)
    return figures


def _one_file(path: str, output: str) -> InputFile:
    files = list_files([path], output).files
    if len(files) > 1:
        raise InputError(f"{path} stands for {len(files):,} files. Name one.")
    return files[0]
