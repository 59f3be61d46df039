"""Says why a split that was asked for got no rows."""

from ..engine.errors import InputError
from ..engine.findings import Findings
from .options import SplitOptions
from .rows import GROUPS_COUNTED, SplitFigures


def check_splits(options: SplitOptions, findings: Findings) -> list[str]:
    """A notice for each empty split. An empty `train` beside other rows is an error."""
    kept = findings.counts["kept"]
    empty = [name for name, share in options.split.items() if share and not kept[name]]
    if not kept.total() or not empty:
        return []
    if options.split_by:
        groups = len(findings.get(SplitFigures).groups)
        count = f"{groups} values" if groups < GROUPS_COUNTED else "values"
        drawn = f'the {count} of "{options.split_by}", whose rows stay together,'
    else:
        drawn = f"the {kept.total():,} kept rows"

    def notice(name: str) -> str:
        return (
            f'The split "{name}" got no rows: each of {drawn} goes to it with a chance of '
            f"{100 * options.split[name]:g}%, and none did. Give it a larger share, or try another seed."
        )

    if "train" in empty:
        raise InputError(f"{notice('train')} Nothing was published.")
    return list(map(notice, empty))
