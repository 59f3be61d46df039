"""A kept column of any Arrow type, or of several, arrives with its values."""

import datetime
import json
import uuid
from decimal import Decimal

import polars as pl
import pyarrow as pa
import pyarrow.feather
import pyarrow.parquet as pq
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from corpusmill.transforms.dedup.keys import hash_values
from corpusmill.transforms.read import sources, types
from corpusmill.transforms.read.plain import plain
from corpusmill.transforms.read.values import python_values
from corpusmill.transforms.write.tfrecord import serialize
from tests.support import mill, read, write_jsonl

DAY = datetime.datetime(2020, 1, 2, 3, 4, 5)
WORDS = ["eins", "ein recht langer Text über zwei"]
NANOSECONDS = [1_600_000_000_000_000_001, 1_600_000_000_000_000_002]
# Each has two different values and a null.
LEAVES = [
    pa.array([*values, None], kind)
    for values, kinds in [
        ([1, 7], [pa.int8(), pa.uint8(), pa.int32(), pa.int64(), pa.uint64()]),
        ([-1, 1234567890123456789], [pa.int64()]),
        ([1, 2**64 - 1], [pa.uint64()]),
        ([1.0, 2.5], [pa.float16(), pa.float32(), pa.float64()]),
        ([True, False], [pa.bool_()]),
        (WORDS, [pa.string(), pa.large_string(), pa.string_view(), pa.json_()]),
        ([b"a", b"\xff"], [pa.binary(), pa.large_binary(), pa.binary_view(), pa.binary(1)]),
        ([Decimal(1), Decimal("2.5")], [pa.decimal32(3, 2), pa.decimal128(38, 30), pa.decimal256(50, 1)]),
        ([uuid.UUID(int=1).bytes, uuid.UUID(int=2).bytes], [pa.uuid()]),
        ([DAY, DAY.replace(year=9999)], [pa.timestamp("ms"), pa.timestamp("us", "UTC")]),
        (NANOSECONDS, [pa.timestamp("ns"), pa.timestamp("ns", "Europe/Berlin"), pa.duration("ns")]),
        ([0, 10**14], [pa.timestamp("s"), pa.duration("s")]),
        ([DAY.date(), datetime.date.min], [pa.date32(), pa.date64()]),
        ([1, 2], [pa.time32("s"), pa.time64("ns"), pa.timestamp("us", "+02:00")]),
        ([(1, 2, 3), (0, 0, 0)], [pa.month_day_nano_interval()]),
    ]
    for kind in kinds
]  # fmt: skip
LAST_IS_NULL = pa.array([False, False, True])
OFFSETS = pa.array([0, 1, 2, 2], pa.int32())
WRAPPERS = [
    lambda inner: pa.DictionaryArray.from_arrays(pa.array([0, 1, None], pa.uint8()), inner),
    lambda inner: pa.ListArray.from_arrays(OFFSETS, inner, mask=LAST_IS_NULL),
    lambda inner: pa.LargeListArray.from_arrays([0, 1, 3, 3], inner, mask=LAST_IS_NULL),
    lambda inner: pa.ListViewArray.from_arrays([1, 0, 0], [1, 2, 0], inner, mask=LAST_IS_NULL),
    lambda inner: pa.FixedSizeListArray.from_arrays(inner, 1, mask=LAST_IS_NULL),
    lambda inner: pa.StructArray.from_arrays([inner], ["a"], mask=LAST_IS_NULL),
    lambda inner: pa.StructArray.from_arrays([inner, inner], ["b", "a"], mask=LAST_IS_NULL),
    lambda inner: pa.MapArray.from_arrays(OFFSETS, pa.array(list("abc")), inner, mask=LAST_IS_NULL),
]
RUNS = [pa.RunEndEncodedArray.from_arrays([1, 2, 3], leaf) for leaf in LEAVES[:14:4]]


@st.composite
def columns(draw, count):
    """Mostly nested alike, so that their leaves' types meet."""
    nestings = st.lists(st.sampled_from(WRAPPERS), max_size=2)
    usual, found = draw(nestings), []
    for _ in range(count):
        column = draw(st.sampled_from(LEAVES + RUNS))
        for wrap in draw(st.one_of(st.just(usual), st.just(usual), nestings)):
            column = wrap(column)
        found.append(column)
    return found


def through_parquet(column):
    sink = pa.BufferOutputStream()
    pq.write_table(pa.table({"v": column}), sink)
    return pq.read_table(sink.getvalue())["v"].combine_chunks()


