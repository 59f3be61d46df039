"""Builds a config from a YAML file and settings, with errors that can be read at one look."""

import os
import re
import typing
from collections.abc import Hashable, Iterable, Mapping
from typing import Any, TypeVar

import yaml
from pydantic import BaseModel, ValidationError

from ..transforms.engine import storage
from ..transforms.engine.errors import InputError, suggestion
from ..transforms.read.options import InputOptions
from .config import Config
from .runners.options import credentials_of

Model = TypeVar("Model", bound=BaseModel)

GivenConfig = BaseModel | Mapping[str, Any] | str | os.PathLike[str]

MAX_CONFIG_BYTES = 1 << 22
_UNION_MEMBER = re.compile(r"bool$|literal\[|function-|constrained-")
_FLAGS = {"input": "--input", "input.paths": "--input", "output": "--output"} | {
    "output.path": "--output",
    **{key: f"--{key}" for key in ("source", "target", "dictionary")},
}


class _Loader(yaml.SafeLoader):
    """Leaves scalars as text for the config's types to read, so `no` and `007` stay words."""

    yaml_implicit_resolvers = {  # noqa: RUF012
        first: [(tag, test) for tag, test in resolvers if tag.endswith((":null", ":merge"))]
        for first, resolvers in yaml.SafeLoader.yaml_implicit_resolvers.items()
    }

    def construct_mapping(self, node: Any, deep: bool = False) -> dict[Hashable, Any]:
        seen = set()
        for key, _ in node.value:
            if isinstance(key.value, str) and key.value in seen:
                problem = f"the key {key.value} comes twice"
                raise yaml.MarkedYAMLError(problem=problem, problem_mark=key.start_mark)
            seen.add(str(key.value))
        return super().construct_mapping(node, deep)


def load_config(
    path: str | os.PathLike[str] | None = None,
    settings: Mapping[str, Any] | None = None,
    model: type[Model] = Config,  # type: ignore[assignment]
) -> Model:
    """`settings` has dotted keys, as `--set` does, and beats the file."""
    values: dict[str, Any] = {}
    for key, value in (settings or {}).items():
        _set(values, str(key), value)
    # The file itself may be in a bucket, which only the settings can say how to reach.
    beam = values.get("beam") if path and storage.is_remote(os.fspath(path)) else None
    with storage.using(credentials_of(beam if isinstance(beam, dict) else {})):
        from_file, values = _read(path), {}
    for key, value in [*from_file.items(), *(settings or {}).items()]:
        _set(values, str(key), value)
    try:
        return model.model_validate({k: v for k, v in values.items() if v is not None})
    except ValidationError as error:
        problems = dict.fromkeys(_explain(problem, model) for problem in _causes(error.errors()))
        raise InputError("\n".join(problems)) from None


def as_config(
    given: GivenConfig, model: type[Model], settings: Mapping[str, Any] | None = None
) -> Model:
    """From any of the forms that a program may pass. `settings` beat it."""
    if isinstance(given, model) and not settings:
        return given
    if isinstance(given, BaseModel):
        given = given.model_dump(exclude_unset=True)
    if not isinstance(given, Mapping):
        return load_config(given, settings, model)
    later = {key: value for key, value in given.items() if key not in (settings or {})}
    return load_config(None, later | dict(settings or {}), model)


def parse_setting(setting: str) -> tuple[str, Any]:
    key, equals, text = setting.partition("=")
    if not equals or not key:
        raise InputError(f"--set {setting} has no value. Write it as --set KEY=VALUE.")
    # Separators and quotes, such as | and ", mean something else to YAML.
    if 0 < len(text) <= 2 and not any(c.isalnum() or c in "[{~" for c in text) and text != '""':
        return key.strip(), text
    return key.strip(), _parse(text, f"The value of --set {key}")


def _read(path: str | os.PathLike[str] | None) -> dict[Any, Any]:
    if path is None:
        return {}
    try:
        content = storage.read(os.fspath(path), size=MAX_CONFIG_BYTES + 1)
    except OSError as error:
        raise InputError(f"The config {path} cannot be read: {error.strerror or error}.") from None
    values = _parse(content, str(path)) if len(content) <= MAX_CONFIG_BYTES else []
    if not isinstance(values, dict | None):
        raise InputError(
            f"{path} is no config of up to 4 MB. To read data from it, use --input {path}"
        )
    return values or {}


def _parse(content: str | bytes, place: str) -> Any:
    try:
        return yaml.load(content, _Loader)
    except yaml.MarkedYAMLError as error:
        line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        raise InputError(f"{place} is not valid YAML{line}: {error.problem}.") from None
    except (yaml.YAMLError, RecursionError) as error:
        raise InputError(
            f"{place} is not valid YAML in UTF-8: {str(error).splitlines()[0]}"
        ) from None


def _set(values: dict[str, Any], key: str, value: Any) -> None:
    *sections, name = key.split(".")
    for section in sections:
        inner = values.get(section)
        inner = inner.model_dump(exclude_unset=True) if isinstance(inner, BaseModel) else inner
        values[section] = dict(inner) if isinstance(inner, dict) else {}
        values = values[section]
    values[name] = value


def _causes(problems: list[Any]) -> Iterable[Any]:
    """Pydantic also finds a list too short whose one item was wrong, and complains for each type of a union."""
    seen: set[tuple[Any, ...]] = set()
    for problem in problems:
        place = tuple(part for part in problem["loc"] if not _UNION_MEMBER.match(str(part)))
        follows = problem["type"] == "too_short" and any(s[: len(place)] == place for s in seen)
        if place not in seen and not follows:
            yield problem | {"loc": place}
        seen.add(place)


def _explain(problem: Any, model: type[BaseModel]) -> str:
    key = ".".join(
        str(part) for part in problem["loc"] if isinstance(part, str) and part != "[key]"
    )
    if problem["type"] == "extra_forbidden":
        known = list(keys_of(model))
        if key.startswith(("dedup.against.", "dedup.overlap.")):
            known = list(keys_of(InputOptions, key[: key.rindex(".") + 1]))
        same_name = [other for other in known if other.split(".")[-1] == key.split(".")[-1].lower()]
        hint = f" Did you mean {same_name[0]}?" if len(same_name) == 1 else suggestion(key, known)
        return f"{key} is not a known key.{hint}"
    if problem["type"] == "missing":
        key = {"input": "input.paths", "output": "output.path"}.get(key, key)
        return f"{key} is missing." + (f" Give it with {_FLAGS[key]}." if key in _FLAGS else "")
    if problem["type"] == "value_error":
        return f"{key} {problem['ctx']['error']}.".strip()
    given = problem["input"]
    shown = repr(given)[:80] if isinstance(given, str | int | float | None) else "what was given"
    if problem["type"] == "model_type":
        below = [other for other in keys_of(model) if other.startswith(key + ".")]
        return f"{key} is a section, with keys such as {next(iter(below), 'pattern')}, not {shown}."
    return f"{key} cannot be {shown}: {problem['msg'].replace('Input should', 'it should')}."


def keys_of(model: type[BaseModel], prefix: str = "") -> Iterable[str]:
    for name, field in model.model_fields.items():
        yield prefix + name
        if is_section(field.annotation):
            yield from keys_of(typing.cast(type[BaseModel], field.annotation), f"{prefix}{name}.")


def is_section(kind: Any) -> bool:
    return isinstance(kind, type) and issubclass(kind, BaseModel)
