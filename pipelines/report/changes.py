"""Shows how a text changed, for the preview and the report."""

import difflib
import re

_PIECE = re.compile(r"\w+|\s+|.", re.DOTALL)


def changes(before: str, after: str, cut_at: int) -> list[tuple[str, str]]:
    """ "a!!", "a!" -> [("same", "a!"), ("removed", "!")]. A long text is shown up to `cut_at`."""
    before, after = before[:cut_at], after[:cut_at]
    old, new = _PIECE.findall(before), _PIECE.findall(after)
    pieces = []
    for step, a, b, c, d in difflib.SequenceMatcher(None, old, new, autojunk=False).get_opcodes():
        if step == "equal":
            pieces.append(("same", "".join(old[a:b])))
        else:
            pieces += [("removed", "".join(old[a:b])), ("added", "".join(new[c:d]))]
    if cut_at in (len(before), len(after)):
        # The two were cut at different words, which is no change.
        ends = [n for n, (kind, text) in enumerate(pieces) if kind == "same" and len(text) > 3]
        pieces = [*pieces[: max(ends, default=len(pieces)) + 1], ("same", " …")]
    return [(kind, text) for kind, text in pieces if text]
