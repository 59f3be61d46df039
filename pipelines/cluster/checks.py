"""What is refused before a job is launched on a cluster."""

from collections.abc import Iterable
from urllib.parse import urlsplit

from ...transforms.core import storage
from ...transforms.core.errors import InputError
from ..config import JobOptions
from ..runner import runner_kind

_THIS_MACHINE = ("localhost", "127.0.0.1", "::1", "auto", "local")


def is_on_this_machine(options: JobOptions) -> bool:
    kind = runner_kind(options.beam)
    if kind in ("flink", "portable"):
        address = str(
            options.beam.get("flink_master") or options.beam.get("job_endpoint") or "auto"
        )
        bare = address.removeprefix("http://").removeprefix("https://")
        return bare.strip("[]") in _THIS_MACHINE or urlsplit(f"//{bare}").hostname in _THIS_MACHINE
    return kind != "dataflow"


def check_cluster(options: JobOptions, paths: Iterable[str]) -> None:
    if is_on_this_machine(options):
        return
    if runner_kind(options.beam) == "dataflow":
        required = ("project", "region", "temp_location")
        if missing := [f"--{name}" for name in required if not options.beam.get(name)]:
            raise InputError(f"Dataflow needs {' and '.join(missing)}.")
    elif "environment_type" not in options.beam:
        raise InputError(
            "The cluster's workers need corpusmill, and Beam's default image lacks it. Say how they "
            "start, with --environment_type and --environment_config or --environment_options. "
            "docs/flink.md has both ways."
        )
    local = next((path for path in paths if not storage.is_remote(path)), None)
    if local and not options.shared_paths:
        raise InputError(
            f"{local} is on this machine, and the cluster's workers may not see it. Put input and "
            "output on s3:// or gs://, or, if every worker has the same path, --set shared_paths=true"
        )
