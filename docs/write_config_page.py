"""Writes docs/config.md from the typed config. Run it with `make docs`."""

import json
import typing
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from pydantic import BaseModel
from pydantic.fields import FieldInfo

from corpusmill.pipelines.config import AlignConfig, Config
from corpusmill.pipelines.config_file import is_section

INTRODUCTION = """# Config reference

A config is a YAML file. Flags beat the file, and `--set` takes dotted keys with YAML values:

```sh
corpusmill run configs/demo.yaml --set clean.links=mask --set 'split={train: 0.8, test: 0.2}' --output out/masked
```

Relative paths count from the folder that you run in. Where a list is expected, one value will do.
An unknown key or flag is an error. The exit status is 0 when done, 2 for a bad config or input,
130 when interrupted and 1 for anything else.

`make docs` writes this page from the code.
"""


def default_of(field: FieldInfo) -> str:
    if field.is_required():
        return "required"
    value = field.get_default(call_default_factory=True)
    return "" if value in (None, (), {}, "") else "`" + json.dumps(value).replace('"', "") + "`"


def choices_of(kind: Any) -> list[str]:
    if typing.get_origin(kind) is typing.Literal:
        return list(typing.get_args(kind))
    return [choice for inner in typing.get_args(kind) for choice in choices_of(inner)]


def rows(model: Any, prefix: str = "") -> Iterator[str]:
    fields = sorted(model.model_fields.items(), key=lambda item: is_section(item[1].annotation))
    for name, field in fields:
        if is_section(field.annotation):
            yield from rows(field.annotation, f"{prefix}{name}.")
            continue
        choices = ", ".join(f"`{choice}`" for choice in choices_of(field.annotation))
        description = " ".join((field.description or "").split())
        meaning = f"{choices}. " * bool(choices) + description.replace("|", "\\|")
        yield f"| `{prefix}{name}` | {default_of(field)} | {meaning} |\n"


def page() -> str:
    commands: dict[str, type[BaseModel]] = {"run` and `preview": Config, "align": AlignConfig}
    return INTRODUCTION + "".join(
        f"\n## `corpusmill {name}`\n\n| key | default | meaning |\n| --- | --- | --- |\n{''.join(rows(model))}"
        for name, model in commands.items()
    )


if __name__ == "__main__":
    Path(__file__).with_name("config.md").write_text(page(), "utf-8")
