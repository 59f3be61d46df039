"""Checks Beam's options, and runs a graph on the runner that they name."""

import contextlib
import logging
import re
from collections.abc import Callable, Iterator, Mapping
from functools import partialmethod
from typing import Any

from ..transforms.core import offload
from ..transforms.core.errors import CorpusmillError, InputError, suggestion
from .config import JobOptions
from .local.pool import LocalPool

_LOCAL = ("direct", "fnapi", "local", "switchingdirect")
_RUNNERS = ("DirectRunner", "FlinkRunner", "DataflowRunner", "PortableRunner", "PrismRunner")
NO_TYPE_CHECKS = ("--no_pipeline_type_check", "--disable_beartype")
"""They slow the start of every run, and the graphs are the same each time."""
_SAMPLING_PERIOD_MS = 5
_OWN_FLAGS = ("input", "output", "tokenizer", "set", "workers", "overwrite", "help")
_OUR_ERROR = re.compile(r"(?s)\b(Input|Corpusmill)Error: (.*?)(?: \[while running|\n\n|\n\tat |\Z)")


def runner_kind(beam: Mapping[str, Any]) -> str:
    """`local`, `flink`, `dataflow`, `portable` or `prism`."""
    name = str(beam.get("runner", "local"))
    kind = name.lower().removesuffix("runner")
    if kind in _LOCAL:
        return "local"
    if f"{kind}runner" not in map(str.lower, _RUNNERS):
        hint = suggestion(name, _RUNNERS) or f" Choose one of {', '.join(_RUNNERS)}."
        raise InputError(f"{name} is not a known runner.{hint}")
    return kind


def may_replay(beam: Mapping[str, Any]) -> bool:
    return runner_kind(beam) != "local" or "direct_runner_bundle_repeat" in beam


def is_set(switch: Any) -> bool:
    return str(switch).lower() in ("true", "yes", "on", "1")


def beam_flags(beam: Mapping[str, Any]) -> list[str]:
    """Beam itself passes over an unknown option with a warning."""
    if not beam:
        return []
    with quiet():
        from apache_beam.options.pipeline_options import PipelineOptions, _BeamArgumentParser

    parser = _BeamArgumentParser(
        allow_abbrev=False, exit_on_error=False, conflict_handler="resolve"
    )
    for group in PipelineOptions.__subclasses__():
        group._add_argparse_args(parser)
    known, flags = parser._option_string_actions, []
    for name, given in beam.items():
        if f"--{name}" not in known:
            names = [*known, *(f"--{own}" for own in _OWN_FLAGS)]
            raise InputError(f"--{name} is not a known option.{suggestion(f'--{name}', names)}")
        if known[f"--{name}"].nargs == 0:
            flags += [f"--{name}"] * is_set(given)
        else:
            flags += [
                f"--{name}={value}" for value in (given if isinstance(given, list) else [given])
            ]
    try:
        parser.parse_known_args(flags)
    except Exception as error:  # Each option's own parser raises its own kind.
        raise InputError(f"Beam's {error}") from None
    return flags


def run_graph(build: Callable[[Any], Any], options: JobOptions, pool: LocalPool) -> None:
    try:
        if runner_kind(options.beam) == "local":
            _run_locally(build, options, pool)
        else:
            from .cluster.launch import run_on_cluster

            run_on_cluster(build, options)
    except Exception as error:
        if str(error).startswith("KeyboardInterrupt"):  # Beam wraps even this.
            raise KeyboardInterrupt from None
        raise pool.failure or _as_ours(error) from None


def _run_locally(build: Callable[[Any], None], options: JobOptions, pool: LocalPool) -> None:
    import apache_beam as beam
    from apache_beam.options.pipeline_options import PipelineOptions
    from apache_beam.runners.portability.fn_api_runner import FnApiRunner

    # The name DirectRunner would first download Prism. Other modes than this one open ports.
    ours = ["--direct_num_workers=1", "--direct_running_mode=in_memory", *NO_TYPE_CHECKS]
    flags = beam_flags({name: v for name, v in options.beam.items() if name != "runner"})
    pipeline = beam.Pipeline(FnApiRunner(), PipelineOptions([*flags, *ours]))
    with offload.using(pool), _prompt_bundles():
        build(pipeline)
        pipeline.run().wait_until_finish()


@contextlib.contextmanager
def _prompt_bundles() -> Iterator[None]:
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


def _as_ours(error: Exception) -> Exception:
    """Beam adds the step's name to a message, and a cluster sends only a traceback's text."""
    found = _OUR_ERROR.findall(f"{type(error).__name__}: {error}")
    if not found:
        return error
    kind, message = found[-1]
    return (InputError if kind == "Input" else CorpusmillError)(message)


@contextlib.contextmanager
def quiet() -> Iterator[None]:
    """Beam logs an error before it raises it, and warns of threads and of extras that are absent."""
    logger, silent = logging.getLogger("apache_beam"), logging.NullHandler()
    level = logger.level
    logger.setLevel(level or logging.CRITICAL)
    # With no handler at all, Beam installs one of its own for the whole process.
    logging.root.addHandler(silent)
    try:
        yield
    finally:
        logger.setLevel(level)
        logging.root.removeHandler(silent)
