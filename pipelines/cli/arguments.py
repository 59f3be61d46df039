"""The commands and their flags."""

import argparse
import textwrap
from typing import Any, NoReturn

from ...transforms.engine.errors import InputError

JOBS = ("run", "preview", "align")
"""The commands that take a config."""
_CONFIG_ENDINGS = (".yaml", ".yml", ".json")
_PURPOSES = {
    "run": "clean, deduplicate and tokenize a corpus",
    "preview": "show on a sample what a run would do, and write nothing",
    "align": "align word vectors across two languages",
    "init": "copy the shipped configs and example data into a folder",
    "configs": "list the shipped configs, or print one",
    "keys": "list the config's keys, with their defaults and meanings",
    "schema": "print the config's JSON Schema, for an editor",
}
_EXAMPLES = {
    "corpusmill": """
        corpusmill init
        corpusmill preview configs/demo.yaml
        corpusmill run --input posts.csv --output out/posts""",
    "run": """
        corpusmill run configs/demo.yaml
        corpusmill run --input 'posts/*.jsonl' --output out/posts --set dedup.near=true
        corpusmill run --input posts.csv --output out/ids --tokenizer google-bert/bert-base-german-cased""",
    "preview": """
        corpusmill preview configs/demo.yaml
        corpusmill preview --input posts.csv --set filter.languages=de""",
    "align": """
        corpusmill align --source en.vec --target fr.vec --dictionary pairs.txt --output out/align""",
    "configs": """
        corpusmill configs german-posts > my-job.yaml""",
    "keys": """
        corpusmill keys dedup""",
}
_ABOUT_JOBS = "\n\nFlags beat the config file. `corpusmill keys` lists what --set takes."
_ABOUT_RUNS = _ABOUT_JOBS + "\nOther options, such as --runner, go to Beam."
_NOTES = {"run": _ABOUT_RUNS, "align": _ABOUT_RUNS, "preview": _ABOUT_JOBS}


class Parser(argparse.ArgumentParser):
    def __init__(self, **settings: Any) -> None:
        layout = argparse.RawDescriptionHelpFormatter
        super().__init__(**settings, allow_abbrev=False, formatter_class=layout)

    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message}\nSee {self.prog} --help.")


def _examples(name: str) -> str:
    lines = textwrap.indent(textwrap.dedent(_EXAMPLES.get(name, "")), "  ")
    return f"examples:{lines}" if lines else ""


def parsers() -> tuple[Parser, dict[str, Parser]]:
    description = "Raw text in, training-ready data out."
    main = Parser(prog="corpusmill", description=description, epilog=_examples("corpusmill"))
    main.add_argument("--version", action="store_true", help="show the version")
    commands = main.add_subparsers(dest="command", metavar="COMMAND")
    for name, purpose in _PURPOSES.items():
        notes = _NOTES.get(name, "")
        description = f"{purpose[0].upper()}{purpose[1:]}."
        commands.add_parser(
            name, help=purpose, description=description, epilog=_examples(name) + notes
        )
    for name in JOBS:
        _add_flags(commands.choices[name], name)
    add = {name: command.add_argument for name, command in commands.choices.items()}
    add["init"]("folder", nargs="?", default=".", help="default: this one; no file is replaced")
    add["configs"]("name", nargs="?", help="the config to print")
    add["keys"]("name", nargs="?", help="only the keys that have this in their name")
    return main, commands.choices


def _add_flags(command: Parser, name: str) -> None:
    def if_it_writes(text: str) -> str:
        """`preview` takes these flags too, so that it can stand in for `run` in a command."""
        return argparse.SUPPRESS if name == "preview" else text

    add = command.add_argument
    add("config", nargs="?", metavar="CONFIG.yaml", help="`corpusmill configs` has examples")
    if name == "align":
        add("--source", metavar="VECTORS", help="the vectors to map")
        add("--target", metavar="VECTORS", help="the vectors of the other language")
        add("--dictionary", metavar="PAIRS", help="word pairs to learn from")
        add("--test", metavar="PAIRS", help="word pairs on which to measure precision")
    else:
        add("--input", action="extend", nargs="+", metavar="PATH", help="files, folders or globs")
        add("--tokenizer", metavar="NAME", help="a Hugging Face name or folder; without it, no ids")
    add("--output", metavar="DIR", help=if_it_writes("a new folder, local or on s3:// or gs://"))
    add("--set", action="append", default=[], metavar="KEY=VALUE", help="any key of the config")
    add("--workers", type=int, metavar="N", help=if_it_writes("default: by cores and memory"))
    add("--overwrite", action="store_true", help=if_it_writes("replace an earlier output"))


def take_beam_options(words: list[str], parser: Parser) -> tuple[list[str], dict[str, Any]]:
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
