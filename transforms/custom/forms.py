"""How a user's function says what it takes and why it drops a row. See docs/steps.md."""

from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar

Function = TypeVar("Function", bound=Callable[..., Any])


class Drop(NamedTuple):
    """Returned for a row that is to be dropped."""

    reason: str


class Form(NamedTuple):
    rows: bool = False
    arrow: bool = False


def step(*, rows: bool = False, arrow: bool = False) -> Callable[[Function], Function]:
    """With `rows` a function is a filter that sees all kept columns. With `arrow` it gets many at once."""

    def mark(function: Function) -> Function:
        function.corpusmill_form = Form(rows, arrow)  # type: ignore[attr-defined]
        return function

    return mark


def form_of(function: Callable[..., Any]) -> Form:
    return getattr(function, "corpusmill_form", Form())
