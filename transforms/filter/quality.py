"""The options of the quality rules. `transforms/quality/` has their step."""

from ..quality.options import NO_QUALITY_RULES, QualityOptions
from .base import Filter


class Quality(Filter):
    quality: QualityOptions = NO_QUALITY_RULES
