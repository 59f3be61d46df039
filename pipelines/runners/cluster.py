"""Submits a job through one of Beam's portable runners, and never leaves it running unnoticed."""

import contextlib
import ipaddress
import signal
import socket
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterable
from typing import Any
from urllib.parse import urlsplit

from ...transforms.engine import storage
from ...transforms.engine.beam_internals import portable_job_id
from ...transforms.engine.errors import CorpusmillError, InputError
from ..config import JobOptions
from .failures import unwrapped
from .options import NO_TYPE_CHECKS, beam_flags, is_set
from .pool import Watcher

SECONDS_TO_CANCEL = 20.0
_OWN_FILE_SYSTEM = ("DOCKER", "EXTERNAL")


class Cluster:
    def __init__(self, options: JobOptions) -> None:
        self.options, self.given = options, options.beam
        self.is_left_running = False

    def check(self, paths: Iterable[str]) -> None:
        self.check_options()
        local = next((path for path in paths if not storage.is_remote(path)), None)
        if local and not self.options.shared_paths and not self.sees_local_paths():
            raise InputError(
                f"{local} is on this machine, and the cluster's workers may not see it. Put input and "
                "output on s3:// or gs://, or, if every worker has the same path, --set shared_paths=true"
            )

    def check_options(self) -> None:
        if "environment_type" not in self.given and not self.is_on_this_machine():
            raise InputError(
                "The cluster's workers need corpusmill, and Beam's default image lacks it. Say how they "
                "start, with --environment_type and --environment_config or --environment_options. "
                "docs/flink.md has both ways."
            )

    def is_on_this_machine(self) -> bool:
        return is_this_machine(str(self.given.get("job_endpoint", "localhost")))

    def sees_local_paths(self) -> bool:
        in_containers = str(self.given.get("environment_type")).upper() in _OWN_FILE_SYSTEM
        return not in_containers and self.is_on_this_machine()

    def defaults(self) -> dict[str, Any]:
        """Beam's options, where the user gives none of that name."""
        # Beam's own default is one process for all of a machine's slots, and so one core.
        return {
            "sdk_worker_parallelism": self.options.local_workers,
            "environment_cache_millis": 60_000,
        }

    def more_flags(self, scratch: str) -> list[str]:
        """These come on top of the user's. The folder lasts as long as the job."""
        # Beam would stage a file in this machine's temporary folder, where no other can read it.
        return ["--experiments=disable_logging_submission_environment"]

    def describe(self, result: Any) -> str | None:
        """The job's id and where to find it, or None while the cluster does not know it yet."""
        return f"{portable_job_id(result)} at {self.given.get('job_endpoint', 'the job server')}"

    def cancel(self, result: Any) -> None:
        result.cancel()

    def has_ended(self, result: Any) -> bool:
        from apache_beam.runners.runner import PipelineState

        return bool(PipelineState.is_terminal(result.state))

    def started(self, *_: int | Watcher | None) -> contextlib.nullcontext[None]:
        return contextlib.nullcontext()

    def run(self, build: Callable[[Any], Any]) -> None:
        import apache_beam as beam
        from apache_beam.options.pipeline_options import PipelineOptions

        with tempfile.TemporaryDirectory() as scratch, unwrapped():
            flags = beam_flags(self.defaults() | self.given)
            flags += [*self.more_flags(scratch), *NO_TYPE_CHECKS]
            pipeline = beam.Pipeline(options=PipelineOptions(flags))
            build(pipeline)
            result = _launch(pipeline)
            if not is_set(self.given.get("dry_run")) and "template_location" not in self.given:
                self.wait(result)

    def wait(self, result: Any) -> None:
        ended = threading.Event()
        threading.Thread(target=self._announce, args=[result, ended], daemon=True).start()
        try:
            state = result.wait_until_finish()
        except BaseException as error:
            self.is_left_running = True  # Also if a second signal ends the cancelling.
            self.is_left_running = not self._stop(result)
            if not self.is_left_running:
                if type(error).__module__.startswith("grpc"):
                    raise CorpusmillError(
                        "The job server went away, and the job was cancelled."
                    ) from None
                raise
            notice = (
                "The job may still be running, and could not be cancelled. Cancel it on the cluster. "
                "Its work files were left for the next run."
            )
            if not isinstance(error, Exception):
                print(notice, file=sys.stderr)
                raise
            cause = str(error).strip().partition("\n")[0] or type(error).__name__
            raise CorpusmillError(f"Waiting for the job failed: {cause}\n{notice}") from None
        finally:
            ended.set()
        if state != "DONE":
            raise CorpusmillError(f"The job ended in the state {state}.")

    def _announce(self, result: Any, ended: threading.Event) -> None:
        while not (description := self.describe(result)):
            if ended.wait(0.5):
                return
        print(f"Started the job {description}", file=sys.stderr, flush=True)

    def _stop(self, result: Any) -> bool:
        """Whether the job has surely ended. If not, it would write into a removed work folder."""
        deadline, was_asked = time.monotonic() + SECONDS_TO_CANCEL, False
        try:
            while not self.has_ended(result):
                if time.monotonic() > deadline:
                    return False
                if not was_asked:
                    self.cancel(result)
                was_asked = True
                time.sleep(0.5)
        except Exception:  # Each runner's client raises its own kinds.
            return False
        return True


def _launch(pipeline: Any) -> Any:
    """Beam has Ctrl-C stop its job server, through which the job must first be cancelled."""
    handler = signal.getsignal(signal.SIGINT)
    try:
        return pipeline.run()
    finally:
        if signal.getsignal(signal.SIGINT) is not handler:
            signal.signal(signal.SIGINT, handler)


def is_this_machine(address: str) -> bool:
    """For a host, with or without a scheme and a port. No name is looked up."""
    host = urlsplit(address if "://" in address else f"//{address}").hostname or ""
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host in ("localhost", socket.gethostname().lower())
