"""One run from start to end: check, build the graph, run it, publish."""

import hashlib
import json
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from importlib.metadata import version
from typing import Any

from ..transforms.core import storage
from ..transforms.core.errors import from_os_error
from ..transforms.core.output import FORMAT_VERSION
from .config import AlignConfig, Config
from .config_file import load_config
from .folder import OutputFolder
from .local.pool import LocalPool
from .runner import beam_flags, run_graph, runner_kind

Manifest = dict[str, Any]
_LIBRARIES = (
    "corpusmill",
    "apache-beam",
    "pyarrow",
    "polars",
    "transformers",
    "tokenizers",
    "ftfy",
)


def run(config: Config | Mapping[str, Any] | str, overwrite: bool = False) -> Manifest:
    """Run a job and return its manifest. `config` may also be a mapping or a YAML file's path."""
    return execute(_as_config(config, Config), overwrite)[0]


def align(config: AlignConfig | Mapping[str, Any] | str, overwrite: bool = False) -> Manifest:
    """Like `run`, for `corpusmill align`."""
    return execute(_as_config(config, AlignConfig), overwrite)[0]


def _as_config(config: Any, model: Any) -> Any:
    if isinstance(config, model):
        return config
    return (
        load_config(None, config, model)
        if isinstance(config, Mapping)
        else load_config(config, None, model)
    )


def execute(
    config: Config | AlignConfig, overwrite: bool, on_call: Callable[[str], None] = lambda _: None
) -> tuple[Manifest, bool]:
    """The manifest, and whether this call made it. It is empty where the job was only built."""
    flags = beam_flags(config.beam)
    storage.use_beam_flags(flags)
    folder = OutputFolder(config.output.path)
    size = config.local_workers if runner_kind(config.beam) == "local" else 1
    try:
        with LocalPool(size, flags, on_call) as pool:
            return _execute(config, folder, overwrite, pool)
    except OSError as error:
        raise from_os_error(error) from None


def _execute(
    config: Config | AlignConfig, folder: OutputFolder, overwrite: bool, pool: LocalPool
) -> tuple[Manifest, bool]:
    from ..transforms.core.workspace import Workspace
    from .cluster import check_cluster
    from .tasks import job_for

    job = job_for(config, folder.path)
    check_cluster(config, [folder.path, *job.paths()])
    settings = config.model_dump(mode="json", exclude={"beam", "workers"})
    where_from = {"output": {"path"}, "input": {"paths", "target_paths"}}
    recipe = config.model_dump(mode="json", exclude={"beam": True, "workers": True, **where_from})  # type: ignore[arg-type]
    fingerprint = {"config": recipe, "corpusmill version": version("corpusmill")} | job.stamps()
    digests = {part: _digest(value) for part, value in fingerprint.items()}
    with folder.locked():
        if manifest := folder.finished(digests, overwrite):
            return manifest, False
        with folder.work_folder() as root, ThreadPoolExecutor(1) as meanwhile, pool:
            workspace = Workspace(root)
            # Beam takes as long to import as a worker takes to load the tokenizer.
            prepared = meanwhile.submit(job.prepare, workspace, pool.call)
            import apache_beam as beam

            build, result = job.graph_builder(workspace), workspace.path("findings.json")
            preparation = prepared.result()

            def whole_graph(pipeline: Any) -> None:
                _ = build(pipeline, preparation) | "Save findings" >> beam.Map(_save, result)

            if not run_graph(whole_graph, config, pool):
                return {}, False
            manifest = {
                "format_version": FORMAT_VERSION,
                "config": settings,
                "versions": {name: version(name) for name in _LIBRARIES},
                "fingerprint": digests,
            }
            manifest |= job.finish(workspace, _load(result), preparation)
            return folder.publish(workspace.staged(), manifest), True


def _digest(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:32]


def _save(findings: Any, path: str) -> None:
    storage.write(path, findings.to_json().encode())


def _load(path: str) -> Any:
    from ..transforms.core.findings import Findings

    return Findings.from_json(storage.read(path))
