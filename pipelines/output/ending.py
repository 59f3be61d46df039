"""What follows a graph's last findings: the manifest, and publishing."""

from dataclasses import dataclass
from typing import cast

from ...transforms.engine.errors import CorpusmillError
from ...transforms.engine.findings import Findings
from ...transforms.engine.output import read_manifest
from ...transforms.engine.resuming import load_result, save_result
from ...transforms.engine.workspace import Workspace
from ..tasks import Finisher
from .folder import OutputFolder
from .inventory import take_inventory
from .manifest import Manifest, changed_parts

_FINDINGS = "findings"


@dataclass(frozen=True)
class Ending:
    output: str
    overwrite: bool
    workspace: Workspace
    head: Manifest
    finish: Finisher

    def save(self, findings: Findings) -> None:
        """The last step of a job whose launcher waits for it, and then publishes."""
        save_result(self.workspace.path(_FINDINGS), findings)

    def saved(self) -> Findings:
        return cast(Findings, load_result(self.workspace.path(_FINDINGS)))

    def publish(self, folder: OutputFolder, findings: Findings) -> Manifest:
        manifest = self.head | self.finish(findings)
        manifest |= take_inventory(self.workspace.output_path(), findings.receipts)
        folder.publish(self.workspace.root, manifest)
        return manifest

    def publish_from_a_worker(self, findings: Findings) -> None:
        """The last step of a template's job. It can be retried, and run on two workers at once."""
        folder, root = OutputFolder(self.output, self.overwrite), self.workspace.root
        with folder.locked(root):
            if not folder.finish_publishing() and folder.is_at_work(root):
                self.publish(folder, findings)
            published = read_manifest(folder.path)
            if published is None or changed_parts(published, self.head):
                raise CorpusmillError(f"Another run took over {self.output} from this job.")
            folder.remove_work(root)
