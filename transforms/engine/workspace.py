"""Where a pipeline keeps its files."""

import os
from dataclasses import dataclass

from . import storage


@dataclass(frozen=True)
class Workspace:
    root: str
    """A folder that every worker can reach."""
    resumes: bool = False
    """Whether work that is marked as done there may be used again. `run` decides that."""
    cache: str | None = None
    """A folder for the checkpoints that are to outlive the run."""

    @staticmethod
    def of(given: "Workspace | str | os.PathLike[str]") -> "Workspace":
        if isinstance(given, Workspace):
            return given
        return Workspace(storage.absolute(os.fspath(given)))

    def path(self, name: str) -> str:
        return f"{self.root}/{name}"

    def output_path(self, name: str = "") -> str:
        """Where a file of the output waits until the whole of it is ready."""
        return self.path(f"output/{name}").rstrip("/")