@given(columns(1))
@settings(max_examples=400)
def test_a_column_of_any_type_can_be_kept_compared_and_written(drawn):
    [given_column] = drawn
    column = plain(given_column)
    column.validate(full=True)
    assert python_values(plain(given_column.slice(1))) == python_values(column)[1:]
    if not any(odd in str(given_column.type) for odd in ("time", "duration", "interval")):
        assert through_parquet(column).to_pylist() == given_column.to_pylist()
    hashes = hash_values(column.take([0, 1, 2, 0])).tolist()
    assert len(set(hashes)) == 3 and hashes[0] == hashes[3]
    assert len(set(serialize(pa.table({"v": column})).to_pylist())) == 3


@pytest.mark.full
@given(columns(2))
@settings(max_examples=1000)
def test_columns_of_two_types_become_one_in_which_values_stay_apart(drawn):
    first, second = (pa.table({"v": plain(column)}) for column in drawn)
    values = python_values(through_parquet(types.concat([first, second])["v"]))
    assert values[2] is values[5] is None
    assert None not in (*values[:2], *values[3:5])
    assert values[0] != values[1] and values[3] != values[4]


@pytest.mark.parametrize(
    ("first", "second", "expected"),
    [
        ([1234567890123456789], [2.5], ["1234567890123456789", "2.5"]),
        ([[1234567890123456789]], [[2.5]], ["[1234567890123456789]", "[2.5]"]),
        ([DAY], ["gestern"], ["2020-01-02 03:04:05", "gestern"]),
        (pa.array([1], pa.timestamp("ns")), ["a"], ["1970-01-01 00:00:00.000000001", "a"]),
        ([Decimal("2.5")], [1234567890123456789], [Decimal("2.5"), 1234567890123456789]),
        ([{"a": 1}], [{"b": 0.5}], [{"a": 1, "b": None}, {"a": None, "b": 0.5}]),
    ],
)
def test_a_type_that_differs_between_files(tmp_path, first, second, expected):
    for name, values in {"a": first, "b": second}.items():
        pq.write_table(pa.table({"text": ["x"], "v": values}), tmp_path / f"{name}.parquet")
    assert [row["v"] for row in read(tmp_path, keep_columns="v")[0]] == expected


@pytest.mark.parametrize("part_bytes", [2000, 1 << 20])
def test_an_object_whose_keys_vary_becomes_json(tmp_path, monkeypatch, part_bytes):
    monkeypatch.setattr(sources, "MIN_PART_BYTES", part_bytes)
    values = [{"likes": [{f"user{n}": 1}]} for n in range(500)]
    path = write_jsonl(tmp_path / "a.jsonl", [{"text": "x", "v": value} for value in values])
    assert [json.loads(row["v"]) for row in read(path, keep_columns="v")[0]] == values


def test_every_type_through_a_whole_run(tmp_path):
    kept = {f"c{n}": column for n, column in enumerate([*LEAVES, *RUNS])}
    kept |= {
        f"w{n}": wrap(pa.array([*WORDS, None], pa.string_view())) for n, wrap in enumerate(WRAPPERS)
    }
    table = pa.table({"text": ["a", "b", "c"], **kept})
    (tmp_path / "in").mkdir()
    for name in "ab":
        pyarrow.feather.write_feather(table, tmp_path / "in" / f"{name}.arrow")
    out = mill(
        tmp_path,
        tmp_path / "in",
        input__keep_columns=list(kept),
        filter__drop=dict.fromkeys(kept, "absent") | {"w0": "EINS"},
        dedup__label_column="w0",
        split_by="w0",
        output__formats=["parquet", "tfrecord"],
    )
    assert out.manifest["rows"]["dropped"] == {"column_value": 2, "duplicate": 2}
    assert out.column("w0") == [WORDS[1], None] and out.column("w5") == [{"a": WORDS[1]}, None]


@pytest.mark.full
def test_integers_with_gaps_match_and_split_alike_however_they_were_saved(tmp_path):
    frame = pl.DataFrame(
        {"text": [f"Post {n}" for n in range(90)], "label": [1, 0, None] * 30, "by": range(90)}
    )
    floats = frame.cast({"label": pl.Float64, "by": pl.Float64})
    frame.write_parquet(tmp_path / "integers.parquet")
    floats.fill_null(float("nan")).write_ipc(tmp_path / "floats.arrow")
    floats.write_csv(tmp_path / "floats.csv")
    settings = {"filter__keep": {"label": 1}, "split_by": "by", "split": {"train": 0.5, "b": 0.5}}
    outputs = [mill(tmp_path, path, **settings) for path in sorted(tmp_path.glob("*.*"))]
    assert [out.manifest["rows"]["kept"] for out in outputs] == [30] * 3
    assert len({tuple(out.column("text", "train")) for out in outputs}) == 1
