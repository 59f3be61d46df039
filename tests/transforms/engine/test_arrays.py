import numpy as np
import polars as pl
import pyarrow as pa
from hypothesis import given, settings
from hypothesis import strategies as st

from corpusmill.transforms.engine.arrays import TEXT, distinct_of, numbered_keys


@settings(derandomize=True, deadline=None)
@given(st.lists(st.sampled_from([0, 1, 7, 2**40, 2**63 - 1, 2**64 - 1])))
def test_keys_are_numbered_in_the_order_in_which_they_first_come(keys):
    firsts, numbers = numbered_keys(np.array(keys, np.uint64))
    distinct = list(dict.fromkeys(keys))
    assert firsts.tolist() == list(map(keys.index, distinct))
    assert numbers.tolist() == list(map(distinct.index, keys))


def test_two_texts_with_one_hash_stay_apart(monkeypatch):
    monkeypatch.setattr(
        pl.Series, "hash", lambda texts: texts.str.len_bytes().cast(pl.UInt64) * 2**32
    )
    distinct, indices = distinct_of(pa.array(["a", "b", "cc", "a"], TEXT))
    assert (distinct.to_pylist(), indices.tolist()) == (["a", "b", "cc"], [0, 1, 2, 0])
