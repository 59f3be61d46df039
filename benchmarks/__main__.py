"""Times corpusmill beside its peers and prints a table. See docs/performance.md."""

import argparse
import shlex
import shutil
import string
import sys
from collections import defaultdict
from pathlib import Path
from statistics import median

from .cases import CASES, FIXTURES, MAKERS
from .corpora import Maker
from .made_up import write_data
from .measure import Measurement, measure


def made(maker: Maker, folder: Path, rows: int, data: Path) -> Path:
    if not folder.exists():
        partial = folder.with_name(f"{folder.name}.partial")
        shutil.rmtree(partial, ignore_errors=True)
        partial.mkdir(parents=True)
        maker(data, partial, rows)
        partial.rename(folder)
    return folder


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("cases", nargs="*", help=f"default: all, which are {', '.join(CASES)}")
    add("--data", type=Path, default=Path("../shared/data"), help="the real data, if there is any")
    add("--peers", help="the Python that has the peers; without it they are left out")
    add("--scale", type=float, default=1, help="multiplies each case's rows")
    add("--repeats", type=int, default=1, help="gives the median of so many rounds")
    add("--skip", action="append", default=[], help="a run to leave out")
    add("--patience", type=float, help="stop a run at this multiple of the first")
    add("--scratch", type=Path, default=Path(".cache/benchmarks"))
    args = parser.parse_args()
    if unknown := set(args.cases) - set(CASES):
        parser.error(f"no such case: {', '.join(unknown)}")
    if not args.data.is_dir():
        print(f"There is no {args.data}, so the text is made up.", file=sys.stderr)
        args.scratch /= "made-up"
        args.data = made(write_data, args.scratch / "data", 0, args.data)
    return args


def words_of(
    command: str, corpus: Path, rows: int, out: Path, args: argparse.Namespace
) -> list[str]:
    places = {
        "in": corpus,
        "out": out,
        "python": sys.executable,
        "corpusmill": Path(sys.executable).with_name("corpusmill"),
        "peers": args.peers,
    }
    for name in {field for _, field, _, _ in string.Formatter().parse(command)} & FIXTURES.keys():
        places[name] = made(FIXTURES[name], args.scratch / f"{name}-{rows}", rows, args.data)
    return [word.format(**places) for word in shlex.split(command)]


def time_case(name: str, args: argparse.Namespace) -> None:
    """The runs take turns, so that a slow spell of the machine strikes them alike."""
    case, out = CASES[name], args.scratch / "output"
    rows = max(int(case.rows * args.scale), min(case.rows, 1000))
    corpus = made(MAKERS[case.corpus], args.scratch / f"{case.corpus}-{rows}", rows, args.data)
    runs = {
        label: words_of(command, corpus, rows, out, args)
        for label, command in case.runs.items()
        if label not in args.skip and (args.peers or "{peers}" not in command)
    }
    results: dict[str, list[Measurement | None]] = defaultdict(list)
    # Not timed: it fetches the tokenizer, and brings the input into memory for all runs.
    shutil.rmtree(out, ignore_errors=True)
    measure(next(iter(runs.values())), None)
    for _ in range(args.repeats):
        patience = None
        for label, words in runs.items():
            shutil.rmtree(out, ignore_errors=True)
            results[label].append(result := measure(words, patience))
            if result and args.patience and not patience:
                patience = result.wall * args.patience
    first = None
    for label, own in results.items():
        figures = f"stopped | | | over {args.patience}×"
        if None not in own:
            wall, cpu, megabytes = map(median, zip(*own, strict=True))
            first = first or wall
            figures = f"{wall:.2f} | {cpu:.1f} | {megabytes:,.0f} | {wall / first:.2f}×"
        print(f"| {name} | {rows:,} | {label} | {figures} |", flush=True)


def main() -> None:
    args = parse_arguments()
    print("| case | rows | run | wall s | CPU s | peak MB | against the first |")
    print("| --- " * 7 + "|")
    for name in args.cases or CASES:
        time_case(name, args)


if __name__ == "__main__":
    main()
