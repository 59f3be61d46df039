"""Picks the runner that Beam's options name."""

from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager
from typing import Any, Protocol

from ...transforms.engine.errors import InputError, suggestion
from ..config import JobOptions
from .cluster import Cluster
from .dataflow import Dataflow
from .flink import Flink
from .local import Local
from .pool import Watcher

_CLUSTERS = {
    "FlinkRunner": Flink,
    "DataflowRunner": Dataflow,
    "PortableRunner": Cluster,
    "PrismRunner": Cluster,
}
_LOCAL = ("direct", "fnapi", "local", "switchingdirect")


class Runner(Protocol):
    def check(self, paths: Iterable[str]) -> None:
        """Refuses options that cannot work, and paths that the workers cannot reach."""

    def started(self, most_processes: int, watch: Watcher | None) -> AbstractContextManager[None]:
        """Gets ready for one `run`, which has to come within this context."""

    def run(self, build: Callable[[Any], Any]) -> None:
        """Returns once the job is done. After an error the job has ended, or `is_left_running`."""

    is_left_running: bool


def runner_for(options: JobOptions) -> Runner:
    name = str(options.beam.get("runner", "local"))
    kind = name.lower().removesuffix("runner")
    if kind in _LOCAL:
        return Local(options)
    for known, cluster in _CLUSTERS.items():
        if known.lower() == f"{kind}runner":
            return cluster(options)
    names = ["DirectRunner", *_CLUSTERS]
    hint = suggestion(name, names) or f" Choose one of {', '.join(names)}."
    raise InputError(f"{name} is not a known runner.{hint}")
