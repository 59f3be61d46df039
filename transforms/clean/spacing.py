"""Rules that collapse white space and close the gaps that removals leave."""

from ..engine.characters import UNUSUAL_SPACING
from .rule import GAP, Pattern, Rule

_BREAKS = r"\n\r\x0b\x0c\x85\u2028\u2029"
_BLANK = rf"[\s--{_BREAKS}]"
_BLANK_OR_GAP = rf"[{_BLANK}{GAP}]"
_HOLE = rf"{_BLANK}*{GAP}{_BLANK_OR_GAP}*"

# Not the start of `:)`, `.5` or `.@name`. A quote closes where no word follows it.
_CLOSING = (
    r"[,!?)\]}…、。，！？）」』،؟।]"
    r"|\.(?:[^0-9@]|$)"
    r"|[:;](?:[^)(\-DPp/]|[DPp][a-zäöü]|$)"
    r"""|["'“”‘’«»](?:[\s.,!?)]|$)"""
)
_OPENING = rf"^|[(\[{{„（「『{_BREAKS}]"


def whitespace_rules(keep_line_breaks: bool) -> tuple[Rule, ...]:
    if not keep_line_breaks:
        return (Pattern("whitespace", UNUSUAL_SPACING, " "),)
    return (
        Pattern("whitespace", rf"\r\n|[{_BREAKS}--\n]", "\n"),
        Pattern("whitespace", rf"{_BLANK}{{2,}}|[{_BLANK}--\x20]", " "),
        Pattern("whitespace", r" \n ?|\n ", "\n"),
        Pattern("whitespace", r"\n{3,}", "\n\n"),
    )


CLOSE_GAPS = (
    Pattern("gaps", rf"\({_HOLE}\)|\[{_HOLE}\]|<{_HOLE}>", GAP),
    Pattern("gaps", rf"({_OPENING}){_HOLE}", "${1}"),
    Pattern("gaps", rf"{_HOLE}({_CLOSING}|[{_BREAKS}]|$)", "${1}"),
    Pattern("gaps", _HOLE, " "),
)
