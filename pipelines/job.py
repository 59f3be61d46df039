"""One run from start to end: check, build the graph, run it, publish."""

from collections.abc import Callable, Mapping
from typing import Any

from ..transforms.engine import storage
from ..transforms.engine.errors import InputError, from_os_error
from .config import AlignConfig, Config
from .config_file import load_config
from .output.folder import OutputFolder
from .output.manifest import Manifest, changed_parts, manifest_head
from .runners.choice import Runner, runner_for
from .runners.imports import fetch_tokenizer
from .runners.options import credentials_of, is_set, quiet
from .runners.pool import LocalPool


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
    credentials, runner = credentials_of(config.beam), runner_for(config)
    folder = OutputFolder(config.output.path, overwrite)
    runner.check([folder.path])
    try:
        with (
            storage.using(credentials),
            LocalPool(runner.processes, credentials, on_call) as pool,
            folder.locked(),
        ):
            return _execute(config, folder, runner, pool)
    except OSError as error:
        raise from_os_error(error) from None


def _execute(
    config: Config | AlignConfig, folder: OutputFolder, runner: Runner, pool: LocalPool
) -> tuple[Manifest, bool]:
    was_interrupted = folder.finish_publishing()  # First, since the tokenizer may lie in it.
    old = folder.dataset()
    fetching = (
        pool.submit(fetch_tokenizer, config.tokenizer) if isinstance(config, Config) else None
    )
    # These import Arrow, which should wait until the worker has its first call.
    from ..transforms.engine.workspace import Workspace
    from .tasks import job_for

    job = job_for(config, folder.path)
    runner.check(job.paths())
    job.check_input()
    if job.is_small:
        pool.start_no_more()
    pool.start_ahead(job.size)
    import apache_beam as beam  # It takes as long as the worker takes to load the tokenizer.

    from ..transforms.engine.beam import LightWork
    from .output.ending import Ending

    head = manifest_head(config, job.stamps(), fetching.result() if fetching else None)
    is_template = "template_location" in config.beam
    if old and _is_done(config, folder, old, head, was_interrupted):
        folder.remove_work()
        if is_template:  # Its launch fails unless there is a job.
            runner.run(
                lambda pipeline: pipeline | "Up to date" >> beam.Create([0]) | beam.Map(str), pool
            )
        return old, was_interrupted
    # The pool ends first, so that nothing writes to a work folder that is being removed.
    with folder.work_folder() as root, pool:
        workspace = Workspace(root, runner.replays)
        job.prepare(workspace, pool.call)
        folder.check_room(job.outputs())
        ending = Ending(folder.path, folder.overwrite, workspace, head, job.finisher(workspace))

        def run_graph(last: Callable[..., None]) -> None:
            runner.run(lambda pipeline: job.build(pipeline, workspace) | LightWork(last), pool)

        if is_set(config.beam.get("dry_run")):
            run_graph(ending.save)
        elif is_template:
            folder.hand_over(root)
            try:
                run_graph(ending.publish_from_a_worker)
            except BaseException:
                with folder.locked(root):
                    folder.remove_work(root)
                raise
        else:
            try:
                run_graph(ending.save)
            finally:
                if runner.is_left_running:
                    folder.leave_work()
            return ending.publish(folder, ending.saved()), True
    return {}, False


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
