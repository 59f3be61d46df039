"""A user's own step for Beam."""

from collections.abc import Callable
from typing import Any

from ..engine.rows import Steps
from .rows import GivenFunction, user_step
from .source import NamedFunction


class Apply(Steps):
    """Rewrites or drops rows with a function of yours, or one named as `module:function`."""

    def __init__(self, function: Callable[..., Any] | str) -> None:
        if isinstance(function, str):
            step = user_step(NamedFunction.find(function))
        else:
            name = getattr(function, "__name__", type(function).__name__).strip("<>")
            step = user_step(GivenFunction(name, function))
        super().__init__(step)
        self.label = f"Apply({step.name})"
