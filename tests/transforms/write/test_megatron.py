import numpy as np
import pytest

from corpusmill.pipelines import InputError, Preprocessor
from tests.documents import article
from tests.support import GERMAN_BERT, GPT2, XLMR, mill

TEXTS = [article(n, paragraphs=1 + n % 30) for n in range(60)]
BOTH = ["parquet", "megatron"]


@pytest.fixture(scope="module")
def read_megatron():
    import torch

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(torch.jit, "script", lambda function: function, raising=False)
        from megatron.core.datasets.indexed_dataset import IndexedDataset

    def read(output, split="train"):
        paths = sorted(output.path.glob(f"megatron/{split}-*.bin"))
        shards = [IndexedDataset(str(path.with_suffix(""))) for path in paths]
        for shard in shards:
            assert shard.document_indices.tolist() == list(range(len(shard) + 1))
        return [np.array(shard[n]) for shard in shards for n in range(len(shard))]

    return read


@pytest.mark.full
@pytest.mark.parametrize(
    ("name", "dtype", "end"),
    [(GPT2, np.uint16, 50256), (XLMR, np.int32, 2), (GERMAN_BERT, np.uint16, 4)],
)
def test_megatron_reads_the_ids_in_the_parquet(tmp_path, read_megatron, name, dtype, end):
    split = {"train": 0.7, "test": 0.3}
    output = mill(
        tmp_path, TEXTS, name, preset="documents", output__formats=BOTH, shuffle=True, split=split
    )
    for split in ("train", "test"):
        documents = read_megatron(output, split)
        assert [ids.tolist() for ids in documents] == output.column("input_ids", split)
        assert {(ids.dtype.type, ids[-1]) for ids in documents} == {(dtype, end)}
    assert output.manifest["end_of_document"] == end
    for row in output.rows():
        assert row["input_ids"] == output.tokenizer(row["text"])["input_ids"] + [end] * (
            name == GPT2
        )
    assert Preprocessor.load(output.path).encode(output.column("text")) == output.column(
        "input_ids"
    )


@pytest.mark.full
def test_beside_packed_blocks_it_has_whole_documents(tmp_path, read_megatron):
    output = mill(
        tmp_path, TEXTS, GPT2, output__formats=BOTH, tokenize__pack=True, tokenize__max_length=64
    )
    documents = read_megatron(output)
    packed = [id for row in output.rows() for id in row["input_ids"][: sum(row["seq_lengths"])]]
    assert len(documents) == len(TEXTS)
    assert np.concatenate(documents).tolist() == packed


@pytest.mark.full
def test_the_type_follows_the_extended_vocabulary(tmp_path, read_megatron):
    words = [f"w{n}" for n in range(66_000)]
    texts = [" ".join(words[at : at + 1000] * 2) for at in range(0, len(words), 1000)]
    output = mill(tmp_path, texts, "words", output__formats=BOTH, vocabulary__size=70_000)
    ids = np.concatenate(read_megatron(output))
    assert ids.dtype == np.int32 and ids.max() > 65_535


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"tokenizer": None}, "needs a tokenizer"),
        ({"task": "classification"}, "needs `task: text`"),
        ({"tokenize__padding": "max_length"}, "no padding"),
    ],
)
def test_what_cannot_give_whole_documents_is_refused(tmp_path, settings, message):
    with pytest.raises(InputError, match=message):
        mill(tmp_path, TEXTS, output__formats="megatron", **settings)
