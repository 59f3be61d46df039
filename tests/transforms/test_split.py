import pytest

from corpusmill.pipelines import InputError
from tests.support import mill

ROWS = [{"text": f"Post {n}", "author": n % 15} for n in range(300)]


def test_a_split_that_gets_no_rows_is_named_with_the_cause(tmp_path):
    split = {"train": 0.999, "test": 0.001, "unused": 0}
    [notice] = mill(tmp_path, ROWS, split=split, split_by="author").manifest["notices"]
    assert all(part in notice for part in ('"test" got no rows', '15 values of "author"', "0.1%"))


@pytest.mark.full
def test_no_rows_for_training_fail_the_run_unless_there_are_none_at_all(tmp_path):
    split, out = {"train": 0.001, "test": 0.999}, tmp_path / "out"
    with pytest.raises(InputError, match='"train" got no rows: each of the 3 kept rows'):
        mill(tmp_path, ROWS[:3], output=out, split=split)
    assert not out.exists()
    assert mill(tmp_path, ["😀"], split=split).manifest["notices"] == []
