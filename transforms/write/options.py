"""The `output` section of a config."""

from typing import Annotated, Literal

from pydantic import Field

from ..core.options import Location, OneOrMany, Options

Format = Literal["parquet", "tfrecord", "spacy"]


class Destination(Options):
    path: Location
    """The output folder: local, `s3://` or `gs://`."""


class OutputOptions(Destination):
    formats: Annotated[tuple[Format, ...], OneOrMany] = Field(default=("parquet",), min_length=1)
    """`spacy` is for `task: ner`."""
