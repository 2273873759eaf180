"""`python -m benchmarks [AREA ...]` times those areas, or all, and rewrites their tables under `docs/benchmarks/`."""

import compileall
import importlib
import os
import platform
import sys
import time
import traceback
import warnings
from pathlib import Path

from benchmarks.harness import Comparison, Limit

HERE = Path(__file__).parent
TABLES = HERE.parent / "docs" / "benchmarks"
HEADINGS = {
    Comparison: ["Job", "Peer", "First call", "Peer's", "Ratio", "Warm", "Peer's", "Ratio", "Targets"],
    Limit: ["Limits and scaling", "pyuima", "Limit", "Basis of the limit", "Verdict"],
}


def figure(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def duration(seconds: float) -> str:
    return f"{figure(1000 * seconds)} ms" if seconds < 1 else f"{figure(seconds)} s"


def cells(row: Comparison | Limit) -> list[str]:
    if isinstance(row, Limit):
        both = [duration(x) if row.unit == "s" else f"{figure(x)} {row.unit}" for x in (row.ours, row.limit)]
        return [row.job, *both, row.basis, "met" if row.ours <= row.limit else "**missed**"]
    shown, targets = [row.job, row.peer], (min(row.first_target, row.target), row.target)
    for ours, theirs, target in zip(row.ours, row.theirs or (None, None), targets, strict=True):
        if theirs is None:
            shown += [duration(ours), "not installed", ""]
        else:
            ratio = figure(theirs / ours)
            shown += [duration(ours), duration(theirs), ratio if theirs / ours >= target else f"**{ratio}, missed**"]
    return [*shown, ", ".join(map(figure, targets))]


def line(entries: list[str]) -> str:
    return f"| {' | '.join(entries)} |"


def processor() -> str:
    info = Path("/proc/cpuinfo")
    lines = info.read_text().splitlines() if info.exists() else []
    return next((line.partition(":")[2].strip() for line in lines if "model name" in line), platform.machine())


def rewrite(area: str) -> None:
    module, rows = importlib.import_module(f"benchmarks.time_{area}"), []
    for row in module.comparisons():
        rows.append(row)
        print(line(cells(row)), flush=True)
    lines = [f"## {module.__doc__}", ""]
    for kind, heading in HEADINGS.items():
        if table := [cells(row) for row in rows if isinstance(row, kind)]:
            lines += [*map(line, [heading, ["---"] * len(heading), *table]), ""]
    lines += [f"{processor()}, {os.cpu_count()} cores, Python {platform.python_version()}.", ""]
    (TABLES / f"{area}.md").write_text("\n".join(lines), encoding="utf-8")


def main(areas: list[str]) -> None:
    """An area that fails keeps its old table, and the others go on."""
    warnings.simplefilter("ignore")
    # As an installer does, or new processes would be timed on compiling the source.
    compileall.compile_dir(HERE.parent / "pyuima", quiet=1)
    failed = []
    for area in areas or sorted(path.stem.removeprefix("time_") for path in HERE.glob("time_*.py")):
        start = time.perf_counter()
        try:
            rewrite(area)
        except Exception:
            traceback.print_exc()
            failed.append(area)
        print(f"{area} took {time.perf_counter() - start:.0f} s.\n", flush=True)
    sys.exit(f"These areas failed: {', '.join(failed)}." if failed else 0)


if __name__ == "__main__":
    main(sys.argv[1:])
