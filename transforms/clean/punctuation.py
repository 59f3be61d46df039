"""Rules for repeated and surplus punctuation."""

import re
from array import array
from collections.abc import Iterator

import regex

from .rule import GAP, Edit, Pattern, Scan, narrowed

_PLUS_RUN = re.compile(r"\+{2,}")
_NAME_WITH_PLUSES = regex.compile(
    r"(?<=(?<![\w+])(?:\d?[A-Za-z]|(?i:notepad|clang|libc|libstdc|vc|tls|unet)))\++(?![+\p{L}])"
)


def find_plus_runs(text: str) -> Iterator[Edit]:
    """All but those of `C++`, `2G++` and `A+++`."""
    for run in _PLUS_RUN.finditer(text):
        if not _NAME_WITH_PLUSES.match(text, run.start()):
            yield Edit(*run.span(), GAP)


_STAR_RUN = re.compile(r"\*{2,}")
_POWER = regex.compile(r"(?<=[\w)])\*\*(?:[0-9(]|-[0-9])|(?<=[0-9)])\*\*\w|(?<=[\w)] )\*\* [0-9]")
_is_letter = regex.compile(r"[\p{L}\p{M}]").fullmatch


def find_star_runs(text: str) -> Iterator[Edit]:
    """All but powers and those that mask letters, as in `f***`. In `**bold**`, a run opens the word."""
    gone = bytearray(len(text))
    opener: re.Match[str] | None = None
    for run in _STAR_RUN.finditer(text):
        before, after = text[max(run.start() - 1, 0) : run.start()], text[run.end() : run.end() + 1]
        if (_is_letter(before) and _is_letter(after)) or (
            not opener and _POWER.match(text, run.start())
        ):
            continue
        if opener and not _is_letter(after) and (not _is_letter(before) or opener[0] == run[0]):
            gone[opener.start()] = gone[run.start()] = True
            opener = None
        elif not _is_letter(before):
            opener = run
            gone[run.start()] = not after.islower()
    return (Edit(*run.span(), GAP) for run in _STAR_RUN.finditer(text) if gone[run.start()])


_PIPE_RUN = re.compile(r"\|{2,}")
_WORD_WITH_PIPES = regex.compile(r"(?<![\w#@|])[#@]?\w++(?:\|\w++)++")
_ENDINGS = {"e", "ed", "em", "en", "er", "ern", "es", "in", "ing", "innen", "n", "s"}
_ALTERNATIVES = {"false", "her", "him", "ihm", "ihn", "ihr", "nein", "no", "off", "she", "them"}


def find_pipe_runs(text: str) -> Iterator[Edit]:
    for run in _PIPE_RUN.finditer(text):
        start, end = run.span()
        # A bare | between letters could be taken for one inside a word.
        in_word = _is_letter(text[start - 1 : start]) and _is_letter(text[end : end + 1])
        yield Edit(start, end, " | ") if in_word else Edit(start + 1, end, "")


def find_pipes_in_words(text: str) -> Iterator[Edit]:
    """People end a hashtag early with it, as in `#Bundestag|es`. In `CDU|CSU` it parts two words."""
    for word in _WORD_WITH_PIPES.finditer(text):
        first, *others = word[0].split("|")
        is_name = first[0] in "#@" or first[0].isupper()
        goes_on = all(other[0].islower() and other not in _ALTERNATIVES for other in others)
        if goes_on and (is_name or (len(first) > 2 and _ENDINGS.issuperset(others))):
            places = (at for at in range(*word.span()) if text[at] == "|")
            yield from (Edit(at, at + 1, "") for at in places)


_ASKING = "!?¡¿！？﹗﹖︕︖؟‽՜՞፧⸮"
_FULL_STOPS = ".。．｡۔।။።։"
_TIMES_KEPT = dict.fromkeys(_ASKING, 1) | dict.fromkeys(_FULL_STOPS, 3) | {"…": 2}
"""Three stops are an ellipsis, and so are two `…` in Chinese and Japanese."""
_LONG_RUN = "|".join(f"([{mark}]{{{times}}})[{mark}]+" for mark, times in _TIMES_KEPT.items())
_KEPT_OF_A_RUN = "".join(f"${{{group + 1}}}" for group in range(len(_TIMES_KEPT)))
_MIXED_RUN = re.compile(f"[{_ASKING}]{{3,}}")
_LINE = re.compile(r"([-=~_])\1+")
_FLAG = re.compile(r"""(?<![^\s(\["'„“=/])--[a-z]""")


def find_mixed_runs(text: str) -> Iterator[Edit]:
    """Of `?!?!`, each mark stays once."""
    for run in _MIXED_RUN.finditer(text):
        yield narrowed(run.start(), run[0], "".join(dict.fromkeys(run[0])))


def find_lines(text: str) -> Iterator[Edit]:
    """Dashes, except a command's flag, and three or more other signs that stand alone."""
    for run in _LINE.finditer(text):
        start, end = run.span()
        stands_alone = not (text[start - 1 : start] + text[end : end + 1]).strip()
        is_dash = run[1] == "-" and not _FLAG.match(text, start)
        if is_dash or (stands_alone and end - start > 2):
            yield Edit(start + 1, end, "")


_ends_a_name = re.compile(r"[\w$]").fullmatch
_BRACKET = re.compile(r"[()]")


def find_surplus_brackets(text: str) -> Iterator[Edit]:
    """A pair right around another, unless it is a call's, and an unmatched bracket next to its like."""
    surplus, opened, last_pair = bytearray(len(text)), array("l"), (-1, -1)
    for at in (match.start() for match in _BRACKET.finditer(text)):
        if text[at] == "(":
            opened.append(at)
        elif not opened:
            surplus[at] = text.endswith(")", 0, at)
        elif text.startswith("))", at) and text.endswith((":", ";", ":-", ";-"), 0, at):
            continue  # In `(good :))` the first is a mouth and closes nothing.
        else:
            start = opened.pop()
            is_doubled = last_pair == (start + 1, at - 1)
            is_call = _ends_a_name(text[start - 1 : start])
            surplus[start] = surplus[at] = is_doubled and not is_call
            last_pair = (start, at)
    for at in opened:
        surplus[at] = text.startswith("((", at)
    return (Edit(*run.span(), "") for run in re.finditer(b"\1+", surplus))


PLUS_AND_STAR_RUNS = (
    Scan("plus_and_star_runs", r"\+\+", find_plus_runs),
    Scan("plus_and_star_runs", r"\*\*", find_star_runs),
)
PIPES = (Scan("pipes", r"\|\|", find_pipe_runs), Scan("pipes", r"[^ ]\|[^ ]", find_pipes_in_words))
REPEATED_MARKS = (
    Pattern("repeated_marks", _LONG_RUN, _KEPT_OF_A_RUN),
    Scan("repeated_marks", _MIXED_RUN.pattern, find_mixed_runs),
    Scan("repeated_marks", "--|===|~~~|___", find_lines),
)
SURPLUS_BRACKETS = Scan("surplus_brackets", r"\(\(|\)\)", find_surplus_brackets)
PLAIN_PUNCTUATION = tuple(
    Pattern("plain_punctuation", typographic, plain)
    for typographic, plain in {"[„“”‟«»]": '"', "[‚‘’‛‹›]": "'", "[‐-―−]": "-", "…": "..."}.items()
)
