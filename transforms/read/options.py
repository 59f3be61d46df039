"""The `input` section of a config."""

import codecs
from typing import Annotated, Any, Literal, Self

from pydantic import Field, field_validator, model_validator

from ..engine.options import Locations, Options, SplitName, Strings

InputFormat = Literal[
    "jsonl", "json", "csv", "tsv", "parquet", "arrow", "xlsx", "lines", "documents", "conll", "tmx",
    "warc", "html",
]  # fmt: skip


class InputOptions(Options):
    paths: Locations = ()
    """The files, folders and globs to read. Files named like `train` and `test` keep those splits."""
    splits: dict[SplitName, Annotated[Locations, Field(min_length=1)]] = Field(default_factory=dict)
    """In place of `paths`, for data that comes split: `{train: PATHS, validation: PATHS, test: PATHS}`."""
    text_column: Strings = ()
    """The column of the text, in any letter case; a dotted path in nested data. Of a list, each file
    gives the first that it has. Unset: a known platform's text, `text`, or one obvious candidate."""
    html_column: str | None = None
    """In place of `text_column`: a column of web pages, each of which is reduced to its main text."""
    extractor: Literal["fast", "exact"] = "fast"
    """What finds a web page's main text. `exact` leaves less clutter, and takes ten times as long."""
    keep_columns: Strings = ()
    """Columns of the input to copy into the output, such as an id."""
    label_column: Strings = ()
    """Classification: the column of labels, or several columns of 0 and 1. Unset: `label`."""
    pair_column: str | None = None
    """Classification: the column of each row's second text, such as a hypothesis."""
    source_column: str | None = None
    """Translation: the column of source sentences, or their language in TMX. Unset: `source`."""
    target_column: str | None = None
    """Translation: the column of target sentences, or their language in TMX. Unset: `target`."""
    target_paths: Locations = ()
    """Translation: files whose lines translate the lines of `paths`."""
    spans_column: Strings = ()
    """Entities: the key, or the keys, of a record's spans. Unset: `entities`, `spans` and the like."""
    format: InputFormat | None = None
    """The format of all input files. Unset: it follows from each file's name and first lines."""
    delimiter: str | None = None
    """The character between a table's fields. Unset: it is worked out from the file."""
    quote: Literal['"', "'", '\\"', "none"] | None = None
    """How a table quotes its fields; `\\"` is backslash escapes. Unset: it is worked out from the file."""
    columns: Strings = ()
    """Names for the fields of a table that has no header."""
    records: str | None = None
    """The key under which a JSON object holds its records, where more than one could."""
    encoding: str = "utf-8"
    """The encoding of text files: any that Python knows, such as `cp1252` or `utf-16`."""
    max_unreadable: float | None = Field(default=None, ge=0, le=1)
    """The share of a file's rows that may be unreadable before the run fails. Unset: 1%, or up to five rows."""
    max_row_bytes: int = Field(default=1 << 24, gt=0, le=1 << 28)
    """Drop a row of more bytes than this, as `too_large`."""

    @property
    def all_paths(self) -> tuple[str, ...]:
        return self.paths or tuple(path for paths in self.splits.values() for path in paths)

    @property
    def has_documents(self) -> bool:
        return self.format == "documents"

    @model_validator(mode="after")
    def _has_one_text(self) -> Self:
        if self.html_column and (self.text_column or self.pair_column):
            raise ValueError(
                "has an html_column, which takes the place of text_column and pair_column"
            )
        return self

    @model_validator(mode="after")
    def _has_paths(self) -> Self:
        if self.paths and self.splits:
            raise ValueError("has both paths (or --input) and splits. Give only one of them")
        if not self.all_paths:
            raise ValueError("has no paths. Give them with --input")
        return self

    @field_validator("encoding")
    @classmethod
    def _known_encoding(cls, name: str) -> str:
        try:
            "".encode(name)
        except LookupError:
            raise ValueError("is no text encoding. Try utf-8, cp1252 or utf-16") from None
        return codecs.lookup(name).name.removesuffix("-sig")

    @field_validator("delimiter")
    @classmethod
    def _one_character(cls, delimiter: str | None) -> str | None:
        delimiter = "\t" if delimiter in ("\\t", "tab") else delimiter
        if delimiter is not None and (len(delimiter.encode()) != 1 or delimiter in "\r\n\"'"):
            raise ValueError("must be one ASCII character, or `tab`")
        return delimiter

    @field_validator("columns", "keep_columns", mode="before")
    @classmethod
    def _comma_separated(cls, names: Any) -> Any:
        return [name.strip() for name in names.split(",")] if isinstance(names, str) else names
