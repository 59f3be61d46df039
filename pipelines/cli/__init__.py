"""The command line. Imports are late, so that `--help` and a bad config answer at once."""

import argparse
import gc
import logging
import os
import signal
import sys
import threading
from collections.abc import Sequence
from typing import Any, NoReturn

from ...transforms.engine.beam_internals import LISTENER_THREAD
from ...transforms.engine.errors import CorpusmillError, InputError
from ..report.terminal import printable

INTERRUPTED = 130
_CONFIG_ENDINGS = (".yaml", ".yml", ".json")
_KEYS = {"input": "input.paths", "output": "output.path"} | {
    key: key for key in ("tokenizer", "workers", "source", "target", "dictionary", "test")
}


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message}\nSee {self.prog} --help.")


def _parsers() -> tuple[_Parser, dict[str, _Parser]]:
    main = _Parser(prog="corpusmill", description="Raw text in, training-ready data out.")
    main.add_argument("--version", action="store_true", help="show the version")
    commands = main.add_subparsers(dest="command", metavar="COMMAND")
    purposes = {
        "run": "clean, deduplicate and tokenize a corpus",
        "preview": "show a sample at each step, and write nothing",
        "align": "align word vectors across two languages",
    }
    for name, purpose in purposes.items():
        command = commands.add_parser(
            name,
            help=purpose,
            description=purpose.capitalize() + ".",
            epilog="Other options, such as --runner, go to Beam. Flags beat the config file.",
            allow_abbrev=False,
        )
        add = command.add_argument
        add("config", nargs="?", metavar="CONFIG.yaml", help="see docs/config.md")
        if name == "align":
            add("--source", metavar="VECTORS", help="the vectors to map")
            add("--target", metavar="VECTORS", help="the vectors of the other language")
            add("--dictionary", metavar="PAIRS", help="word pairs to learn from")
            add("--test", metavar="PAIRS", help="word pairs on which to measure precision")
        else:
            add("--input", action="extend", nargs="+", metavar="PATH_OR_GLOB", help="may repeat")
            add(
                "--tokenizer",
                metavar="NAME_OR_DIR",
                help="a Hugging Face tokenizer, `words` or none",
            )
        add("--output", metavar="DIR", help="a new folder, local or on s3:// or gs://")
        add("--set", action="append", default=[], metavar="KEY=VALUE", help="a dotted config key")
        add("--workers", type=int, metavar="N", help="default: by cores and memory")
        add("--overwrite", action="store_true", help="replace an earlier output")
    return main, commands.choices


def _take_beam_options(words: list[str], parser: _Parser) -> tuple[list[str], dict[str, Any]]:
    """argparse would take the value of an option that it does not know for the config file."""
    own: list[str] = []
    beam: dict[str, list[str]] = {}
    while words:
        word, *words = words
        flag, equals, value = word.partition("=")
        if not word.startswith("--") or flag in parser._option_string_actions:
            own.append(word)
            continue
        takes_next = words and not words[0].startswith("--")
        if not equals and takes_next and not words[0].lower().endswith(_CONFIG_ENDINGS):
            value, *words = words
        beam.setdefault(flag[2:], []).append(value if equals or value else "true")
    return own, {f"beam.{k}": values if values[1:] else values[0] for k, values in beam.items()}


def _dispatch(words: list[str]) -> None:
    main, commands = _parsers()
    beam: dict[str, Any] = {}
    if words and words[0] in commands:
        words, beam = _take_beam_options(words, commands[words[0]])
    args = main.parse_args(words)
    if args.version:
        from importlib.metadata import version

        return print("corpusmill", version("corpusmill"))
    if args.command is None:
        return main.print_help()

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
    settings |= {key: value for key, value in given.items() if value is not None}
    if args.command == "preview":
        from .preview import preview

        return preview(load_config(args.config, settings, Config))

    from ..job import execute
    from ..report.summary import summarize
    from .progress import Progress

    model: Any = AlignConfig if args.command == "align" else Config
    config = load_config(args.config, settings, model)
    with Progress() as progress:
        manifest, is_new = execute(config, args.overwrite, progress.advance)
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
