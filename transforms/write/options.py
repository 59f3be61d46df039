"""The `output` section of a config."""

from typing import Annotated, Literal

from pydantic import Field

from ..engine.options import Location, OneOrMany, Options

OutputFormat = Literal["parquet", "tfrecord", "jsonl", "csv", "megatron", "spacy"]


class Destination(Options):
    path: Location
    """The output folder: local, `s3://` or `gs://`."""


class OutputOptions(Destination):
    formats: Annotated[tuple[OutputFormat, ...], OneOrMany] = Field(
        default=("parquet",), min_length=1
    )
    """The formats to write. `csv` is for a spreadsheet, `megatron` has whole documents as `.bin` and `.idx`,
    and `spacy` is for `task: ner`."""
    min_kept: int = Field(default=0, ge=0)
    """Fail, and write nothing, if fewer rows than this are kept. A run whose rows were all seen before passes."""
    max_dropped: float = Field(default=1, ge=0, le=1)
    """Fail, and write nothing, if a larger share of the rows is dropped. Rows seen before do not count."""
