"""One run from start to end: check, build the graph, run it, publish."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from ..transforms.core import storage
from ..transforms.core.errors import InputError, from_os_error
from .cluster.checks import check_cluster
from .config import AlignConfig, Config
from .config_file import load_config
from .local.imports import fetch_tokenizer
from .local.pool import LocalPool
from .manifest import Manifest, changed_parts, manifest_head
from .output.folder import OutputFolder
from .runner import beam_flags, is_set, may_replay, quiet, run_graph, runner_kind

if TYPE_CHECKING:  # They import Arrow, which should wait until the first worker has been started.
    from ..transforms.core.findings import Findings
    from ..transforms.core.workspace import Workspace
    from .tasks import Finisher, Job

_FINDINGS = "findings.json"


def run(config: Config | Mapping[str, Any] | str, overwrite: bool = False) -> Manifest:
    """Run a job and return its manifest. `config` may also be a mapping or a YAML file's path."""
    return execute(_as_config(config, Config), overwrite)[0]


def align(config: AlignConfig | Mapping[str, Any] | str, overwrite: bool = False) -> Manifest:
    """Like `run`, for `corpusmill align`."""
    return execute(_as_config(config, AlignConfig), overwrite)[0]


def _as_config(config: Any, model: Any) -> Any:
    if isinstance(config, model):
        return config
    path, settings = (None, config) if isinstance(config, Mapping) else (config, None)
    return load_config(path, settings, model)


@quiet()
def execute(
    config: Config | AlignConfig, overwrite: bool, on_call: Callable[[str], None] = lambda _: None
) -> tuple[Manifest, bool]:
    """The manifest, and whether this call made it. It is empty where the job was only built."""
    flags = beam_flags(config.beam)
    storage.use_beam_flags(flags)
    folder = OutputFolder(config.output.path, overwrite)
    check_cluster(config, [folder.path])
    size = config.local_workers if runner_kind(config.beam) == "local" else 1
    try:
        with LocalPool(size, flags, on_call) as pool, folder.locked():
            return _execute(config, folder, pool)
    except OSError as error:
        raise from_os_error(error) from None


def _execute(
    config: Config | AlignConfig, folder: OutputFolder, pool: LocalPool
) -> tuple[Manifest, bool]:
    was_interrupted = folder.finish_publishing()  # First, since the tokenizer may lie in it.
    old = folder.dataset()
    fetching = (
        pool.submit(fetch_tokenizer, config.tokenizer) if isinstance(config, Config) else None
    )
    from ..transforms.core.workspace import Workspace
    from .tasks import job_for

    job = job_for(config, folder.path)
    check_cluster(config, job.paths())
    job.check_input()
    if job.is_small:
        pool.start_no_more()
    pool.start_ahead(job.size)
    import apache_beam  # noqa: F401  # It takes as long as the worker takes to load the tokenizer.

    head = manifest_head(config, job.stamps(), fetching.result() if fetching else None)
    if old and _is_done(config, folder, old, head, was_interrupted):
        folder.remove_work()
        return old, was_interrupted
    # The pool ends first, so that nothing writes to a work folder that is being removed.
    with folder.work_folder() as root, pool:
        workspace = Workspace(root, may_replay(config.beam))
        job.prepare(workspace, pool.call)
        folder.check_room(job.outputs())
        return _work(config, job, _Ending(folder, workspace, head, job.finisher(workspace)), pool)


def _is_done(
    config: Config | AlignConfig,
    folder: OutputFolder,
    old: Manifest,
    head: Manifest,
    was_interrupted: bool,
) -> bool:
    """Whether `old` is this very job's result. Raises if it is another's, and has to stay."""
    changed = changed_parts(old, head)
    if was_interrupted and isinstance(config, Config) and changed == ["tokenizer"]:
        # Publishing has just replaced the tokenizer that the job started from.
        changed = [] if storage.is_within(config.tokenizer, folder.path) else changed
    if folder.overwrite:
        return was_interrupted and not changed
    if changed:
        raise InputError(
            f"{folder.given} holds a finished dataset, and the {' and the '.join(changed)} "
            "changed since. Replace it with --overwrite, or choose another --output."
        )
    return folder.is_whole(old)


@dataclass(frozen=True)
class _Ending:
    folder: OutputFolder
    workspace: "Workspace"
    head: Manifest
    finish: "Finisher"

    def publish(self, findings: "Findings") -> Manifest:
        from .output.inventory import take_inventory

        manifest = self.head | self.finish(findings)
        manifest |= take_inventory(self.workspace.staged(), findings.receipts)
        self.folder.publish(self.workspace.root, manifest)
        return manifest

    def publish_from_a_worker(self, findings: "Findings") -> None:
        """A template's launcher is gone before its job starts. This step may be retried."""
        if not self.folder.finish_publishing() and self.folder.is_at_work(self.workspace.root):
            self.publish(findings)
        self.folder.remove_work()


def _save(findings: "Findings", workspace: "Workspace") -> None:
    storage.write(workspace.path(_FINDINGS), findings.to_json().encode())


def _work(
    config: Config | AlignConfig, job: "Job", ending: _Ending, pool: LocalPool
) -> tuple[Manifest, bool]:
    import apache_beam as beam

    from ..transforms.core.findings import Findings

    workspace, is_template = ending.workspace, "template_location" in config.beam
    last = beam.Map(ending.publish_from_a_worker) if is_template else beam.Map(_save, workspace)
    run_graph(lambda pipeline: job.build(pipeline, workspace) | "End" >> last, config, pool)
    if is_set(config.beam.get("dry_run")):
        return {}, False
    if is_template:
        ending.folder.leave_work()
        return {}, False
    return ending.publish(Findings.from_json(storage.read(workspace.path(_FINDINGS)))), True
