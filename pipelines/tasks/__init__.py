"""A job for each kind of config, and a class for each task."""

from collections.abc import Callable
from typing import Any, Protocol

from ...transforms.engine.findings import Findings
from ...transforms.engine.workspace import Workspace
from ...transforms.read.files import InputFile
from ..config import AlignConfig, Config

Finisher = Callable[[Findings], dict[str, Any]]
"""Stages the card and the report, and gives the manifest's figures. It can be pickled."""


class Job(Protocol):
    """Its methods are called in this order."""

    @property
    def stated(self) -> Config | AlignConfig:
        """The config for the manifest, with the defaults that follow from the input."""

    @property
    def useful_processes(self) -> int:
        """More would take longer to start than they save."""

    def paths(self) -> list[str]:
        """What the workers read."""

    def check(self, call: Callable[..., Any]) -> None:
        """Fails on what plainly cannot work. `call` runs a function in another process."""

    def stamps(self) -> dict[str, Any]:
        """Parts of the fingerprint, which change with the input."""

    def prepare(self, workspace: Workspace) -> None:
        """Stages what the workers need."""

    def outputs(self) -> list[str]:
        """Globs of the files that it can write."""

    def build(self, pipeline: Any, workspace: Workspace) -> Any:
        """The graph, which ends in one element of `Findings`."""

    def finisher(self, workspace: Workspace) -> Finisher: ...


def job_for(config: Config | AlignConfig, output: str, data: InputFile | None) -> Job:
    if isinstance(config, AlignConfig):
        from .align_job import AlignJob

        return AlignJob(config, output)
    from .corpus_job import CorpusJob

    return CorpusJob(config, output, data)
