"""Writes docs/config.md and the JSON Schema from the typed config. Run it with `make docs`."""

import json
from itertools import groupby
from pathlib import Path

from corpusmill.pipelines.config_schema import MODELS, Key, described_keys, json_schema

INTRODUCTION = """# Config reference

A config is a YAML file. `corpusmill init` copies a commented one for each use into `configs/`. Flags beat the
file, and `--set` takes any key with a value in YAML:

```sh
corpusmill init
corpusmill run configs/demo.yaml --set clean.links=mask --set 'split={train: 0.8, test: 0.2}' --output out/masked
corpusmill keys dedup
```

`corpusmill keys` prints the entries of this page. The copied configs name a [JSON Schema](config.schema.json), with
which an editor that has YAML support completes and checks them. `corpusmill schema` prints it.

Relative paths count from the folder that you run in. Where a list is expected, one value will do.
An unknown key or flag is an error. The exit status is 0 when done, 2 for a bad config or input,
130 when interrupted and 1 for anything else.

`make docs` writes this page from the code.
"""


def table(heading: str, keys: list[Key]) -> str:
    def row(key: Key) -> str:
        default = key.default if key.default in ("", "required") else f"`{key.default}`"
        return f"| `{key.name}` | {default} | " + key.meaning.replace("|", "\\|") + " |\n"

    return f"\n## {heading}\n\n| key | default | meaning |\n| --- | --- | --- |\n{''.join(map(row, keys))}"


def page() -> str:
    sections = groupby(
        described_keys(MODELS["run"]),
        lambda key: key.name.partition(".")[:2] if "." in key.name else "",
    )
    tables = [
        table(f"`{name[0]}`" if name else "Keys at the top", list(keys)) for name, keys in sections
    ]
    return "".join(
        [INTRODUCTION, *tables, table("`corpusmill align`", list(described_keys(MODELS["align"])))]
    )


def schema() -> str:
    return json.dumps(json_schema(), indent=1) + "\n"


if __name__ == "__main__":
    Path(__file__).with_name("config.md").write_text(page(), "utf-8")
    Path(__file__).with_name("config.schema.json").write_text(schema(), "utf-8")
