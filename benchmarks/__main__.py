"""`python -m benchmarks [AREA ...]` times those areas, or all, and rewrites their tables under `docs/benchmarks/`."""

import importlib
import os
import platform
import sys
import warnings
from pathlib import Path

from benchmarks.harness import Comparison

HERE = Path(__file__).parent
TABLES = HERE.parent / "docs" / "benchmarks"


def row(result: Comparison) -> str:
    ours = f"{result.ours:.3g} {result.unit}"
    if result.theirs is None:
        return f"| {result.job} | {ours} | {result.peer} | not installed | | {result.target:.3g} |"
    ratio = result.theirs / result.ours
    verdict = "met" if ratio >= result.target else "**missed**"
    shown = f"{ratio:,.0f}" if ratio >= 100 else f"{ratio:.3g}"
    theirs = f"{result.theirs:.3g} {result.unit}"
    return f"| {result.job} | {ours} | {result.peer} | {theirs} | {shown} | {result.target:.3g}, {verdict} |"


def processor() -> str:
    info = Path("/proc/cpuinfo")
    lines = info.read_text().splitlines() if info.exists() else []
    return next((line.partition(":")[2].strip() for line in lines if "model name" in line), platform.machine())


def main(areas: list[str]) -> None:
    warnings.simplefilter("ignore")
    TABLES.mkdir(exist_ok=True)
    for area in areas or sorted(path.stem.removeprefix("time_") for path in HERE.glob("time_*.py")):
        module = importlib.import_module(f"benchmarks.time_{area}")
        lines = [
            f"## {module.__doc__}",
            "",
            "| Job | pyuima | Peer | Peer's figure | Ratio | Target |",
            "|---" * 6 + "|",
        ]
        for result in module.comparisons():
            lines.append(row(result))
            print(lines[-1], flush=True)
        lines += ["", f"{processor()}, {os.cpu_count()} cores, Python {platform.python_version()}.", ""]
        (TABLES / f"{area}.md").write_text("\n".join(lines), encoding="utf-8")


if __name__ == "__main__":
    main(sys.argv[1:])
