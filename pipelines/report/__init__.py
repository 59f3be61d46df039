"""The documents for people in an output folder: the card, the report and the word list."""

from typing import Any

from ...transforms.core import storage
from ...transforms.core.findings import Findings
from ...transforms.core.output import CARD, REPORT
from ...transforms.core.workspace import Workspace
from ..config import Config
from .card import alignment_card, dataset_card
from .page import alignment_page, corpus_page


def write_documents(
    config: Config, figures: dict[str, Any], findings: Findings, workspace: Workspace
) -> None:
    card = dataset_card(config, figures, findings.receipts)
    storage.write(workspace.staged(CARD), card.encode())
    storage.write(workspace.staged(REPORT), corpus_page(config, figures, findings).encode())


def write_alignment_documents(
    figures: dict[str, Any], findings: Findings, workspace: Workspace
) -> None:
    storage.write(workspace.staged(CARD), alignment_card(findings.receipts).encode())
    storage.write(workspace.staged(REPORT), alignment_page(figures).encode())
