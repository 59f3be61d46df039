"""Google Cloud Dataflow."""

from typing import Any

from ...transforms.engine.errors import InputError
from .cluster import Cluster
from .package import build_wheel


class Dataflow(Cluster):
    def check_options(self) -> None:
        required = ("project", "region", "temp_location")
        if missing := [f"--{name}" for name in required if not self.given.get(name)]:
            raise InputError(f"Dataflow needs {' and '.join(missing)}.")

    def is_on_this_machine(self) -> bool:
        return False

    def defaults(self) -> dict[str, Any]:
        return {"max_num_workers": self.options.workers} if self.options.workers else {}

    def more_flags(self, scratch: str) -> list[str]:
        if "sdk_container_image" in self.given:
            return []
        return [f"--extra_package={build_wheel(scratch)}"]

    def describe(self, result: Any) -> str:
        job, region, project = result.job_id(), self.given["region"], self.given["project"]
        return f"{job}: https://console.cloud.google.com/dataflow/jobs/{region}/{job}?project={project}"
