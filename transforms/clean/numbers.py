"""Rules that find IBANs, payment cards and IP addresses. Each finds a shape, and then validates it."""

import ipaddress
import re
from collections.abc import Iterator
from functools import partial

from .rule import Edit, Rule, Scan

_IBAN = re.compile(
    r"(?i)(?<![a-z0-9])(?=((?:IBAN)?)([a-z]{2}\s?[0-9]{2}(?:[\s.\-]?[a-z0-9]){11,30}))"
)
_SHORTEST_IBAN = 15


def _find_ibans(replacement: str, text: str) -> Iterator[Edit]:
    """The shape can run on into the next words, so each possible end is tried."""
    from stdnum import iban

    done = 0
    for match in _IBAN.finditer(text):
        start, last = match.span(2)
        if start < done:
            continue
        for end in range(start + _SHORTEST_IBAN, last + 1):
            is_an_end = text[end - 1].isalnum() and not _is_ascii_word(text[end : end + 1])
            if is_an_end and iban.is_valid("".join(text[start:end].split()), check_country=False):
                yield Edit(start, done := end, replacement)
                break


def _is_ascii_word(character: str) -> bool:
    return character.isascii() and character.isalnum()


_CARD = re.compile(
    r"(?<![A-Za-z0-9_])(?<![0-9][.,/\-])(?=([0-9]{14,19}"
    r"|[0-9]{4}([\s.\-])(?:[0-9]{6}\2[0-9]{4,5}|[0-9]{4}\2[0-9]{4}\2[0-9]{2,4}))"
    r"(?![A-Za-z0-9_]|[.,\-][0-9]))"
)
# Time stamps and ids pass Luhn's check one time in ten, so the issuer and its length must fit too.
_ISSUED = re.compile(
    r"4[0-9]{15}(?:[0-9]{3})?"  # Visa. Its old 13 digits are those of German barcodes too.
    r"|(?:5[1-5]|2[2-7])[0-9]{14}"  # Mastercard and Mir
    r"|3[47][0-9]{13}"  # American Express
    r"|3(?:0[0-5]|[689][0-9])[0-9]{11}(?:[0-9]{2})?"  # Diners Club
    r"|(?:35|5[0678]|6[0-57])[0-9]{14}|62[0-9]{17}"  # JCB, Maestro, Discover, UnionPay
)


def _find_cards(replacement: str, text: str) -> Iterator[Edit]:
    from stdnum import luhn

    done = 0
    for match in _CARD.finditer(text):
        digits = re.sub("[^0-9]", "", match[1])
        if match.start() >= done and _ISSUED.fullmatch(digits) and luhn.is_valid(digits):
            yield Edit(match.start(), done := match.end(1), replacement)


_FOUR_NUMBERS = r"[0-9]{1,3}(?:\.[0-9]{1,3}){3}"
_IP = re.compile(
    rf"(?<![A-Za-z0-9_])(?:(?:[0-9A-Fa-f]{{0,4}}:){{2,7}}(?:{_FOUR_NUMBERS}|[0-9A-Fa-f]{{1,4}}|:)"
    rf"|(?<![0-9]\.)(?P<old>{_FOUR_NUMBERS}))(?![A-Za-z0-9_]|\.[0-9])"
)
_NAMES_A_VERSION = re.compile(
    r"(?i)(?:\b(?:v|ver|version\w*|build|release|update|patch|firmware|kernel|kapitel|abschnitt|punkt"
    r"|ziffer|chapter|section)|§)\W{0,3}$"
)
_CURRENCY = r"(?:[€$£]|(?i:eur|euro|usd|dollars?|chf)\b)"
_AMOUNT = re.compile(rf"[0-9]{{1,3}}(?:\.[0-9]{{3}}){{3}}(?:,[0-9]|\s?{_CURRENCY})")
_TELLING_GROUP = re.compile("(?i)(?=[a-f]*[0-9])[0-9a-f]{3}|^::1$|[.]")
"""Unlike `a::b` and the slice `1::2`."""


def _find_ips(replacement: str, text: str) -> Iterator[Edit]:
    for match in _IP.finditer(text):
        start = match.start()
        try:
            ipaddress.ip_address(match[0])
        except ValueError:
            continue
        if match["old"]:
            is_address = not (
                _NAMES_A_VERSION.search(text, max(start - 20, 0), start)
                or _AMOUNT.match(text, start)
            )
        else:
            is_address = bool(_TELLING_GROUP.search(match[0]))
        if is_address:
            yield Edit(*match.span(), replacement)


def iban_rule(replacement: str) -> Rule:
    gate = r"[A-Za-z]{2}\s?[0-9]{2}(?:[\s.\-]?[A-Za-z0-9]){0,10}(?:[\s.\-]?[0-9]){5}"
    return Scan("ibans", gate, partial(_find_ibans, replacement))


def card_rule(replacement: str) -> Rule:
    return Scan("cards", r"[0-9]{4}(?:[\s.\-]?[0-9]){10}", partial(_find_cards, replacement))


def ip_rule(replacement: str) -> Rule:
    gate = rf"{_FOUR_NUMBERS}|::|(?:[0-9A-Fa-f]:[0-9A-Fa-f]{{1,4}}:[0-9A-Fa-f]{{1,4}}:)"
    return Scan("ips", gate, partial(_find_ips, replacement))
