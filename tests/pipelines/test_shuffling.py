import numpy as np
import pytest

from corpusmill.transforms.split import shuffling
from tests.support import GPT2, SAMPLE, mill, write_jsonl

SPLIT = {"train": 0.9, "test": 0.1}


def posts(folder, count):
    return write_jsonl(
        folder / "in.jsonl", [f"Beitrag {n} " + "wort " * (n % 90) for n in range(count)]
    )


@pytest.mark.full
def test_the_order_is_over_the_whole_split_and_the_same_for_any_workers(tmp_path):
    source = posts(tmp_path, 40_000)
    plain = mill(tmp_path, source, split=SPLIT)
    one, two = (mill(tmp_path, source, split=SPLIT, shuffle=True, workers=n) for n in (1, 2))
    assert one.files() == two.files()
    for split in SPLIT:
        assert sorted(one.rows(split), key=lambda row: row["source_row"]) == plain.rows(split)
    order = np.array(one.column("source_row", "train"))
    assert abs(np.corrcoef(order, np.arange(len(order)))[0, 1]) < 0.03
    assert len(set(order[:300] // 4000)) == 10
    assert 0.48 < (np.diff(order) > 0).mean() < 0.52


@pytest.mark.full
def test_the_order_follows_the_seed_and_not_the_size_of_the_buckets(tmp_path, monkeypatch):
    source = posts(tmp_path, 3000)

    def order(**settings):
        return mill(tmp_path, source, tokenizer=None, shuffle=True, **settings).column("source_row")

    at_once = order()
    assert order(seed=1) != at_once
    monkeypatch.setattr(shuffling, "BUCKET_BYTES", 20_000)
    monkeypatch.setattr(shuffling, "MOST_BITS", 2)
    sizes, save = [], shuffling.save_by_split
    monkeypatch.setattr(
        shuffling, "save_by_split", lambda b, *a: sizes.append(b.rows.nbytes) or save(b, *a)
    )
    assert order() == at_once
    assert len(sizes) > 16 and max(sizes) <= 40_000


@pytest.mark.full
def test_the_vocabulary_and_its_examples_do_not_depend_on_the_order(tmp_path):
    plain, shuffled = (
        mill(tmp_path, SAMPLE, vocabulary__add=20, shuffle=s).files() for s in (False, True)
    )
    for name in ("candidates.csv", "vocabulary.parquet", "tokenizer/tokenizer.json"):
        assert shuffled[name] == plain[name]


@pytest.mark.full
def test_packing_follows_the_order_and_pads_one_block_a_shard(tmp_path):
    source = posts(tmp_path, 40_000)
    settings = {"tokenizer": GPT2, "shuffle": True, "split": SPLIT}
    rows = mill(tmp_path, source, **settings)
    packed = mill(tmp_path, source, tokenize__pack=True, tokenize__max_length=512, **settings)
    for split in SPLIT:
        blocks = packed.rows(split)
        ids = [id for b in blocks for id in b["input_ids"][: sum(b["seq_lengths"])]]
        assert ids == [id for own in rows.column("input_ids", split) for id in (*own, 50256)]
        padded = sum(0 in block["attention_mask"] for block in blocks)
        assert padded <= len(list(packed.path.glob(f"data/{split}-*")))
