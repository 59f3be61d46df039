import datetime

import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from corpusmill.transforms.write.tfrecord import write_examples
from tests.support import tfrecord_rows

SCHEMA = pa.schema(
    {
        "text": pa.string(),
        "ids": pa.list_(pa.int64()),
        "n": pa.int64(),
        "x": pa.float32(),
        "tags": pa.list_(pa.string()),
    }
)
NUMBERS = st.one_of(
    st.integers(-102, 300), st.integers(2**18 - 2, 2**18 + 1), st.integers(-(2**63), 2**63 - 1)
)
TEXTS = st.text(st.characters(codec="utf-8"), max_size=200)
VALUES = (
    TEXTS,
    st.lists(NUMBERS, max_size=200),
    NUMBERS,
    st.floats(width=32, allow_nan=False),
    st.lists(TEXTS, max_size=2),
)


def parsed(tmp_path, table):
    with open(tmp_path / "a.tfrecord", "wb") as file:
        write_examples(file, table)
    return tfrecord_rows([tmp_path / "a.tfrecord"])


@pytest.mark.full
@given(
    st.lists(
        st.tuples(*(st.one_of(st.none(), values) for values in VALUES)), min_size=1, max_size=5
    )
)
@settings(max_examples=60)
def test_tensorflow_reads_back_any_row(tmp_path, rows):
    def as_feature(value):
        values = value if isinstance(value, list) else [value] * (value is not None)
        return [v.encode() if isinstance(v, str) else v for v in values]

    records = [dict(zip(SCHEMA.names, row, strict=True)) for row in rows]
    expected = [{name: as_feature(value) for name, value in record.items()} for record in records]
    assert parsed(tmp_path, pa.Table.from_pylist(records, SCHEMA)) == expected


@pytest.mark.full
def test_other_types_become_numbers_or_text(tmp_path):
    table = pa.table(
        {"ok": [True], "day": [datetime.date(2020, 1, 2)], "who": [{"a": "ü"}], "none": [None]}
    )
    assert parsed(tmp_path, table) == [
        {"ok": [1], "day": [b"2020-01-02"], "who": ['{"a": "ü"}'.encode()], "none": []}
    ]
