"""Runs a graph in this process, with the heavy calls in the pool's."""

import contextlib
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from ...transforms.engine import executor
from ...transforms.engine.beam_internals import prompt_bundles
from ..config import JobOptions
from .failures import unwrapped
from .options import NO_TYPE_CHECKS, beam_flags, credentials_of
from .pool import LocalPool, Watcher


class Local:
    is_left_running = False

    def __init__(self, options: JobOptions) -> None:
        self._options = options
        self._replays = "direct_runner_bundle_repeat" in options.beam

    def check(self, paths: Iterable[str]) -> None:
        """The workers see what this process sees."""

    @contextlib.contextmanager
    def started(self, most_processes: int, watch: Watcher | None) -> Iterator[None]:
        size = min(self._options.local_workers, most_processes)
        with LocalPool(size, credentials_of(self._options.beam), watch) as self._pool:
            self._pool.start_ahead()
            yield

    def run(self, build: Callable[[Any], Any]) -> None:
        import apache_beam as beam
        from apache_beam.options.pipeline_options import PipelineOptions
        from apache_beam.runners.portability.fn_api_runner import FnApiRunner

        # The name DirectRunner would first download Prism. Other modes than this one open ports.
        ours = ["--direct_num_workers=1", "--direct_running_mode=in_memory", *NO_TYPE_CHECKS]
        flags = beam_flags({name: v for name, v in self._options.beam.items() if name != "runner"})
        pipeline = beam.Pipeline(FnApiRunner(), PipelineOptions([*flags, *ours]))
        with self._pool as pool:  # It ends here, so that nothing writes after the run.
            try:
                with unwrapped(), executor.using(pool, self._replays), prompt_bundles():
                    build(pipeline)
                    pipeline.run().wait_until_finish()
            except Exception as error:
                raise pool.failure or error from None
