"""The documents for people in an output folder: the card and the report."""

from typing import Any

from ...transforms.engine import storage
from ...transforms.engine.findings import Findings
from ...transforms.engine.output import CARD, REPORT
from ...transforms.engine.workspace import Workspace
from ..config import Config
from .card import alignment_card, dataset_card
from .page import alignment_page, corpus_page


def write_documents(
    config: Config,
    splits: list[str],
    figures: dict[str, Any],
    findings: Findings,
    workspace: Workspace,
) -> None:
    card = dataset_card(config, splits, figures, findings.receipts)
    storage.write(workspace.output_path(CARD), card.encode())
    storage.write(workspace.output_path(REPORT), corpus_page(config, figures, findings).encode())


def write_alignment_documents(
    figures: dict[str, Any], findings: Findings, workspace: Workspace
) -> None:
    storage.write(workspace.output_path(CARD), alignment_card(findings.receipts).encode())
    storage.write(workspace.output_path(REPORT), alignment_page(figures).encode())
