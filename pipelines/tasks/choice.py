"""Picks the task that a config names."""

from ..config import Config
from .classification import Classification
from .ner import Ner
from .text import Text
from .translation import Translation

_TASKS = {"text": Text, "classification": Classification, "translation": Translation, "ner": Ner}


def task_for(config: Config) -> Text:
    """A task can travel to a cluster, so it goes without Beam's options, which can hold secrets."""
    return _TASKS[config.task](config.model_copy(update={"beam": {}}))
