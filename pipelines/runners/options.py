"""Checks Beam's options, and turns them into its flags."""

import contextlib
import logging
from collections.abc import Iterator, Mapping
from typing import Any

from ...transforms.engine.beam_internals import option_parser
from ...transforms.engine.errors import InputError, suggestion
from ...transforms.engine.storage import Credentials

NO_TYPE_CHECKS = ("--no_pipeline_type_check", "--disable_beartype")
"""They slow the start of every run, and the graphs are the same each time."""
_OWN_FLAGS = ("input", "output", "tokenizer", "set", "workers", "overwrite", "help")


def is_set(switch: Any) -> bool:
    return str(switch).lower() in ("true", "yes", "on", "1")


def beam_flags(beam: Mapping[str, Any]) -> list[str]:
    """Beam itself passes over an unknown option with a warning."""
    if not beam:
        return []
    with quiet():
        parser, known = option_parser()
    flags = []
    for name, given in beam.items():
        if f"--{name}" not in known:
            names = [*known, *(f"--{own}" for own in _OWN_FLAGS)]
            raise InputError(f"--{name} is not a known option.{suggestion(f'--{name}', names)}")
        if known[f"--{name}"].nargs == 0:
            if is_set(given):
                flags.append(f"--{name}")
        else:
            flags += [
                f"--{name}={value}" for value in (given if isinstance(given, list) else [given])
            ]
    try:
        parser.parse_known_args(flags)
    except Exception as error:  # Each option's own parser raises its own kind.
        raise InputError(f"Beam's {error}") from None
    return flags


def credentials_of(beam: Mapping[str, Any]) -> Credentials:
    if not (flags := beam_flags(beam)):
        return Credentials()
    from apache_beam.options.pipeline_options import PipelineOptions

    return Credentials.of(PipelineOptions(flags))


@contextlib.contextmanager
def quiet() -> Iterator[None]:
    """Beam logs an error before it raises it, and it and the Hub warn of what does not matter here."""
    loggers = [logging.getLogger(name) for name in ("apache_beam", "huggingface_hub.utils._http")]
    levels, silent = [logger.level for logger in loggers], logging.NullHandler()
    for logger in loggers:
        logger.setLevel(logger.level or logging.CRITICAL)
    # With no handler at all, Beam installs one of its own for the whole process.
    logging.root.addHandler(silent)
    try:
        yield
    finally:
        for logger, level in zip(loggers, levels, strict=True):
            logger.setLevel(level)
        logging.root.removeHandler(silent)
