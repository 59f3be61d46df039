from collections import Counter
from dataclasses import dataclass, field
from itertools import permutations

import pyarrow as pa

from corpusmill.transforms.engine.batch import Batch
from corpusmill.transforms.engine.findings import Findings
from corpusmill.transforms.engine.step import Step


def test_a_step_is_set_up_once_for_the_same_options():
    made = []

    def set_up(name):
        made.append(name)
        return name.upper()

    def add_column(batch, model):
        return batch.with_columns({"model": [model]})

    batch = Batch(pa.table({"text": ["a"]}))
    results = [Step("own", add_column, (name,), set_up=set_up)(batch) for name in "aab"]
    assert [result["model"].to_pylist() for result in results] == [["A"], ["A"], ["B"]]
    assert made == ["a", "b"]


@dataclass
class Seen:
    rows: int = 0
    words: Counter = field(default_factory=Counter)
    examples: list = field(default_factory=list)


def test_figures_add_up_alike_in_any_order():
    parts = [Findings() for _ in range(3)]
    for number, findings in enumerate(parts):
        findings.add(Seen(2, Counter(a=1), [(n,) for n in range(number, 9, 3)]), "text")
    for order in permutations(parts):
        merged = Findings.merge(order)
        assert merged.each(Seen) == {"text": Seen(6, Counter(a=3), [(n,) for n in range(5)])}
        assert merged.get(Seen, "other") == Seen()
