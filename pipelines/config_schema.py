"""Describes the config's keys: for people, and as a JSON Schema for editors."""

import json
import typing
from collections.abc import Iterator
from typing import Any, NamedTuple

from pydantic import BaseModel
from pydantic.fields import FieldInfo

from .config import AlignConfig, Config
from .config_file import is_section

MODELS: dict[str, type[BaseModel]] = {"run": Config, "align": AlignConfig}
_ALSO_SWITCHES = {"CleanOptions": "emoji", "TokenizeOptions": "padding", "FilterOptions": "quality"}


class Key(NamedTuple):
    name: str
    default: str
    """As it would be written in YAML, or `required`, or nothing."""
    meaning: str


def described_keys(model: Any, prefix: str = "") -> Iterator[Key]:
    fields = sorted(model.model_fields.items(), key=lambda item: is_section(item[1].annotation))
    for name, field in fields:
        if is_section(field.annotation):
            yield from described_keys(field.annotation, f"{prefix}{name}.")
            continue
        choices = ", ".join(f"`{choice}`" for choice in _choices_of(field.annotation))
        meaning = " ".join((field.description or "").split())
        if choices:
            meaning += f" One of {choices}."
        yield Key(prefix + name, _default_of(field), meaning)


def _default_of(field: FieldInfo) -> str:
    if field.is_required():
        return "required"
    value = field.get_default(call_default_factory=True)
    return "" if value in (None, (), {}, "") else json.dumps(value).replace('"', "")


def _choices_of(kind: Any) -> list[str]:
    inner = typing.get_args(kind)
    if typing.get_origin(kind) is typing.Literal:
        return list(inner)
    choices = [choice for own in inner for choice in _choices_of(own)]
    return ["true", "false", *choices] if choices and bool in inner else choices


def json_schema() -> dict[str, Any]:
    """For both commands. No key is required, since a flag can give it."""
    run, align = (model.model_json_schema() for model in MODELS.values())
    sections = align["$defs"] | run["$defs"]
    for section, key in _ALSO_SWITCHES.items():
        _also_allow(sections[section]["properties"][key], {"type": "boolean"})
    _also_allow(sections["UserPattern"], {"type": "string"})
    sections["InputOptions"]["properties"]["path"] = sections["InputOptions"]["properties"]["paths"]
    schema = {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "title": "A config of corpusmill",
        "type": "object",
        "additionalProperties": False,
        "properties": align["properties"] | run["properties"],
        "$defs": sections,
    }
    return dict(_as_people_write(schema))


def _also_allow(schema: dict[str, Any], other: dict[str, Any]) -> None:
    own = {key: schema.pop(key) for key in list(schema) if key not in ("description", "default")}
    schema["anyOf"] = [own, other]


def _as_people_write(schema: Any) -> Any:
    """One value will do for a list, and a number or a boolean for a listed text."""
    if isinstance(schema, list):
        return list(map(_as_people_write, schema))
    if not isinstance(schema, dict):
        return schema
    schema = {key: _as_people_write(value) for key, value in schema.items() if key != "required"}
    if schema.get("type") == "array":
        if schema["items"] == {"type": "string"}:
            schema["items"] = {"type": ["string", "number", "boolean"]}
        _also_allow(schema, schema["items"])
    return schema
