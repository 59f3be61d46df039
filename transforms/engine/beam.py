"""The few Beam building blocks from which every stage's transform is made."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future
from typing import Any
from weakref import WeakKeyDictionary

import apache_beam as beam
from apache_beam.transforms.window import GlobalWindows

from . import executor
from .checkpoint import Checkpoint
from .errors import InputError
from .exchange import Block
from .findings import Findings
from .part import Part
from .resuming import Resumable

_checkpoints: WeakKeyDictionary[beam.Pipeline, dict[Checkpoint, None]] = WeakKeyDictionary()
_outputs: WeakKeyDictionary[beam.Pipeline, set[str]] = WeakKeyDictionary()


def checkpoints_of(pipeline: beam.Pipeline) -> list[Checkpoint]:
    return list(_checkpoints.get(pipeline, ()))


def claim_output(pipeline: beam.Pipeline, path: str, stage: str) -> None:
    claimed = _outputs.setdefault(pipeline, set())
    if path in claimed:
        raise InputError(
            f"Two {stage} would both write {path}. Give one another folder, with `to`."
        )
    claimed.add(path)


class Work(beam.PTransform):
    """Like `beam.Map`, for heavy work whose files lie in a checkpoint. Each call is marked as done.

    `function` is a module-level function, which a local run calls in a worker process. Its
    arguments may be side inputs. `reads` is the checkpoint of the parts that it loads.
    """

    def __init__(
        self,
        checkpoint: Checkpoint,
        function: Callable[..., Any],
        *args: Any,
        reads: Checkpoint | None = None,
    ) -> None:
        super().__init__(function.__name__)
        self._checkpoint, self._function = checkpoint, function
        self._arguments, self._reads = args, reads

    def expand(self, elements: beam.PCollection) -> beam.PCollection:
        checkpoint, function, local = self._checkpoint, self._function, executor.current.get()
        _checkpoints.setdefault(elements.pipeline, {})[checkpoint] = None
        if checkpoint.workspace.resumes:
            function = Resumable(function, checkpoint.folder)
        is_reader = False
        if local and self._reads and not self._reads.is_cached:
            executor.executors[local].add_reader(self._reads.folder)
            is_reader = True
        return elements | "Call" >> _Unchecked(_Call(function, local, is_reader), *self._arguments)


class _Unchecked(beam.ParDo):
    """Beam's check tries to make one schema of the types of `*args`, and crashes on some named tuples."""

    def type_check_inputs(self, pvalueish: Any) -> None:
        pass


class _Call(beam.DoFn):
    """With an executor, a bundle's calls all run at once, each on the next process that is free."""

    def __init__(self, function: Callable[..., Any], local: str | None, is_reader: bool) -> None:
        self._function, self._local, self._is_reader = function, local, is_reader

    def start_bundle(self) -> None:
        self._pending: list[Future[Any]] = []

    def process(self, element: Any, *args: Any) -> list[Any]:
        if self._local is None:
            return [self._function(element, *args)]
        local = executor.executors[self._local]
        self._pending.append(local.submit(self._function, element, args, self._is_reader))
        return []

    def finish_bundle(self) -> Iterator[Any]:
        for call in self._pending:
            yield GlobalWindows.windowed_value(call.result())


class LightWork(beam.PTransform):
    """Like `beam.Map`, for a brief call that needs storage. A resumed run makes it again."""

    def __init__(self, function: Callable[..., Any], *args: Any) -> None:
        super().__init__(function.__name__)
        self._function, self._arguments = function, args

    def expand(self, elements: beam.PCollection) -> beam.PCollection:
        local = executor.current.get()
        return elements | "Call" >> _Unchecked(_call_here, local, self._function, *self._arguments)


def _call_here(
    element: Any, local: str | None, function: Callable[..., Any], *args: Any
) -> list[Any]:
    if local is None:
        return [function(element, *args)]
    return [executor.executors[local].call_here(function, element, *args)]


def count_rows(findings: Findings) -> Findings:
    """Adds to Beam's counters. They include retried work, so the manifest does not use them."""
    counts = {
        "rows_read": findings.counts["read"],
        "rows_kept": findings.counts["kept"].total(),
        **{f"dropped_{reason}": count for reason, count in findings.counts["dropped"].items()},
    }
    for name, count in counts.items():
        if count:
            beam.metrics.Metrics.counter("corpusmill", name).inc(count)
    return findings


class GroupToLists(beam.PTransform):
    """(key, value) -> (key, list of values), since a lazy group cannot leave its process."""

    def expand(self, pairs: beam.PCollection) -> beam.PCollection:
        return pairs | beam.GroupByKey() | beam.MapTuple(_as_list)


def _as_list(key: Any, values: Iterable[Any]) -> tuple[Any, list[Any]]:
    return key, list(values)


class Spread(beam.PTransform):
    """Deal elements that have an `index` out to the workers, which fusion would not do."""

    def expand(self, elements: beam.PCollection) -> beam.PCollection:
        return elements | beam.Map(_by_index) | beam.GroupByKey() | beam.FlatMapTuple(_values)


def _values(_: int, values: Iterable[Any]) -> Iterable[Any]:
    return values


class Deliver(beam.PTransform):
    """(parts, blocks addressed to part indices) -> (part, its blocks), for every part."""

    def expand(self, inputs: Any) -> beam.PCollection:
        parts, blocks = inputs
        keyed = parts | beam.Map(_by_index)
        return (keyed, blocks) | beam.Flatten() | beam.GroupByKey() | beam.FlatMapTuple(_separate)


def _by_index(element: Any) -> tuple[int, Any]:
    return element.index, element


def _separate(_: int, values: Iterable[Any]) -> Iterator[tuple[Part, list[Block]]]:
    items = list(values)
    blocks = [item for item in items if not isinstance(item, Part)]
    return ((item, blocks) for item in items if isinstance(item, Part))


class Pick(beam.PTransform):
    """One field of each result; a list is flattened."""

    def __init__(self, name: str) -> None:
        super().__init__(f"Pick {name}")
        self._name = name

    def expand(self, results: beam.PCollection) -> beam.PCollection:
        return results | beam.FlatMap(_field, self._name)


def _field(result: Any, name: str) -> list[Any]:
    value = getattr(result, name)
    return value if isinstance(value, list) else [value]


class MergeFindings(beam.PTransform):
    def expand(self, findings: beam.PCollection) -> beam.PCollection:
        return findings | beam.CombineGlobally(Findings.merge)
