"""Says why a split that was asked for got no rows."""

from ..engine.errors import InputError
from ..engine.findings import Findings
from .options import TRAIN
from .plan import SplitPlan
from .rows import GROUPS_COUNTED, SplitFigures


def check_splits(plan: SplitPlan, findings: Findings) -> list[str]:
    """A notice for each empty split. An empty `train` beside other rows is an error."""
    kept, shares = findings.counts["kept"], plan.options.shares
    empty = [name for name in plan.names if shares.get(name, 1) and not kept[name]]
    notices = {
        name: f'The split "{name}" got no rows: {_cause(name, plan, findings)}' for name in empty
    }
    if not kept.total():
        return []
    if TRAIN in empty:
        raise InputError(f"{notices[TRAIN]} Nothing was published.")
    return list(notices.values())


def _cause(name: str, plan: SplitPlan, findings: Findings) -> str:
    options = plan.options
    if options.split_by_time.column and name in plan.drawn:
        return "no kept row has a date in its time. Check split_by_time.starts."
    if name not in plan.drawn or len(plan.drawn) == 1:
        return "its files have none that is kept. `corpusmill preview` shows why."
    if options.stratify_by:
        return f'no value of "{options.stratify_by}" has enough rows. Give it a larger share.'
    drawn = f"the {findings.counts['kept'].total():,} kept rows"
    if options.split_by:
        groups = len(findings.get(SplitFigures).groups)
        count = f"{groups} values" if groups < GROUPS_COUNTED else "values"
        drawn = f'the {count} of "{options.split_by}", whose rows stay together,'
    return (
        f"each of {drawn} goes to it with a chance of {100 * options.shares[name]:g}%, and none "
        "did. Give it a larger share, or try another seed."
    )
