"""eldc, which has its model inside. It has no wheel for some platforms, and is not installed there."""

import importlib.util
from typing import Any

from ..engine.errors import InputError


def has_library() -> bool:
    return importlib.util.find_spec("eldc") is not None


def load_library() -> Any:
    if not has_library():
        raise InputError(
            "Languages are told by the package eldc, which is not installed: it has no wheel for this "
            "platform. With a C compiler, `pip install eldc` builds it. Or leave out filter.languages "
            "and filter.language_columns, and set filter.quality.language for the quality rules."
        )
    import eldc

    eldc.init()
    return eldc
