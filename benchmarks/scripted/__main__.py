"""Compares this server with the official one on the task suite. `make benchmark` installs what it needs."""

import argparse
import asyncio
import json
import re
import shutil
import sys
from pathlib import Path

from benchmarks.scripted.chart import chart
from benchmarks.scripted.comparison import Comparison, compare
from benchmarks.scripted.report import full_report, headline, summary
from benchmarks.scripted.running import ReferenceFailed
from benchmarks.scripted.servers import OFFICIAL_PACKAGE
from benchmarks.suite import SUITE

RESULTS = Path(__file__).parents[1] / "results"
DOCUMENT = Path(__file__).parents[2] / "docs/benchmark.md"
README = Path(__file__).parents[2] / "README.md"
_FIGURES = re.compile(r"(?<=<!-- figures -->\n).*(?=<!-- /figures -->)", re.DOTALL)


def save(comparison: Comparison, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    as_json = json.dumps(comparison.as_json(), indent=1) + "\n"
    for suffix, content in {"json": as_json, "md": full_report(comparison), "svg": chart(comparison)}.items():
        (folder / f"scripted.{suffix}").write_text(content, encoding="utf-8")


def _write_figures(page: Path, figures: str) -> None:
    page.write_text(_FIGURES.sub(lambda _: f"\n{figures}\n\n", page.read_text(encoding="utf-8")), encoding="utf-8")


def _saved_report(path: Path) -> str:
    try:
        return full_report(Comparison.from_json(json.loads(path.read_bytes())))
    except (OSError, ValueError) as error:
        sys.exit(f"{path} cannot be opened: {error}")


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.scripted", description=__doc__)
    parser.add_argument("--output", type=Path, help="write to this folder, and leave the published results alone")
    parser.add_argument("--report", type=Path, metavar="FILE", help="print a saved scripted.json, of any release")
    args = parser.parse_args()
    if args.report:
        print(_saved_report(args.report))
        return
    output = args.output
    if not (OFFICIAL_PACKAGE.is_dir() and shutil.which("node")):
        sys.exit("The official server is not installed. With Node.js on the path, run `make benchmark`.")
    try:
        comparison = asyncio.run(compare(SUITE))
    except ReferenceFailed as failure:
        sys.exit(f"A reference solution failed, so nothing was written: {failure}")
    save(comparison, output or RESULTS)
    figures = summary(comparison)
    if output is None:
        _write_figures(DOCUMENT, figures)
        _write_figures(README, headline(comparison))
    print(figures)


if __name__ == "__main__":
    main()
