"""Flink. Its REST interface says where its workers are, and knows a job when Beam's server is gone."""

import contextlib
import functools
import json
import os
import socket
import sys
import sysconfig
import time
import urllib.request
import uuid
from typing import Any
from urllib.parse import urlsplit

from ...transforms.engine.errors import InputError
from ..config import JobOptions
from .cluster import Cluster, is_this_machine

TESTED_VERSION = "1.20"
_ENDED = ("FINISHED", "FAILED", "CANCELED")


class Flink(Cluster):
    def __init__(self, options: JobOptions) -> None:
        super().__init__(options)
        master = str(self.given.get("flink_master", "[auto]"))
        self._url: str | None = master.rstrip("/") if "://" in master else f"http://{master}"
        if master in ("[auto]", "[local]"):  # Beam's job server then runs a Flink inside itself.
            self._url = None
        self._name = str(self.given.get("job_name", f"corpusmill-{uuid.uuid4().hex[:8]}"))
        self._earlier_jobs: set[str] = set()

    def is_on_this_machine(self) -> bool:
        """Behind `localhost` there can be containers or a tunnel, so the TaskManagers are asked."""
        if self._url is None:
            return True
        return is_this_machine(self._url) and all(
            _is_own_address(urlsplit(manager["path"]).hostname or "") for manager in self._managers
        )

    def defaults(self) -> dict[str, Any]:
        defaults = super().defaults() | {"flink_version": TESTED_VERSION, "job_name": self._name}
        if self._url:
            # 0, which Beam takes for one process a core, where TaskManagers start only on demand.
            slots = max((manager["slotsNumber"] for manager in self._managers), default=0)
            defaults["sdk_worker_parallelism"] = slots
            self._earlier_jobs = {job["jid"] for job in self._must_ask("jobs/overview")["jobs"]}
            version = ".".join(self._must_ask("overview")["flink-version"].split(".")[:2])
            if "flink_job_server_jar" not in self.given:
                defaults["flink_version"] = version
        if self.options.workers or not self._url:
            defaults["parallelism"] = self.options.local_workers
        if "environment_type" not in self.given:
            worker = os.path.join(sysconfig.get_path("scripts"), "corpusmill-worker")
            defaults["environment_type"] = "PROCESS"
            defaults["environment_option"] = f"process_command={worker}"
        return defaults

    def more_flags(self, scratch: str) -> list[str]:
        if "flink_job_server_jar" not in self.given:
            print(
                "Beam's own job server listens on every interface, without authentication. "
                "docs/flink.md has one that does not.",
                file=sys.stderr,
            )
        # Pipelined stages need all their slots at once, and so wait forever for a lost machine.
        return [*super().more_flags(scratch), "--execution_mode_for_batch=BATCH_FORCED"]

    def describe(self, result: Any) -> str | None:
        if self._url is None:
            return self._name
        try:
            job = self._job()
        except (OSError, ValueError):
            return None
        return job and f"{job['jid']}: {self._url}/#/job/running/{job['jid']}/overview"

    def cancel(self, result: Any) -> None:
        if self._url and (job := self._job()):
            self._ask(f"jobs/{job['jid']}?mode=cancel", "PATCH")

    def has_ended(self, result: Any) -> bool:
        """Ctrl-C in a terminal ends Beam's job server too, so only Flink itself can tell."""
        job = self._job() if self._url else None
        if job is None:
            with contextlib.suppress(Exception):  # The job server may be gone already.
                result.cancel()  # So that it submits nothing later.
            time.sleep(1)
            job = self._job() if self._url else None
        return job is None or job["state"] in _ENDED

    def _job(self) -> Any:
        jobs = self._ask("jobs/overview")["jobs"]
        ours = (j for j in jobs if j["name"] == self._name and j["jid"] not in self._earlier_jobs)
        return next(ours, None)

    @functools.cached_property
    def _managers(self) -> list[dict[str, Any]]:
        return list(self._must_ask("taskmanagers")["taskmanagers"])

    def _must_ask(self, path: str) -> Any:
        try:
            return self._ask(path)
        except (OSError, ValueError) as error:
            raise InputError(
                f"No Flink answers at {self._url}: {error}. Check --flink_master."
            ) from None

    def _ask(self, path: str, method: str = "GET") -> Any:
        request = urllib.request.Request(f"{self._url}/v1/{path}", method=method)
        with urllib.request.urlopen(request, timeout=20) as response:
            return json.load(response)


def _is_own_address(host: str) -> bool:
    """Only such an address can be bound."""
    try:
        with socket.socket(socket.AF_INET6 if ":" in host else socket.AF_INET) as probe:
            probe.bind((host, 0))
    except OSError:
        return False
    return True
