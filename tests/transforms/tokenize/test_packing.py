from itertools import groupby

import pytest

from tests.support import GERMAN_BERT, GPT2, SAMPLE, mill


@pytest.mark.full
@pytest.mark.parametrize("name", [GPT2, GERMAN_BERT])
def test_blocks_hold_every_token_and_show_where_documents_end(tmp_path, name):
    plain = mill(tmp_path, SAMPLE, name)
    packed = mill(tmp_path, SAMPLE, name, tokenize={"pack": True, "max_length": 16})
    end = [plain.tokenizer.eos_token_id] if name == GPT2 else []
    stretches = []
    for block in packed.rows():
        assert len(block["input_ids"]) == 16 and sum(block["attention_mask"]) == sum(
            block["seq_lengths"]
        )
        ids = iter(block["input_ids"])
        stretches += [
            (row, next(ids))
            for row, n in zip(block["source_rows"], block["seq_lengths"], strict=True)
            for _ in range(n)
        ]
    documents = [
        (row, [id for _, id in group]) for row, group in groupby(stretches, lambda s: s[0])
    ]
    assert documents == [(row["source_row"], row["input_ids"] + end) for row in plain.rows()]
    figures = packed.manifest["packing"]
    assert (figures["tokens"], figures["tokens"] + figures["padding"]) == (
        len(stretches),
        16 * figures["blocks"],
    )
    assert packed.manifest["rows"] == plain.manifest["rows"]
