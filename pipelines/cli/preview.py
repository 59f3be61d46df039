"""`corpusmill preview`: the first rows of the input at each step."""

import contextlib
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import polars as pl
import pyarrow as pa
from rich.console import Console
from rich.text import Text

from ...transforms.dedup.exact import dropping_step
from ...transforms.dedup.keys import keying_step
from ...transforms.engine import storage
from ...transforms.engine.batch import ANNOTATIONS, POSITION, Batch
from ...transforms.engine.step import run_steps
from ...transforms.read import types
from ...transforms.read.formats import read_file
from ...transforms.read.numbering import numbering_step
from ...transforms.read.reading import Reading
from ...transforms.tokenize.rows import token_texts
from ..config import Config
from ..report.changes import changes
from ..report.terminal import printable
from ..runners.options import credentials_of
from ..runners.pool import call_in_own_process
from ..tasks.corpus_job import CorpusJob

SAMPLE_ROWS = 1000
SHOWN_ROWS = 12
SHOWN_CHARACTERS = 400
_SAMPLED_FILES = 5
_STYLES = {"same": "", "removed": "red strike", "added": "bold green"}
_PLAIN_MARKS = {"same": "{}", "removed": "[-{}-]", "added": "{{+{}+}}"}


def preview(config: Config) -> None:
    credentials = credentials_of(config.beam)
    console = Console(highlight=False, soft_wrap=True)
    call = partial(call_in_own_process, credentials)
    with storage.using(credentials):
        job = CorpusJob(config, None)
        job.check(call)
        notices: set[str] = set()
        raw, places = _sample(job, notices)
        rules: dict[int, list[str]] = defaultdict(list)
        done = _process(replace(raw, rules_by_row=rules), job) if len(raw) else raw
        reasons = {
            position: reason + (f" ({detail})" if detail else "")
            for table in done.dropped
            for position, reason, detail in pl.DataFrame(
                table.select([POSITION, "reason", "detail"])
            ).rows()
        }
        kept = {row[POSITION]: row for row in done.rows.to_pylist()}
        before = {row[POSITION]: row for row in raw.rows.to_pylist()}
        for position in _varied(len(places), rules, reasons):
            console.print(Text(printable(places[position]), "bold"))
            for name, staged in zip(raw.texts, job.tokenizers, strict=False):
                old = before.get(position, {}).get(name, "")[:SHOWN_CHARACTERS]
                new = kept[position][name][:SHOWN_CHARACTERS] if position in kept else old
                _line(console, name, _coloured(old, new, console))
                if position in kept and not staged.is_dictionary:
                    _line(console, "tokens", " · ".join(token_texts(new, staged)))
            spans = kept.get(position, {}).get(ANNOTATIONS) or []
            text = kept[position]["text"] if spans else ""
            _line(
                console,
                "entities",
                "; ".join(
                    f"{s['label']}: {s['lost'] or text[s['start'] : s['end']]}" for s in spans
                ),
            )
            _line(console, "rules", ", ".join(rules[position]))
            _line(console, "dropped", reasons.get(position, ""))
            console.print()
    dropped = Counter(reason.split()[0] for reason in reasons.values())
    listed = "".join(f", {count:,} {reason}" for reason, count in dropped.most_common())
    for line in (
        *sorted(notices),
        f"Of a sample of {len(places):,} rows: {len(kept):,} kept{listed}.",
    ):
        console.print(Text(printable(line)))


def _sample(job: CorpusJob, notices: set[str]) -> tuple[Batch, list[str]]:
    """The start of a few files, so that the input's size does not matter."""
    files = job.files[:: -(-len(job.files) // _SAMPLED_FILES)]
    tables, places = [], []
    for file in files:
        reading = Reading(file, job.config.input, job.selection, 0, file.size, notices)
        with contextlib.closing(read_file(reading)) as found:
            if table := next(found, None):
                tables.append(table.slice(0, SAMPLE_ROWS // len(files)))
                places += [f"{file.name}, row {row}" for row in range(len(tables[-1]))]
    if not tables:
        return Batch(pa.table({})), []
    batch = Batch(types.concat(tables), tuple(job.selection.texts))
    schema = batch.rows.schema.serialize().to_pybytes()
    return numbering_step(job.config.input.max_row_bytes)(batch, (0, schema)), places


def _process(raw: Batch, job: CorpusJob) -> Batch:
    """With no answers from other parts, the copies within the sample are dropped."""
    batch = run_steps(job.steps, raw)
    if not job.config.dedup.enabled:
        return batch
    return dropping_step(None, drop_all=True)(keying_step(job.config.clean)(batch), [])


def _varied(rows: int, rules: dict[int, list[str]], reasons: dict[int, str]) -> Iterator[int]:
    """A row for each rule and reason, and then the first rows."""
    firsts = {
        name: row for row in reversed(range(rows)) for name in (*rules[row], reasons.get(row))
    }
    chosen = dict.fromkeys([*sorted(firsts.values()), *range(rows)])
    return iter(sorted(list(chosen)[: max(SHOWN_ROWS, len(set(firsts.values())))]))


def _coloured(before: str, after: str, console: Console) -> Text:
    marks = (
        dict.fromkeys(_STYLES, "{}")
        if console.is_terminal and not console.no_color
        else _PLAIN_MARKS
    )
    pieces = changes(before, after, SHOWN_CHARACTERS)
    return Text.assemble(
        *((marks[kind].format(printable(text)), _STYLES[kind]) for kind, text in pieces)
    )


def _line(console: Console, label: str, content: str | Text) -> None:
    if content:
        shown = printable(content) if isinstance(content, str) else content
        console.print(Text.assemble((f"  {label:<9}", "dim"), shown))
