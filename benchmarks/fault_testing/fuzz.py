"""Mutated input for every parser, for a bounded time: `python -m benchmarks.fuzz [--seconds N]`.

Each input must give a result or one of the package's own errors, and quickly.
"""

import argparse
import faulthandler
import random
import sys
import time
import traceback
from collections import Counter
from collections.abc import Callable
from typing import Any

import anyio

from benchmarks.fault_testing.scenarios import REWRITE, SCENARIOS, add_orders, build
from benchmarks.rig import workspace_on
from notion_tasks_mcp import NotionError, NotionTasksError, PartialChange, Workspace
from notion_tasks_mcp.emulator import Emulator, VirtualClock

Call = tuple[str, Any]

SLOW_SECONDS = 2
STUCK_SECONDS = 60
CALLS_A_WORKSPACE = 40
HEX = "1a2b3c4d5e6f8a7b9c0d1e2f3a4b5c6d"
MARKDOWN = (
    REWRITE,
    '<callout icon="💡" color="red_bg">a **b** $x$\n\n- [ ] c\n</callout>\n\n|a|b|\n|-|-|\n|1|`2|3`|',
    '<columns><column ratio="30">\n\n![c](https://example.com/a.png)\n</column>'
    "<column><toggle>t\n\nu</toggle></column></columns>",
    '---\ntitle: x\n---\n{{select Name from Seeds}}\n\n<mention>Doc</mention> <date start="2027-03-04"/>',
    "> [!NOTE]\n> q\n\n```py\nx\n```\n\n<details><summary>s</summary>d</details>\n\n"
    "<tabs><tab>l\n\nb</tab></tabs>\n\n$$\ny\n$$",
)
TEMPLATES = (
    "# {{select count(*) from Seeds}} for {{Name}}\n\n- [ ] {{select Name, Days > :Days from Seeds}}",
    "|a|b|\n|-|-|\n{{for select Name, Kind from Seeds where Name != '{{Name}}'}}\n|**{{Name}}**|{{Kind}}|\n{{end}}",
)
REFERENCES = (
    "Home/Notes/Appendix",
    "Seeds/Dill",
    f"https://www.notion.so/a/Doc-{HEX}?v={HEX}&p={HEX}#{HEX}",
    f"collection://{HEX}",
)
TABLES = (
    'Name;Cost;When\n"a;b";1.234,50 €;03/04/2027\nc;12%;4 Mar 2027',
    "|Name|Tags|\n|-|-|\n|a\\|b|x, y|",
    '[{"Name": "a", "Days": 1e3, "Ok": true}, {"Name": null, "Tags": ["x"]}]',
)
SQL = (
    "select Kind, sum(Days) from Seeds where Name like 'd%' or Days in (1, 2) group by 1 order by 2 desc limit 3",
    "with s as (select * from \"Seeds\") select * from s join Seeds b on s.Days < b.Days where s.Kind contains 'Herb'",
    "select date('now', '-7 days'), case when Days is null then 'x' else cast(Days as text) end from Seeds",
)
STATEMENTS = (
    "update Seeds s set Days = s.Days * 2, Name = regexp_replace(s.Name, '(l+)', '<\\1>') where s.Name regexp '^d'",
    "with t as (select max(Days) d from Seeds) update Seeds set Days = d - Days from t order by Days limit 2",
    "insert into Seeds (Name, Days, Kind) values ('Kale', 1 + 2, 'Herb'), (time('at 3pm'), null, \"Root\")",
    "insert into Seeds select Name || (today() + interval '1 month') as Name from Seeds limit 1",
    "delete from Seeds where Days in (select min(Days) from Seeds group by Kind)",
)
PIECES = (
    *"\0\t\n\r \"'`\\|*_$#<>[](){}/&;:,.-=%!?0",
    "🌱",
    "\u202e",
    "ß",
    "İ",
    "{{",
    "}}",
    "</",
    "--",
    "9" * 400,
    "1e999",
)
ODD_VALUES: tuple[Any, ...] = (
    None,
    True,
    -1,
    1e308,
    2**70,
    "",
    " ",
    [],
    {},
    [[]],
    [None],
    [{}],
    {"": ""},
    {"a": {"b": []}},
)


def mutated(rng: random.Random, text: str) -> str:
    for _ in range(rng.randint(1, 5)):
        start = rng.randint(0, len(text))
        stop = min(start + rng.randint(0, 12), len(text))
        middle = rng.choice(["", rng.choice(PIECES), text[start:stop] * rng.choice([2, 60]), rng.choice(PIECES) * 300])
        text = text[:start] + middle + text[stop if rng.random() < 0.6 else start :]
    return text


