"""Times corpusmill beside its peers and prints a table. See docs/performance.md."""

import argparse
import shlex
import shutil
import sys
from pathlib import Path

from .cases import CASES, MAKERS
from .measure import measure


def corpus(name: str, rows: int, data: Path, scratch: Path) -> Path:
    folder = scratch / f"{name}-{rows}"
    if not folder.exists():
        partial = scratch / "partial"
        shutil.rmtree(partial, ignore_errors=True)
        partial.mkdir(parents=True)
        MAKERS[name](data, partial, rows)
        partial.rename(folder)
    return folder


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", help=f"default: all, which are {', '.join(CASES)}")
    parser.add_argument("--data", type=Path, default=Path("../shared/data"), help="the real data")
    parser.add_argument(
        "--peers", help="the Python that has the peers; without it they are left out"
    )
    parser.add_argument("--scale", type=float, default=1, help="multiplies each case's rows")
    parser.add_argument("--skip", action="append", default=[], help="a run to leave out")
    parser.add_argument("--patience", type=float, help="stop a run at this multiple of the first")
    parser.add_argument("--scratch", type=Path, default=Path(".cache/benchmarks"))
    args = parser.parse_args()
    if unknown := set(args.cases) - set(CASES):
        parser.error(f"no such case: {', '.join(unknown)}")
    if not args.data.is_dir():
        parser.error(f"{args.data} does not exist. docs/performance.md says what --data must hold.")

    print(
        "| case | rows | run | wall s | CPU s | peak MB | against the first |\n"
        + "| --- " * 7
        + "|"
    )
    outputs = args.scratch / "outputs"
    for name in args.cases or CASES:
        case, first = CASES[name], None
        rows = max(int(case.rows * args.scale), 1000)
        places = {
            "in": corpus(case.corpus, rows, args.data, args.scratch),
            "python": sys.executable,
            "corpusmill": Path(sys.executable).with_name("corpusmill"),
            "peers": args.peers,
        }
        shutil.rmtree(outputs, ignore_errors=True)
        for number, (label, command) in enumerate(case.runs.items()):
            if label in args.skip or ("{peers}" in command and not args.peers):
                continue
            words = [w.format(**places, out=outputs / str(number)) for w in shlex.split(command)]
            patience = first * args.patience if first and args.patience else None
            if result := measure(words, patience):
                wall, cpu, megabytes = result
                first = first or wall
                figures = f"{wall:.2f} | {cpu:.1f} | {megabytes:,.0f} | {wall / first:.2f}×"
            else:
                figures = f"stopped at {patience:.0f} | | | over {args.patience:g}×"
            print(f"| {name} | {rows:,} | {label} | {figures} |", flush=True)


if __name__ == "__main__":
    main()
