"""Runs a graph in this process, with the heavy calls in the pool's."""

from collections.abc import Callable, Iterable
from typing import Any

from ...transforms.engine import executor
from ...transforms.engine.beam_internals import prompt_bundles
from ..config import JobOptions
from .failures import unwrapped
from .options import NO_TYPE_CHECKS, beam_flags
from .pool import LocalPool


class Local:
    is_left_running = False

    def __init__(self, options: JobOptions) -> None:
        self._options = options
        self.processes = options.local_workers
        self._replays = "direct_runner_bundle_repeat" in options.beam

    def check(self, paths: Iterable[str]) -> None:
        """The workers see what this process sees."""

    def run(self, build: Callable[[Any], Any], pool: LocalPool) -> None:
        pool.start_ahead()
        import apache_beam as beam
        from apache_beam.options.pipeline_options import PipelineOptions
        from apache_beam.runners.portability.fn_api_runner import FnApiRunner

        # The name DirectRunner would first download Prism. Other modes than this one open ports.
        ours = ["--direct_num_workers=1", "--direct_running_mode=in_memory", *NO_TYPE_CHECKS]
        flags = beam_flags({name: v for name, v in self._options.beam.items() if name != "runner"})
        pipeline = beam.Pipeline(FnApiRunner(), PipelineOptions([*flags, *ours]))
        try:
            with unwrapped(), executor.using(pool, self._replays), prompt_bundles():
                build(pipeline)
                pipeline.run().wait_until_finish()
        except Exception as error:
            raise pool.failure or error from None
