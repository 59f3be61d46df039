"""TMX, the format of translation memories. No entity is expanded, and nothing is fetched."""

from collections.abc import Iterator
from itertools import chain, islice
from typing import Any, NoReturn
from xml.parsers import expat

import pyarrow as pa

from ...engine.errors import InputError
from ..advice import setting
from ..reading import Reading, Rejected, Row
from ..unpacking import open_unpacked, pieces_of

MAX_DEPTH = 100
_UNITS_SAMPLED = 1000
_CODES = ("bpt", "ept", "it", "ph", "ut")
"""These hold the original document's markup, and no text."""


class _Unit:
    def __init__(self, attributes: dict[str, str]) -> None:
        self.fields = attributes
        """Its attributes, such as `tuid`, and its properties by their type."""
        self.texts: dict[str, list[str]] = {}
        self.size = 0


def read_tmx(reading: Reading) -> Iterator[pa.Table]:
    if reading.start:
        return
    parser = _Parser(reading)
    units = parser.units()
    first = list(islice(units, _UNITS_SAMPLED))
    if first:
        known = list(dict.fromkeys(language for unit in first for language in unit.texts))
        languages = _languages(reading, known, parser.source_language)
        reading.available.update((name, False) for unit in first for name in unit.fields)
        yield from reading.tables(_row(unit, languages, reading) for unit in chain(first, units))


def _matching(wanted: str, known: list[str]) -> list[str]:
    """`en` stands for `en-US` too, unless the file has a plain `en`."""
    wanted = _code(wanted)
    return [wanted] if wanted in known else [one for one in known if one.startswith(f"{wanted}-")]


def _code(language: str) -> str:
    return language.strip().lower().replace("_", "-")


def _languages(reading: Reading, known: list[str], declared: str) -> list[str]:
    """For each text of the selection. Unnamed, the source is the file's own, and the target the other."""
    sides, chosen = reading.selection.texts, list[str]()
    named = {side: names[0] for side, names in sides.items() if names}
    for side in sides:
        taken = {*chosen, *(code for name in named.values() for code in _matching(name, known))}
        free = [language for language in known if language not in taken]
        if side in named:
            found = _matching(named[side], known)
        else:
            found = free if chosen or len(free) == 1 else _matching(declared, free)
        if len(found) != 1:
            examples = zip(sides, known, strict=False)
            raise InputError(
                f"{reading.file.name} has the languages {', '.join(known[:50])}. Choose with "
                + " ".join(setting(f"input.{own}_column", language) for own, language in examples)
            )
        chosen += found
    reading.has_names = True
    reading.notices.add(f"Read from TMX: {' to '.join(chosen)}.")
    return chosen


def _row(unit: _Unit, languages: list[str], reading: Reading) -> Row:
    texts = {language: "".join(pieces) for language, pieces in unit.texts.items()}
    if unit.size > reading.options.max_row_bytes:
        return reading.too_large(" ".join(texts.values()))
    if lacking := [language for language in languages if language not in texts]:
        return Rejected(" ".join(texts.values()), f'has no "{lacking[0]}"', "missing_text")
    others = {name: unit.fields.get(own) for name, own in reading.selection.others.items()}
    reading.present.update(name for name, value in others.items() if value is not None)
    return [*(texts[language] for language in languages), *others.values()]


class _Parser:
    def __init__(self, reading: Reading) -> None:
        self.source_language = ""
        self._reading, self._open, self._done = reading, list[str](), list[_Unit]()
        self._unit, self._language, self._property = _Unit({}), "", ""
        self._expat = expat.ParserCreate()
        self._expat.buffer_text = True
        self._expat.StartElementHandler = self._start
        self._expat.EndElementHandler = self._end
        self._expat.CharacterDataHandler = self._text
        self._expat.EntityDeclHandler = self._refuse_entity
        # One that the unread DTD would declare, such as `&nbsp;`, is left for cleaning to decode.
        self._expat.SkippedEntityHandler = lambda name, _: self._text(f"&{name};")

    def units(self) -> Iterator[_Unit]:
        with open_unpacked(self._reading.file, self._reading.archive) as file:
            fed = 0
            for piece in chain(pieces_of(file), [b""]):
                try:
                    self._expat.Parse(piece, not piece)
                except (expat.ExpatError, LookupError, ValueError) as error:
                    raise self._reading.refuse(
                        f"is cut off or is not valid XML: {error}."
                    ) from None
                fed += len(piece)
                if fed - self._expat.CurrentByteIndex > self._reading.options.max_row_bytes + len(
                    piece
                ):
                    raise self._reading.refuse(
                        "has a tag or a comment of over input.max_row_bytes."
                    )
                yield from self._done
                self._done.clear()

    def _start(self, name: str, attributes: dict[str, str]) -> None:
        if not self._open and name != "tmx":
            raise self._reading.refuse("is XML, but no TMX.")
        if len(self._open) >= MAX_DEPTH:
            raise self._reading.refuse(f"is nested over {MAX_DEPTH} levels deep.")
        self._open.append(name)
        if name == "header":
            self.source_language = attributes.get("srclang", "")
        elif name == "tu":
            self._unit = _Unit(attributes)
        elif name == "tuv":
            self._language = _code(attributes.get("xml:lang") or attributes.get("lang", ""))
        elif name == "seg":
            # Of several translations into one language, the first is read.
            self._language = "" if self._language in self._unit.texts else self._language
            if self._language:
                self._unit.texts[self._language] = []
        elif name == "prop":
            self._property = attributes.get("type", "")

    def _end(self, name: str) -> None:
        self._open.pop()
        if name == "tu":
            self._done.append(self._unit)
            self._unit, self._language = _Unit({}), ""

    def _text(self, text: str) -> None:
        unit, is_property = self._unit, self._open[-2:] == ["tu", "prop"]
        in_text = "seg" in self._open and self._language and not set(_CODES) & set(self._open)
        if unit.size > self._reading.options.max_row_bytes or not (in_text or is_property):
            return
        unit.size += len(text)
        if is_property:
            unit.fields[self._property] = unit.fields.get(self._property, "") + text
        else:
            unit.texts[self._language].append(text)

    def _refuse_entity(self, *_: Any) -> NoReturn:
        raise self._reading.refuse(
            "declares entities of its own, which are never expanded. Export it without."
        )
