"""The `output` section of a config."""

from typing import Annotated, Literal

from pydantic import BeforeValidator, Field

from ..core.options import OneOrMany, Options

Format = Literal["parquet", "tfrecord", "spacy"]
Folder = Annotated[str, BeforeValidator(lambda path: path and str(path)), Field(min_length=1)]


class Destination(Options):
    path: Folder
    """The output folder: local, `s3://` or `gs://`."""


class OutputOptions(Destination):
    formats: Annotated[tuple[Format, ...], OneOrMany] = Field(default=("parquet",), min_length=1)
    """`spacy` is for `task: ner`."""
