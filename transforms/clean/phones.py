"""The rule that finds phone numbers. `phonenumbers` validates them; dates and amounts are told by shape."""

import re
from collections.abc import Iterator
from functools import lru_cache, partial

from .rule import Edit, Rule, Scan

_FEWEST_DIGITS, _MOST_DIGITS = 7, 17
_BETWEEN = r"[\s()./\-–‑]"
_SHORTEST_WRITTEN = 9
_MOST_GROUPS = 6
"""In a country's own way to write a number. Asking about each stretch of a table of scores takes long."""
_STARTS = re.compile(r"\(?0[0-9]{2}")
_GROUP = re.compile(r"[+(]{0,2}\d+")
_RUN = re.compile(rf"(?<!\d)[+(]{{0,2}}\d++(?:{_BETWEEN}{{1,3}}\d++)*+")
_NO_PHONE = re.compile(
    r"\(?\d{1,2}\s?([./\-])\s?\d{1,2}\s?\1\s?(?:\d{4}|\d{2})(?!\d|\1\d)"  # A date,
    r"|\(?\d{1,2}[./]\s?\d{1,2}\.?\s?[\-–]|\(?\d{1,2}\.?\s?[\-–/]\s?\d{1,2}\.\d"  # a span of days or hours,
    r"|\(?(?:19|20)\d\d\s?[\-–/.]\s?\d|\(?\d{1,2}/(?:19|20)\d\d(?!\d)"  # a year or a month,
    r"|\d{1,3}(?:\.\d{3})++(?![\d.])|\d+[.]\d+$"  # an amount.
)
_GOES_ON = re.compile(r"[A-Za-z_%€$£]|[,:]\d|\s?(?:[%€$£]|(?i:eur|euro|usd|uhr)\b)")
_GLUED = re.compile(r"(?:[A-Za-z_#@€$£=]|\d[,:]|[A-Za-z0-9][/\-])$")
_ANNOUNCED = re.compile(
    r"(?i)(?:tel|fon|phone|call|ruf|fax|mobil|handy|hotline|whats)\w*\W{0,4}(?:\w+\W+)?$"
)
_OF_A_DOCUMENT = re.compile(
    r"(?i)\b(?:az|aktenzeichen|drucksache|drs|isbn|ean|id|order|invoice|ref|version|konto|blz"
    r"|(?:auftrag|bestell|kunden|rechnung|sendung|artikel|konto)\w*)\W{0,3}(?:(?:nr|no|number)\W{0,3})?$"
)


def _find_phones(replacement: str, regions: tuple[str, ...], text: str) -> Iterator[Edit]:
    """Other numbers can stand right beside one, so each stretch of a run's groups is tried."""
    for groups in _runs(text):
        done = 0
        for first, group in enumerate(groups):
            start = group.start()
            if start < done or (first and not text[start - 1].isspace()):
                continue
            for last in reversed(groups[first : first + _MOST_DIGITS]):
                is_an_end = last is groups[-1] or _is_parted(text, last.end())
                if is_an_end and _is_a_phone(text, start, last.end(), regions):
                    is_in_brackets = text[start] == "(" and ")" not in text[start : last.end()]
                    yield Edit(start + is_in_brackets, done := last.end(), replacement)
                    break


def _runs(text: str) -> Iterator[list[re.Match[str]]]:
    """Neighbouring groups of digits. A run is cut where one number is long enough and the next starts."""
    for run in (run for run in _RUN.finditer(text) if len(run[0]) >= _FEWEST_DIGITS):
        groups: list[re.Match[str]] = []
        for group in _GROUP.finditer(text, *run.span()):
            is_whole = groups and groups[-1].end() - groups[0].start() > _SHORTEST_WRITTEN
            if (
                is_whole
                and run.end() - group.start() > _SHORTEST_WRITTEN
                and _STARTS.match(group[0])
            ):
                yield groups
                groups = []
            groups.append(group)
        yield groups


def _is_parted(text: str, at: int) -> bool:
    return any(map(str.isspace, text[at : at + 2]))


def _is_a_phone(text: str, start: int, end: int, regions: tuple[str, ...]) -> bool:
    number, before = text[start:end], text[max(start - 30, 0) : start]
    digits = sum(map(str.isdecimal, number))
    if not _FEWEST_DIGITS <= digits <= _MOST_DIGITS or _GOES_ON.match(text, end):
        return False
    if "+" in number:
        return _is_valid(number, None)
    if _NO_PHONE.match(number) or _OF_A_DOCUMENT.search(before):
        return False
    is_announced = bool(_ANNOUNCED.search(before))
    if _GLUED.search(before) and not is_announced:
        return False
    # With no leading zero and no word before it, only the way it is grouped tells a phone number.
    is_evident = is_announced or int(number.lstrip("(")[0]) == 0
    return any(_is_valid(number, region, must_be_grouped=not is_evident) for region in regions)


@lru_cache(maxsize=4096)
def _is_valid(text: str, region: str | None, must_be_grouped: bool = False) -> bool:
    import phonenumbers

    if must_be_grouped and (text.isdecimal() or len(_GROUP.findall(text)) > _MOST_GROUPS):
        return False
    leniency = (
        phonenumbers.Leniency.EXACT_GROUPING if must_be_grouped else phonenumbers.Leniency.VALID
    )
    plain = re.sub(r"\s*[/–‑]\s*|\s+", " ", text if ")" in text else text.lstrip("("))
    found = phonenumbers.PhoneNumberMatcher(plain, region, leniency, max_tries=1)
    return any(match.raw_string == plain for match in found)


def phone_rule(replacement: str, regions: tuple[str, ...]) -> Rule:
    gate = rf"\d(?:{_BETWEEN}{{0,3}}\d){{{_FEWEST_DIGITS - 1}}}"
    return Scan("phones", gate, partial(_find_phones, replacement, regions))
