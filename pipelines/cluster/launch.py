"""Fills in Beam's options for a cluster, and submits the job."""

import contextlib
import json
import os
import sysconfig
import tempfile
import urllib.request
from collections.abc import Callable
from typing import Any

import apache_beam as beam
from apache_beam.options.pipeline_options import PipelineOptions

from ...transforms.core.errors import CorpusmillError, InputError
from ..config import JobOptions
from ..runner import NO_TYPE_CHECKS, beam_flags, is_set, runner_kind
from .checks import is_on_this_machine
from .package import build_wheel


def run_on_cluster(build: Callable[[Any], None], options: JobOptions) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        settings = _defaults(options, scratch) | options.beam
        flags = [*beam_flags(settings), *NO_TYPE_CHECKS]
        if runner_kind(settings) == "flink":
            # Pipelined stages need all their slots at once, and so wait forever for a lost machine.
            flags.append("--execution_mode_for_batch=BATCH_FORCED")
        pipeline = beam.Pipeline(options=PipelineOptions(flags))
        build(pipeline)
        result = pipeline.run()
        if is_set(settings.get("dry_run")) or "template_location" in settings:
            return
        try:
            state = result.wait_until_finish()
        except KeyboardInterrupt:
            # The job would go on writing into a work folder that is about to be removed.
            with contextlib.suppress(Exception):
                result.cancel()
            raise
        if state != "DONE":
            raise CorpusmillError(f"The job ended in the state {state}.")


def _defaults(options: JobOptions, scratch: str) -> dict[str, Any]:
    kind, given = runner_kind(options.beam), options.beam
    if kind == "dataflow":
        defaults: dict[str, Any] = {}
        if options.workers:
            defaults["max_num_workers"] = options.workers
        if "sdk_container_image" not in given:
            defaults["extra_package"] = build_wheel(scratch)
        return defaults
    is_here = is_on_this_machine(options)
    # Beam's default is one process for all of a TaskManager's slots, and so one core.
    processes = options.local_workers
    if kind == "flink" and str(given.get("flink_master", "[auto]")) not in ("[auto]", "[local]"):
        processes = _slots_per_task_manager(given["flink_master"])
    defaults = {"sdk_worker_parallelism": processes, "environment_cache_millis": 60_000}
    if kind == "flink" and (options.workers or (is_here and "flink_master" not in given)):
        defaults["parallelism"] = options.local_workers
    if kind == "flink" and is_here and "environment_type" not in given:
        worker = os.path.join(sysconfig.get_path("scripts"), "corpusmill-worker")
        defaults |= {
            "environment_type": "PROCESS",
            "environment_option": f"process_command={worker}",
        }
    return defaults


def _slots_per_task_manager(master: str) -> int:
    """0, which Beam takes for one process a core, where TaskManagers start only on demand."""
    url = master if "://" in master else f"http://{master}"
    try:
        with urllib.request.urlopen(f"{url}/v1/overview", timeout=20) as response:
            overview = json.load(response)
    except (OSError, ValueError) as error:
        raise InputError(f"No Flink answers at {master}: {error}. Check --flink_master.") from None
    return int(overview["slots-total"] // max(overview["taskmanagers"], 1))
