"""`corpusmill preview`: what a run would do, on a sample."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import polars as pl
from rich.console import Console
from rich.text import Text

from ...transforms.dedup.exact import dropping_step
from ...transforms.dedup.keys import keying_step
from ...transforms.dedup.near.rounds import matches_within
from ...transforms.engine import storage
from ...transforms.engine.batch import ANNOTATIONS, POSITION, Batch
from ...transforms.engine.step import run_steps
from ...transforms.tokenize.rows import token_texts
from ...transforms.vocabulary.counting import Counting, unknown_words_in
from ...transforms.vocabulary.savings import NUMBER
from ..config import Config
from ..report.changes import changes
from ..report.summary import share
from ..report.terminal import printable
from ..runners.options import credentials_of, quiet
from ..runners.pool import call_in_own_process
from ..tasks.corpus_job import CorpusJob
from .sample import Sample, draw_sample

SHOWN_ROWS, SHOWN_CHARACTERS = 8, 400
_EXAMPLES, _PAIRS, _WORDS = 2, 4, 30
_STYLES = {"same": "", "removed": "red strike", "added": "bold green"}
_PLAIN_MARKS = {"same": "{}", "removed": "[-{}-]", "added": "{{+{}+}}"}
_NEED_ALL_ROWS = ("dedup.against", "dedup.overlap", "dedup.lines", "filter.max_per_author")


@quiet()
def preview(config: Config) -> None:
    credentials = credentials_of(config.beam)
    with storage.using(credentials):
        job = CorpusJob(config, None)
        job.check(partial(call_in_own_process, credentials))
        _Preview(job, draw_sample(job)).show()


class _Preview:
    def __init__(self, job: CorpusJob, sample: Sample) -> None:
        self._job, self._sample = job, sample
        self._console = Console(highlight=False, soft_wrap=True)
        self._rules: dict[int, list[str]] = defaultdict(list)
        raw = replace(sample.batch, rules_by_row=self._rules)
        self._done = _process(raw, job) if len(raw) else raw
        self._raw, self._kept = _by_position(raw), _by_position(self._done)
        self._dropped = self._done.dropped_rows().to_pylist() if self._done.dropped else []

    def show(self) -> None:
        self._show_cleaning()
        self._show_dropped()
        if self._kept:
            self._show_near_duplicates()
            self._show_new_words()
        for line in (*sorted(self._sample.notices), *self._closing_lines()):
            self._console.print(Text(printable(line)))

    def _show_cleaning(self) -> None:
        """A row for each rule, and then others from all over the sample."""
        positions = list(self._kept)
        firsts = {rule: row for row in reversed(positions) for rule in self._rules[row]}
        spread = positions[:: len(positions) // SHOWN_ROWS + 1]
        chosen = list(dict.fromkeys([*firsts.values(), *spread]))
        for position in sorted(chosen[: max(SHOWN_ROWS, len(set(firsts.values())))]):
            self._heading(self._sample.places[position])
            row = self._kept[position]
            for name, staged in zip(self._done.texts, self._job.tokenizers, strict=False):
                self._line(name, self._changes(self._raw[position][name], row[name]))
                if not staged.is_dictionary:
                    self._line(
                        "tokens", " · ".join(token_texts(row[name][:SHOWN_CHARACTERS], staged))
                    )
            spans = (
                f"{span['label']}: {span['lost'] or row['text'][span['start'] : span['end']]}"
                for span in row.get(ANNOTATIONS) or []
            )
            self._line("entities", "; ".join(spans))
            self._line("rules", ", ".join(self._rules[position]))
            self._console.print()

    def _show_dropped(self) -> None:
        by_reason = defaultdict(list)
        for row in self._dropped:
            by_reason[row["reason"]].append(row)
        for reason, rows in sorted(by_reason.items(), key=lambda item: -len(item[1])):
            self._heading(f"Dropped as {reason}: {self._count(len(rows))}")
            for row in rows[:_EXAMPLES]:
                detail = f" ({row['detail']})" if row["detail"] else ""
                self._line("at", self._sample.places[row[POSITION]] + detail)
                self._line("text", (row["text"] or "")[:SHOWN_CHARACTERS])
            self._console.print()

    def _show_near_duplicates(self) -> None:
        config, side = self._job.config, self._done.texts[0]
        matches = matches_within(self._done, config.dedup, config.clean)
        if matches.is_empty():
            return
        fate = (
            "Dropped as near_duplicate"
            if config.dedup.near
            else "Near-duplicates, which dedup.near would drop"
        )
        self._heading(f"{fate}: {self._count(len(matches))}")
        for later, earlier, _ in matches.unique(
            "earlier", keep="first", maintain_order=True
        ).rows()[:_PAIRS]:
            first = self._kept[earlier][side]
            self._line("first", first[:SHOWN_CHARACTERS])
            self._line("later", self._changes(first, self._kept[later][side]))
        self._console.print()
        if config.dedup.near:
            for position in matches["later"]:
                del self._kept[position]

    def _show_new_words(self) -> None:
        job = self._job
        words = job.task.vocabularies(job.tokenizers)[0]
        if words.base.is_dictionary:
            return
        counting = Counting(words.base, words.columns, job.config.clean.masks_in_use)
        unknown = unknown_words_in(self._done, counting)
        unknown = unknown.filter(pl.col("word_candidate") > 1, ~pl.col("word").str.contains(NUMBER))
        saved = pl.col("word_candidate") * (pl.col("length") - 1)
        best = unknown.sort(saved, "word", descending=[True, False]).head(_WORDS)
        if len(best):
            self._heading("Likely new words for vocabulary.add, with their counts in the sample")
            listed = ", ".join(
                f"{word} {count:,}" for word, count in best["word", "word_count"].rows()
            )
            self._console.print(Text(f"  {printable(listed)}\n"))

    def _closing_lines(self) -> Iterator[str]:
        if untried := [key for key in _NEED_ALL_ROWS if self._job.config.is_set(key)]:
            yield f"Not tried, since it takes the whole input: {', '.join(untried)}."
        yield f"Of a sample of {len(self._sample.places):,} rows, {len(self._kept):,} would be kept."

    def _count(self, rows: int) -> str:
        return f"{rows:,} ({share(rows, len(self._sample.places))})"

    def _changes(self, before: str, after: str) -> Text:
        has_colours = self._console.is_terminal and not self._console.no_color
        marks = dict.fromkeys(_STYLES, "{}") if has_colours else _PLAIN_MARKS
        pieces = changes(before, after, SHOWN_CHARACTERS)
        return Text.assemble(
            *((marks[kind].format(printable(text)), _STYLES[kind]) for kind, text in pieces)
        )

    def _heading(self, text: str) -> None:
        self._console.print(Text(printable(text), "bold"))

    def _line(self, label: str, content: str | Text) -> None:
        if content:
            shown = printable(content) if isinstance(content, str) else content
            self._console.print(Text.assemble((f"  {label:<10}", "dim"), shown))


def _process(raw: Batch, job: CorpusJob) -> Batch:
    """With no answers from other parts, the copies within the sample are dropped."""
    batch = run_steps(job.steps, raw)
    if job.config.dedup.enabled:
        batch = dropping_step(None, drop_all=True)(keying_step(job.config.clean)(batch), [])
    return run_steps(job.task.steps_after_lines(), batch) if job.config.dedup.lines else batch


def _by_position(batch: Batch) -> dict[int, dict[str, Any]]:
    names = [
        name for name in (POSITION, ANNOTATIONS, *batch.texts) if name in batch.rows.column_names
    ]
    return {row[POSITION]: row for row in batch.rows.select(names).to_pylist()}
