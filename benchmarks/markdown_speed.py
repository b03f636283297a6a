"""Time and memory of each conversion at 100 KB and at 1 MB. Linear growth is a ratio of 10.

Run: python -m benchmarks.markdown_speed
"""

import sys
import time
import tracemalloc
from collections.abc import Callable
from functools import partial

from notion_tasks_mcp.markdown import parse_html, parse_markdown, to_markdown

SMALL, LARGE = 100_000, 1_000_000
WORST_RATIO = 15
"""Quadratic growth would be 100; the rest of the margin is for the garbage collector and a busy machine."""

MARKDOWN = """\
## Sowing plan

Sow **tomatoes** under glass in *March*, as [the guide](https://example.com/guide) says. Trays cost $5 each,
and the list is in `notes.md`. Harden the seedlings off for two weeks before they go outside.

- [x] Order seed
- Prepare the beds
  1. Dig
  2. Rake

<callout icon="💡" color="blue_bg">Water in the <u>morning</u>.</callout>

| Crop | Days |
| --- | --- |
| Leek | 120 |

```python
print("sown")
```

"""
HTML = """\
<h2>Sowing plan</h2>
<p>Sow <b>tomatoes</b> under glass in <i>March</i>, as <a href="https://example.com/guide">the guide</a> says. Harden
the seedlings off for two weeks before they go outside.</p>
<ul><li>Order seed</li><li>Prepare the beds<ol><li>Dig</li><li>Rake</li></ol></li></ul>
<table><tr><th>Crop</th><th>Days</th></tr><tr><td>Leek</td><td>120</td></tr></table>
"""
ONE_PARAGRAPH = "Sow **tomatoes** under glass in *March*, then harden them off. "

Work = Callable[[], object]


def repeated(unit: str, size: int) -> str:
    return unit * (size // len(unit.encode()))


CONVERSIONS: dict[str, Callable[[int], Work]] = {
    "markdown to blocks": lambda size: partial(parse_markdown, repeated(MARKDOWN, size)),
    "one paragraph to blocks": lambda size: partial(parse_markdown, repeated(ONE_PARAGRAPH, size)),
    "blocks to markdown": lambda size: partial(to_markdown, parse_markdown(repeated(MARKDOWN, size)).blocks),
    "HTML to blocks": lambda size: partial(parse_html, repeated(HTML, size)),
}


def seconds(work: Work, runs: int = 3) -> float:
    """The least processor time of a few runs."""
    times = []
    for _ in range(runs):
        start = time.process_time()
        work()
        times.append(time.process_time() - start)
    return min(times)


def peak_megabytes(work: Work) -> float:
    tracemalloc.start()
    try:
        work()
        return tracemalloc.get_traced_memory()[1] / 1e6
    finally:
        tracemalloc.stop()


def main() -> int:
    print("| Conversion | 100 KB | 1 MB | Time ratio | Peak at 1 MB | Memory ratio |\n" + "| --- " * 6 + "|")
    ratios: list[float] = []
    for name, prepare in CONVERSIONS.items():
        works = (prepare(SMALL), prepare(LARGE))
        short, long = map(seconds, works)
        little, much = map(peak_megabytes, works)
        ratios += (long / short, much / little)
        print(f"| {name} | {short:.2f} s | {long:.2f} s | {ratios[-2]:.1f} | {much:.0f} MB | {ratios[-1]:.1f} |")
    return int(max(ratios) > WORST_RATIO)


if __name__ == "__main__":
    sys.exit(main())
