"""One run from start to end: check, build the graph, run it, publish."""

import tempfile
from collections.abc import Callable
from functools import partial
from typing import Any, cast

from ..transforms.engine import storage
from ..transforms.engine.errors import InputError, from_os_error
from ..transforms.engine.fingerprint import code_fingerprint, fingerprint
from ..transforms.engine.workspace import Workspace
from .config import AlignConfig, Config
from .config_file import GivenConfig, as_config
from .output import earlier_work
from .output.ending import Ending
from .output.folder import OutputFolder
from .output.manifest import Manifest, changed_parts, manifest_head
from .runners.choice import Runner, runner_for
from .runners.options import credentials_of, is_set, quiet
from .runners.pool import Watcher, call_in_own_process
from .tasks import Job, given_data, job_for

_ABOUT_FILES = ("format", "delimiter", "quote", "records")


def run(config: GivenConfig, overwrite: bool = False, *, data: Any = None) -> Manifest:
    """Run a job and return its manifest. `config` may also be a mapping or a YAML file's path.

    `data` takes the place of the input's files: a frame, a Dataset, or a list of texts or dicts.
    """
    if data is None:
        return execute(as_config(config, Config), overwrite)[0]
    no_files = dict.fromkeys(_ABOUT_FILES) | {
        "columns": (),
        "splits": {},
        "target_paths": (),
        "encoding": "utf-8",
    }
    settings = {f"input.{key}": value for key, value in no_files.items()}
    config = as_config(config, Config, settings | {"input.paths": given_data.NAME})
    return execute(config, overwrite, data=data)[0]


def align(config: GivenConfig, overwrite: bool = False) -> Manifest:
    """Like `run`, for `corpusmill align`."""
    return execute(as_config(config, AlignConfig), overwrite)[0]


@quiet()
def execute(
    config: Config | AlignConfig,
    overwrite: bool,
    watch: Watcher | None = None,
    data: Any = None,
) -> tuple[Manifest, bool]:
    """The manifest, and whether this call made it. It is empty where the job was only built."""
    credentials, runner = credentials_of(config.beam), runner_for(config)
    folder = OutputFolder(config.output.path, overwrite)
    runner.check([folder.path])
    try:
        with storage.using(credentials), tempfile.TemporaryDirectory() as scratch, folder.locked():
            was_interrupted = folder.finish_publishing()  # First: the tokenizer may lie in it.
            old = folder.dataset()
            rows = None if data is None else given_data.save(data, cast(Config, config), scratch)
            job = job_for(config, folder.path, rows)
            cache = _cache_of(config, folder)
            runner.check([*job.paths(), *filter(None, [cache])])
            with runner.started(job.useful_processes, watch):
                job.check(partial(call_in_own_process, credentials))
                head = manifest_head(job.stated, job.stamps())
                if old and _is_done(config, folder, old, head, was_interrupted):
                    folder.remove_work()
                    if "template_location" in config.beam:  # Its launch fails without a job.
                        runner.run(_nothing)
                    return old, was_interrupted
                name = fingerprint(head["fingerprint"], code_fingerprint(), folder.path, cache)
                with folder.work_folder(name) as root:
                    workspace = Workspace(root, resumes=True, cache=cache)
                    manifest = _make(config, job, head, folder, workspace, runner)
                return manifest, bool(manifest)
    except OSError as error:
        raise from_os_error(error) from None


def _make(
    config: Config | AlignConfig,
    job: Job,
    head: Manifest,
    folder: OutputFolder,
    workspace: Workspace,
    runner: Runner,
) -> Manifest:
    job.prepare(workspace)
    folder.check_room(job.outputs())
    ending = Ending(folder.path, folder.overwrite, workspace, head, job.finisher(workspace))

    def build(last: Callable[..., None], pipeline: Any) -> None:
        from ..transforms.engine.beam import LightWork, checkpoints_of

        _ = job.build(pipeline, workspace) | LightWork(last)
        earlier_work.announce(checkpoints_of(pipeline))

    if is_set(config.beam.get("dry_run")):
        runner.run(partial(build, ending.save))
        return {}
    if "template_location" in config.beam:
        folder.hand_over(workspace.root)
        try:
            runner.run(partial(build, ending.publish_from_a_worker))
        except BaseException:
            with folder.locked(workspace.root):
                folder.remove_work(workspace.root)
            raise
        return {}
    try:
        runner.run(partial(build, ending.save))
    except BaseException as failure:
        if runner.is_left_running:
            folder.leave_work()
        elif earlier_work.can_be_resumed(failure):
            folder.keep_finished_work()
        raise
    return ending.publish(folder, ending.saved())


def _nothing(pipeline: Any) -> None:
    import apache_beam as beam

    _ = pipeline | "Up to date" >> beam.Create([0]) | beam.Map(str)


def _cache_of(config: Config | AlignConfig, folder: OutputFolder) -> str | None:
    if not isinstance(config, Config) or config.cache is None:
        return None
    cache = storage.absolute(config.cache)
    roots = [storage.split_glob(storage.absolute(path))[0] for path in config.input.all_paths]
    if any(storage.is_within(cache, place) for place in (folder.path, *roots)):
        raise InputError(f"The cache {config.cache} lies in the input or the output. Move it.")
    return cache


def _is_done(
    config: Config | AlignConfig,
    folder: OutputFolder,
    old: Manifest,
    head: Manifest,
    was_interrupted: bool,
) -> bool:
    """Whether `old` is this very job's result. Raises if it is another's, and has to stay."""
    changed = changed_parts(old, head)
    if (
        was_interrupted
        and isinstance(config, Config)
        and changed == ["tokenizer"]
        and config.tokenizer
    ):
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
