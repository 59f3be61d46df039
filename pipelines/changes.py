"""Shows how a text changed, for the preview and the report."""

import difflib
import re

_PIECE = re.compile(r"\w+|\s+|.", re.DOTALL)


def changes(before: str, after: str) -> list[tuple[str, str]]:
    """ "a!!", "a!" -> [("same", "a!"), ("removed", "!")]"""
    old, new = _PIECE.findall(before), _PIECE.findall(after)
    pieces = []
    for step, a, b, c, d in difflib.SequenceMatcher(None, old, new, autojunk=False).get_opcodes():
        if step == "equal":
            pieces.append(("same", "".join(old[a:b])))
        else:
            pieces += [("removed", "".join(old[a:b])), ("added", "".join(new[c:d]))]
    return [(kind, text) for kind, text in pieces if text]
