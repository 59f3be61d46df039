"""`corpusmill keys`: the config's keys, with their defaults and meanings."""

import shutil
import textwrap

from ...transforms.engine.errors import InputError, suggestion
from ..config_schema import MODELS, described_keys


def show_keys(wanted: str | None) -> None:
    """Those whose name has `wanted` in it."""
    keys = {key.name: key for model in reversed(MODELS.values()) for key in described_keys(model)}
    names = [name for name in sorted(keys) if (wanted or "").lower() in name]
    if not names:
        raise InputError(f'No key has "{wanted}" in its name.{suggestion(str(wanted), keys)}')
    width = min(shutil.get_terminal_size().columns, 100)
    for name, default, meaning in map(keys.__getitem__, names):
        print(f"{name}: {default}" if default else name)
        print(textwrap.fill(meaning, width, initial_indent="    ", subsequent_indent="    "))
