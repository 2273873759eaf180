"""The coverage of every interval and band, and the false alarms of every test, for the manual.

`python -m benchmarks.study_coverage [WORD ...]` measures the rows whose module, name or case has one of the words, and
writes them into docs/coverage.md. The rows are the `ENTRIES` of the other `study_*.py`.
"""

import argparse
import importlib
import time
import warnings
from collections.abc import Mapping
from pathlib import Path

import pandas as pd

from benchmarks.coverage import Entry
from pyuima import set_seed
from pyuima.errors import InputError, PyuimaWarning

HERE = Path(__file__).parent
PAGE = HERE.parent / "docs" / "coverage.md"
HEADER = "| What | On | Nominal | Measured | Trials |\n|---|---|---|---|---|\n"


def all_entries() -> list[tuple[str, Entry]]:
    modules = sorted(path.stem for path in HERE.glob("study_*.py") if "\nENTRIES" in path.read_text(encoding="utf-8"))
    return [(name, entry) for name in modules for entry in importlib.import_module(f"benchmarks.{name}").ENTRIES]


def measured(entry: Entry, scale: float) -> str:
    """The entry's row. Data that the product refuses are counted apart."""
    outcomes, count = [], max(round(scale * entry.replications), 1)
    for seed in range(1, count + 1):
        set_seed(seed)
        try:
            outcome = entry.trial(seed)
        except InputError:
            continue
        outcomes.append(outcome if isinstance(outcome, Mapping) else {"": outcome})
    texts = []
    for label, share in pd.DataFrame(outcomes, dtype=float).mean().items():
        miss = entry.nominal - share if entry.nominal > 0.5 else share - entry.nominal
        texts.append(f"{label} **{share:.1%}**" if miss > entry.margin + 1e-9 else f"{label} {share:.1%}")
    trials = f"{len(outcomes)}" + (f", and {count - len(outcomes)} refused" if len(outcomes) < count else "")
    return f"{_heading(entry)} {entry.nominal:.0%} | {', '.join(texts).strip()} | {trials} |\n"


def write(row: str, entries: list[Entry]) -> None:
    """Put the row in the page's table, which ends the page, and keep the others as they were last measured."""
    text, _, table = PAGE.read_text(encoding="utf-8").partition(HEADER)
    rows = [row, *table.splitlines(keepends=True)]
    kept = (next((own for own in rows if own.startswith(_heading(entry))), "") for entry in entries)
    PAGE.write_text(text + HEADER + "".join(kept), encoding="utf-8")


def _heading(entry: Entry) -> str:
    return f"| {entry.name} | {entry.case} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("words", nargs="*", help="choose the rows; by default all")
    parser.add_argument("--replications", type=float, default=1.0, help="a factor for each row's number of trials")
    parser.add_argument("--missing", action="store_true", help="measure only rows that the page lacks")
    parser.add_argument("--dry-run", action="store_true", help="print the rows, and leave the page as it is")
    given, entries = parser.parse_args(), all_entries()
    warnings.simplefilter("ignore", PyuimaWarning)
    for module, entry in entries:
        is_chosen = any(word in f"{module} {entry.name} {entry.case}" for word in given.words or [""])
        if is_chosen and not (given.missing and _heading(entry) in PAGE.read_text(encoding="utf-8")):
            began, row = time.process_time(), measured(entry, given.replications)
            print(f"{row.rstrip()} {time.process_time() - began:.0f} s", flush=True)
            if not given.dry_run:
                write(row, [entry for _, entry in entries])


if __name__ == "__main__":
    main()
