"""The documents for people in an output folder: the card, the report and the word list."""

from typing import Any

from ...transforms.core import storage
from ...transforms.core.findings import Findings
from ...transforms.core.workspace import Workspace
from ..config import Config
from ..folder import CARD
from .card import alignment_card, dataset_card
from .page import alignment_page, corpus_page


def write_documents(
    config: Config, figures: dict[str, Any], findings: Findings, workspace: Workspace
) -> None:
    data = workspace.staged("data")
    shards = sorted(entry.path[len(data) + 1 :] for entry in storage.files_below(data))
    storage.write(workspace.staged(CARD), dataset_card(config, figures, shards).encode())
    storage.write(workspace.staged("report.html"), corpus_page(config, figures, findings).encode())


def write_alignment_documents(figures: dict[str, Any], workspace: Workspace) -> None:
    storage.write(workspace.staged(CARD), alignment_card().encode())
    storage.write(workspace.staged("report.html"), alignment_page(figures).encode())
