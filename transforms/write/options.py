"""The `output` section of a config."""

from typing import Annotated, Literal

from pydantic import Field

from ..engine.options import Location, OneOrMany, Options

Format = Literal["parquet", "tfrecord", "jsonl", "csv", "megatron", "spacy"]


class Destination(Options):
    path: Location
    """The output folder: local, `s3://` or `gs://`."""


class OutputOptions(Destination):
    formats: Annotated[tuple[Format, ...], OneOrMany] = Field(default=("parquet",), min_length=1)
    """`jsonl` is exact, `csv` is for a spreadsheet, `megatron` has whole documents as `.bin` and `.idx`,
    and `spacy` is for `task: ner`."""
    min_kept: int = Field(default=0, ge=0)
    """A run that keeps fewer rows fails and publishes nothing, unless all its rows were seen before."""
    max_dropped: float = Field(default=1, ge=0, le=1)
    """A run fails and publishes nothing if it drops a larger share of the rows not seen before."""
