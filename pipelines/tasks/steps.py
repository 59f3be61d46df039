"""What a config does to each row by itself. `run`, `preview` and `Preprocessor` share these steps."""

from ...transforms.clean.rows import cleaning_step
from ...transforms.custom.rows import user_step
from ...transforms.custom.source import NamedFunction
from ...transforms.engine.step import Step
from ...transforms.filter.rows import filtering_step
from ...transforms.read.columns import Selection
from ...transforms.spans import annotations, carrying
from ..config import Config


def selection_of(config: Config) -> Selection:
    selection = Selection.of(config.input, config.needed_columns, config.task == "translation")
    if config.task == "ner":
        return annotations.with_spans(selection, config.ner, config.input.spans_column)
    return selection


def own_steps(config: Config) -> list[Step]:
    return [user_step(NamedFunction.find(name)) for name in config.steps]


def row_steps(config: Config) -> list[Step]:
    """Cleaning is the first, so that no other step can set aside a name that it masks."""
    clean = carrying.cleaning_step if config.task == "ner" else cleaning_step
    return [clean(config.clean), *own_steps(config), filtering_step(config.filter)]
