"""The command line. Imports are late, so that `--help` and a bad config answer at once."""

import argparse
import gc
import json
import logging
import os
import signal
import sys
import threading
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NoReturn

from ...transforms.engine.beam_internals import LISTENER_THREAD
from ...transforms.engine.errors import CorpusmillError
from ..report.terminal import printable
from . import shipped
from .arguments import JOBS, parsers, take_beam_options

INTERRUPTED = 130
_KEYS = {"input": "input.paths", "output": "output.path"} | {
    key: key for key in ("tokenizer", "workers", "source", "target", "dictionary", "test")
}


def _dispatch(words: list[str]) -> None:
    main, commands = parsers()
    beam: dict[str, Any] = {}
    if words and words[0] in JOBS:
        words, beam = take_beam_options(words, commands[words[0]])
    args = main.parse_args(words)
    if args.version:
        from importlib.metadata import version

        print("corpusmill", version("corpusmill"))
    elif args.command in JOBS:
        _start_job(args, beam)
    elif args.command == "init":
        shipped.copy_to(Path(args.folder))
    elif args.command == "configs":
        shipped.show_configs(args.name)
    elif args.command == "keys":
        from .keys import show_keys

        show_keys(args.name)
    elif args.command == "schema":
        from ..config_schema import json_schema

        print(json.dumps(json_schema(), indent=1))
    else:
        main.print_help()


def _start_job(args: argparse.Namespace, beam: dict[str, Any]) -> None:
    inputs = getattr(args, "input", None) or []
    if not args.config and inputs[1:] and inputs[-1].lower().endswith((".yaml", ".yml")):
        args.config = inputs.pop()  # --input takes all the names that a shell makes of a glob.

    from ..config import AlignConfig, Config
    from ..config_file import load_config, parse_setting
    from ..runners.options import beam_flags

    beam_flags({key.removeprefix("beam."): value for key, value in beam.items()})
    if "beam.direct_num_workers" in beam:  # As a flag, it beats the file's `workers` too.
        beam["workers"] = None
    settings = dict(map(parse_setting, args.set)) | beam
    given = {key: getattr(args, flag, None) for flag, key in _KEYS.items()}
    if args.command == "preview":
        given["output.path"] = "unused"
        if idle := [f"--{flag}" for flag in ("output", "workers", "overwrite") if vars(args)[flag]]:
            print(
                f"A preview writes nothing, and has no use for {', '.join(idle)}.", file=sys.stderr
            )
    settings |= {key: value for key, value in given.items() if value is not None}
    if args.command == "preview":
        from .preview import preview

        return preview(load_config(args.config, settings, Config))

    from ..job import execute
    from ..report.summary import summarize
    from ..runners.choice import runner_for
    from ..runners.local import Local
    from .progress import Progress

    model: Any = AlignConfig if args.command == "align" else Config
    config = load_config(args.config, settings, model)
    is_local = isinstance(runner_for(config), Local)
    with Progress("starting" if is_local else "running on the cluster") as progress:
        manifest, is_new = execute(config, args.overwrite, progress.watch)
    for line in summarize(manifest, config.output.path, is_new):
        print(printable(line))


def main(argv: Sequence[str] | None = None) -> int:
    try:
        _dispatch(list(sys.argv[1:] if argv is None else argv))
    except KeyboardInterrupt:
        print("Interrupted. Run the same command to go on.", file=sys.stderr)
        return INTERRUPTED
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1
    except CorpusmillError as error:
        print("\n".join(map(printable, str(error).split("\n"))), file=sys.stderr)
        return error.exit_status
    return 0


def _unless_beams_listener(failure: threading.ExceptHookArgs) -> None:
    """That thread fails whenever a job server goes away, which the run reports in its own words."""
    if getattr(failure.thread, "name", None) != LISTENER_THREAD:
        threading.__excepthook__(failure)


def program() -> NoReturn:
    """`main` in a process of our own, which may skip what only takes time."""
    gc.set_threshold(100_000)  # Importing Beam makes a great many objects that all stay.
    logging.getLogger("apache_beam").setLevel(logging.CRITICAL)  # It also logs at exit.
    threading.excepthook = _unless_beams_listener
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    status = main()
    gc.freeze()
    sys.exit(status)
