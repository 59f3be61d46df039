"""The stage of `task: classification` that makes labels, for Beam."""

import json

from ..engine import storage
from ..engine.beam import LightWork, MergeFindings
from ..engine.checkpoint import Checkpoint
from ..engine.findings import Findings
from ..engine.output import LABELS_FILE
from ..engine.rows import Rows, Stage
from .classes import Classes, LabelsSeen, labelling_step, see_labels, settle_classes
from .values import LabelReader


class LabelRows(Stage):
    """Adds `labels`, and writes the one list of classes of all shards."""

    def __init__(self, reader: LabelReader) -> None:
        super().__init__()
        self._reader = reader

    def apply_to(self, rows: Rows) -> Rows:
        checkpoint = rows.checkpoint("classes", self._reader)
        seen = rows.read(checkpoint, see_labels, self._reader) | MergeFindings()
        classes = seen | LightWork(_write_classes, self._reader, checkpoint)
        return rows.then_with(labelling_step(), classes, checkpoint.fingerprint)


def _write_classes(seen: Findings, reader: LabelReader, checkpoint: Checkpoint) -> Classes:
    classes = settle_classes(seen.get(LabelsSeen), reader)
    storage.write(checkpoint.output_path(LABELS_FILE), json.dumps(classes.names).encode())
    return classes
