"""The few Beam building blocks from which every stage's transform is made."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future
from typing import Any

import apache_beam as beam
from apache_beam.transforms.window import GlobalWindows

from . import executor
from .exchange import Block
from .findings import Findings
from .part import Part


class Work(beam.PTransform):
    """Like `beam.Map`, for heavy work: a local run hands each call to a worker process.

    `function` is a module-level function. Its arguments may be side inputs.
    """

    def __init__(self, function: Callable[..., Any], *args: Any) -> None:
        super().__init__(function.__name__)
        self._function = function
        self._args = args

    def expand(self, elements: beam.PCollection) -> beam.PCollection:
        call = _Call(self._function, executor.current.get())
        return elements | "Call" >> beam.ParDo(call, *self._args)


class _Call(beam.DoFn):
    """With a pool, a bundle's calls all run at once, each on the next process that is free."""

    def __init__(self, function: Callable[..., Any], pool: str | None) -> None:
        self._function, self._pool = function, pool

    def start_bundle(self) -> None:
        self._pending: list[Future[Any]] = []

    def process(self, element: Any, *args: Any) -> list[Any]:
        if self._pool is None:
            return [self._function(element, *args)]
        self._pending.append(executor.submit(self._pool, self._function, element, *args))
        return []

    def finish_bundle(self) -> Iterator[Any]:
        for call in self._pending:
            yield GlobalWindows.windowed_value(call.result())


class LightWork(Work):
    """Like `Work`, for a brief call that needs storage. It stays in the process that runs Beam."""

    def expand(self, elements: beam.PCollection) -> beam.PCollection:
        pool = executor.current.get()
        return elements | "Call" >> beam.Map(_call_here, pool, self._function, *self._args)


def _call_here(element: Any, pool: str | None, function: Callable[..., Any], *args: Any) -> Any:
    if pool is None:
        return function(element, *args)
    return executor.call_here(pool, function, element, *args)


class Then(beam.PTransform):
    """Defer `step(batch, *args)` on each part."""

    def __init__(self, step: Callable[..., Any], *args: Any) -> None:
        super().__init__(step.__name__)
        self._args = (step, *args)

    def expand(self, parts: beam.PCollection) -> beam.PCollection:
        return parts | "Defer" >> beam.Map(Part.then, *self._args)


class Group(beam.PTransform):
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
