"""All that reaches past Beam's public interface. This is why its minor version is pinned."""

import contextlib
import sys
from collections.abc import Iterator
from functools import partialmethod
from typing import Any

LISTENER_THREAD = "wait_until_finish_read"
"""The name of the thread in which Beam reads a portable job's messages."""
_SAMPLING_PERIOD_MS = 5


def option_parser() -> tuple[Any, dict[str, Any]]:
    """A parser of all Beam's options, and argparse's action for each flag."""
    from apache_beam.options.pipeline_options import PipelineOptions, _BeamArgumentParser

    parser = _BeamArgumentParser(
        allow_abbrev=False, exit_on_error=False, conflict_handler="resolve"
    )
    for group in PipelineOptions.__subclasses__():
        group._add_argparse_args(parser)
    return parser, parser._option_string_actions


def options_of_the_pipeline() -> Any:
    """Those that Beam's own file systems would use here, if Beam is loaded at all."""
    if "apache_beam" not in sys.modules:
        return None
    from apache_beam.io.filesystems import FileSystems
    from apache_beam.options.value_provider import RuntimeValueProvider

    return FileSystems._pipeline_options or RuntimeValueProvider.runtime_options


def view_of(options: Any, group: Any) -> Any:
    """`options` are `PipelineOptions`, or the dict of them that a worker can have."""
    from apache_beam.io.aws.clients.client_options import view_options

    return view_options(options, group)


def s3_client_arguments(options: Any) -> dict[str, Any]:
    from apache_beam.io.aws.clients.client_options import get_client_kwargs
    from apache_beam.options.pipeline_options import S3Options

    return dict(get_client_kwargs(options, S3Options))


def portable_job_id(result: Any) -> str:
    return str(result._job_id)


def run_sdk_worker() -> None:
    from apache_beam.runners.worker import sdk_worker_main

    sdk_worker_main.main([])


def start_worker_pool(host: str, port: int, boot: str) -> Any:
    from apache_beam.runners.worker.worker_pool_main import BeamFnExternalWorkerPoolServicer as Pool

    return Pool.start(use_process=True, port=port, container_executable=boot, host=host)[1]


@contextlib.contextmanager
def prompt_bundles() -> Iterator[None]:
    """A bundle ends only when its profiling thread next wakes, by default after up to 0.2 s.

    All workers would be idle for that long after each stage, and Beam has no option for it.
    """
    from apache_beam.runners.worker.statesampler import StateSampler

    original = StateSampler.__init__
    StateSampler.__init__ = partialmethod(original, sampling_period_ms=_SAMPLING_PERIOD_MS)
    try:
        yield
    finally:
        StateSampler.__init__ = original
