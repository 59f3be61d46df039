"""One run from start to end: check, build the graph, run it, publish."""

import hashlib
import json
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from importlib.metadata import version
from typing import TYPE_CHECKING, Any

from ..transforms.core import storage
from ..transforms.core.errors import from_os_error
from ..transforms.core.output import FORMAT_VERSION
from .cluster.checks import check_cluster
from .config import AlignConfig, Config
from .config_file import load_config
from .folder import OutputFolder
from .local.imports import fetch_tokenizer
from .local.pool import LocalPool
from .runner import beam_flags, is_set, may_replay, quiet, run_graph, runner_kind

if TYPE_CHECKING:  # It imports Arrow, which should wait until the first worker has been started.
    from ..transforms.core.workspace import Workspace

Manifest = dict[str, Any]
_FINDINGS = "findings.json"
_LIBRARIES = (
    "corpusmill",
    "apache-beam",
    "pyarrow",
    "polars",
    "transformers",
    "tokenizers",
    "ftfy",
)
_HOW_IT_RUNS = {"beam", "workers", "shared_paths"}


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
    folder = OutputFolder(config.output.path)
    check_cluster(config, [folder.path])
    size = config.local_workers if runner_kind(config.beam) == "local" else 1
    try:
        with LocalPool(size, flags, on_call) as pool:
            if isinstance(config, Config):
                pool.submit(fetch_tokenizer, config.tokenizer)
            from ..transforms.core.workspace import Workspace
            from .tasks import job_for

            job = job_for(config, folder.path)
            check_cluster(config, job.paths())
            head = _manifest_head(config, job.stamps())
            with folder.locked():
                if manifest := folder.finished(head["fingerprint"], overwrite):
                    return manifest, False
                # The pool ends first, so that nothing writes to a work folder that is being removed.
                with folder.work_folder() as root, ThreadPoolExecutor(1) as meanwhile, pool:
                    workspace = Workspace(root, may_replay(config.beam))
                    return _work(job, _Ending(folder, workspace, head), pool, meanwhile)
    except OSError as error:
        raise from_os_error(error) from None


def _manifest_head(config: Config | AlignConfig, stamps: dict[str, Any]) -> Manifest:
    """Beam's options stay out of the manifest: they can hold secrets."""
    settings = config.model_dump(mode="json", exclude=_HOW_IT_RUNS)
    # Paths can be spelled in many ways; the stamps stand for them.
    places: Any = {"output": {"path"}, "input": {"paths", "target_paths"}}
    recipe = config.model_dump(mode="json", exclude=dict.fromkeys(_HOW_IT_RUNS, True) | places)
    parts = {"config": recipe, "corpusmill version": version("corpusmill"), **stamps}
    return {
        "format_version": FORMAT_VERSION,
        "config": settings,
        "versions": {name: version(name) for name in _LIBRARIES},
        "fingerprint": {
            name: hashlib.sha256(json.dumps(part, sort_keys=True).encode()).hexdigest()[:32]
            for name, part in parts.items()
        },
    }


@dataclass(frozen=True)
class _Ending:
    folder: OutputFolder
    workspace: "Workspace"
    head: Manifest

    def publish(self, findings: Any, finish: Callable[[Any], Manifest]) -> Manifest:
        return self.folder.publish(self.workspace.staged(), self.head | finish(findings))

    def publish_from_a_worker(self, findings: Any, finish: Callable[[Any], Manifest]) -> None:
        """A template's launcher is gone before its job starts. This step may be retried."""
        if self.folder.is_at_work(self.workspace.root):
            self.publish(findings, finish)
        self.folder.remove_work(self.workspace.root)

    def save(self, findings: Any) -> None:
        storage.write(self.workspace.path(_FINDINGS), findings.to_json().encode())


def _work(
    job: Any, ending: _Ending, pool: LocalPool, meanwhile: ThreadPoolExecutor
) -> tuple[Manifest, bool]:
    from ..transforms.core.findings import Findings

    workspace, options = ending.workspace, job.config.beam
    # Importing Beam and building the graph take as long as a worker takes to load the tokenizer.
    preparing = meanwhile.submit(job.prepare, workspace, pool.call)
    import apache_beam as beam

    if runner_kind(options) == "local":
        if job.is_small:
            pool.start_no_more()
        pool.start_ahead(job.size)
        pool.hold_until(preparing)
    else:
        preparing.result()
    finish, is_template = job.finisher(workspace, preparing), "template_location" in options
    last = beam.Map(ending.publish_from_a_worker, finish) if is_template else beam.Map(ending.save)
    run_graph(lambda p: job.build(p, workspace, preparing) | "End" >> last, job.config, pool)
    if is_set(options.get("dry_run")):
        return {}, False
    if is_template:
        ending.folder.leave_work()
        return {}, False
    findings = Findings.from_json(storage.read(workspace.path(_FINDINGS)))
    return ending.publish(findings, finish), True
