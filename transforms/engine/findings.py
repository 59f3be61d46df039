"""Counts and examples for the manifest and the report.

They travel with the data, because Beam's counters can include retried work.
"""

import json
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import Any, NamedTuple

import numpy as np

EXAMPLES_KEPT = 5
EXAMPLE_CHARACTERS = 280


class Receipt(NamedTuple):
    """What a worker wrote to one file."""

    size: int
    checksum: str
    rows: int


@dataclass
class Findings:
    counts: defaultdict[str, Counter[Any]] = field(default_factory=partial(defaultdict, Counter))
    examples: dict[str, list[tuple[Any, ...]]] = field(default_factory=dict)
    receipts: dict[str, Receipt] = field(default_factory=dict)
    """By the file's path within the output."""

    def count(self, topic: str, counts: Mapping[Any, Any]) -> None:
        self.counts[topic].update({key: int(count) for key, count in counts.items() if count})

    def count_values(self, topic: str, values: np.ndarray) -> None:
        distinct, counts = np.unique(values, return_counts=True)
        self.count(topic, dict(zip(distinct.tolist(), counts, strict=True)))

    def show(self, topic: str, examples: Iterable[tuple[Any, ...]]) -> None:
        """Keep the examples that sort first, so that the order of work does not matter."""
        shortened = {
            tuple(item[:EXAMPLE_CHARACTERS] if isinstance(item, str) else item for item in example)
            for example in examples
        }
        if shortened:
            self.examples[topic] = sorted({*self.examples.get(topic, []), *shortened})[
                :EXAMPLES_KEPT
            ]

    def to_json(self) -> str:
        counts = {topic: list(counts.items()) for topic, counts in self.counts.items()}
        return json.dumps([counts, self.examples, self.receipts])

    @staticmethod
    def from_json(content: bytes) -> "Findings":
        findings = Findings()
        counts, examples, receipts = json.loads(content)
        for topic, items in counts.items():
            findings.count(topic, dict(items))
        findings.examples = {topic: list(map(tuple, some)) for topic, some in examples.items()}
        findings.receipts = {name: Receipt(*fields) for name, fields in receipts.items()}
        return findings

    @staticmethod
    def merge(many: Iterable["Findings"]) -> "Findings":
        merged = Findings()
        for findings in many:
            for topic, counts in findings.counts.items():
                merged.counts[topic].update(counts)
            for topic, examples in findings.examples.items():
                merged.show(topic, examples)
            merged.receipts.update(findings.receipts)
        return merged