def distorted(rng: random.Random, value: Any) -> Any:
    """The same arguments with one part, at any depth, mutated or of another type."""
    if isinstance(value, dict | list) and value and rng.random() < 0.9:
        key = rng.choice(list(value)) if isinstance(value, dict) else rng.randrange(len(value))
        value = value.copy()
        value[key] = distorted(rng, value[key])
        return value
    return mutated(rng, value) if isinstance(value, str) and rng.random() < 0.5 else rng.choice(ODD_VALUES)


def _arguments(rng: random.Random) -> Call:
    scenario = rng.choice(SCENARIOS)
    return scenario.action, distorted(rng, scenario.params)


def _edit(rng: random.Random) -> Call:
    target = rng.choice(
        [{}, {"find": "Frost"}, {"block": "Dig"}, {rng.choice(["find", "block", "section"]): mutated(rng, "Plan")}]
    )
    edit = {"op": rng.choice(["replace", "append", "after"]), "markdown": mutated(rng, rng.choice(MARKDOWN)), **target}
    return "editPage", {"page": "Doc", "edits": [edit]}


def _page(rng: random.Random) -> Call:
    return "createPage", {
        "parent": "Home",
        "title": "T",
        rng.choice(["markdown", "html"]): mutated(rng, rng.choice(MARKDOWN)),
    }


def _template(rng: random.Random) -> Call:
    call = {"forEach": "select Name, Days from Seeds limit 1", "title": "{{Name}}", "markdown": rng.choice(TEMPLATES)}
    key = rng.choice([*call, "markdown", "markdown"])
    return "createPage", call | {"parent": "Home", key: mutated(rng, call[key])}


MAKERS: dict[str, Callable[[random.Random], Call]] = {
    "markdown": _page,
    "edits": _edit,
    "templates": _template,
    "references": lambda rng: ("getPage", {"page": mutated(rng, rng.choice(REFERENCES))}),
    "tables": lambda rng: ("importTable", {"parent": "Home", "title": "T", "table": mutated(rng, rng.choice(TABLES))}),
    "sql": lambda rng: ("queryDatabase", {"sql": mutated(rng, rng.choice(SQL))}),
    "statements": lambda rng: ("changeRows", {"sql": mutated(rng, rng.choice(STATEMENTS))}),
    "clauses": lambda rng: (
        "queryDatabase",
        {"database": "Seeds", "where": mutated(rng, "Days > 9 and Kind != 'Root'")},
    ),
    "arguments": _arguments,
}


async def ending(notion: Workspace, call: Call) -> str:
    """A write that Notion refuses got past our own checks, so it counts as a fault."""
    try:
        await notion.run(*call)
    except (NotionError, PartialChange) as error:
        return f"FAULT {error}"
    except NotionTasksError as error:
        return "error" if 0 < len(str(error)) < 2000 else f"FAULT an error of {len(str(error))} characters"
    except Exception:
        return f"FAULT {traceback.format_exc(limit=-2)}"
    return "result"


async def fuzz_one_workspace(seed: int) -> list[tuple[str, Call, str, float]]:
    """Each input's kind, the call, how it ended and its CPU seconds."""
    rng, emulator, outcomes = random.Random(seed), Emulator(VirtualClock()), []
    add_orders(emulator, build(emulator))
    async with workspace_on(emulator, rate=0) as notion:
        for kind in rng.choices(list(MAKERS), k=CALLS_A_WORKSPACE):
            call, started = MAKERS[kind](rng), time.process_time()
            outcomes.append((kind, call, await ending(notion, call), time.process_time() - started))
    return outcomes


async def main(seconds: float, seed: int) -> int:
    totals: Counter[str] = Counter()
    deadline, slowest = time.monotonic() + seconds, 0.0
    while time.monotonic() < deadline:
        faulthandler.dump_traceback_later(STUCK_SECONDS, exit=True)  # a hang ends the run and shows where it is
        for kind, call, how, took in await fuzz_one_workspace(seed := seed + 1):
            slowest = max(slowest, took)
            how = f"FAULT it took {took:.1f} s" if took > SLOW_SECONDS else how
            totals[how.partition(" ")[0].lower()] += 1
            if how.startswith("FAULT"):
                print(f"seed {seed}, {kind}: {how}\n  {call!r:.600}", flush=True)
    print(f"{totals.total()} inputs: {dict(totals)}; the slowest took {slowest:.2f} s")
    return 1 if totals["fault"] else 0


def command() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=120)
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    sys.exit(anyio.run(main, args.seconds, args.seed))
