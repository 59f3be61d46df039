"""A job for each kind of config, and one short graph for each task."""

from typing import Any

from ..config import AlignConfig, Config


def job_for(config: Config | AlignConfig, output: str) -> Any:
    if isinstance(config, AlignConfig):
        from .align_job import AlignJob

        return AlignJob(config, output)
    from .corpus_job import CorpusJob

    return CorpusJob(config, output)
