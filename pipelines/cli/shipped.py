"""`corpusmill configs` and `corpusmill init`: the configs and examples that come with the package."""

import json
from pathlib import Path

from ...transforms.engine.errors import InputError, from_os_error, suggestion

SCHEMA_FILE = "corpusmill.schema.json"
_ROOT = Path(__file__).parents[2]


def configs() -> dict[str, Path]:
    return {path.stem: path for path in sorted(_ROOT.glob("configs/*.yaml"))}


def show_configs(name: str | None) -> None:
    """One of them whole, or else the first line of each, which says what it is for."""
    known = configs()
    if name is None:
        for name, path in known.items():
            print(f"{name:<24}{path.read_text('utf-8').splitlines()[0].removeprefix('# ')}")
        return
    name = Path(name).stem
    if name not in known:
        raise InputError(
            f'No config is named "{name}".{suggestion(name, known)} `corpusmill configs` lists them.'
        )
    print(known[name].read_text("utf-8"), end="")


def copy_to(folder: Path) -> None:
    """A file that is there already may have been edited, and stays."""
    from ..config_schema import json_schema

    files = {Path("configs", SCHEMA_FILE): json.dumps(json_schema(), indent=1).encode()}
    for_editors = f"\n# yaml-language-server: $schema={SCHEMA_FILE}\n".encode()
    for path in configs().values():
        files[path.relative_to(_ROOT)] = path.read_bytes() + for_editors
    for path in [*_ROOT.glob("examples/*.py"), *_ROOT.glob("examples/data/**/*.*")]:
        files[path.relative_to(_ROOT)] = path.read_bytes()
    new = [name for name in files if not (folder / name).exists()]
    try:
        for name in new:
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(files[name])
    except OSError as error:
        raise from_os_error(error) from None
    left = f", and left {len(files) - len(new)} that were there" if len(new) < len(files) else ""
    print(f"Wrote {len(new)} files into {folder / 'configs'} and {folder / 'examples'}{left}.")
    print("Try, in that folder: corpusmill preview configs/demo.yaml")
