"""Requests in the sales CRM."""

from benchmarks.hard.matching import below, table
from benchmarks.hard.request import Request, View
from benchmarks.hard.site import rollup, total
from benchmarks.hard.sites.crm import COMPANIES, DEALS, OPEN_STAGES, SITE

_OPEN = [deal for deal in DEALS.rows if deal["Stage"] in OPEN_STAGES]

DUPLICATES = Request(
    "crm-duplicate-contacts",
    SITE,
    "Contacts has duplicates: same email address, ignoring case. For each set keep the one created first, fill its "
    "empty fields from the duplicate, give it the tags of both, and delete the duplicate. How many contacts does "
    'that leave? End with "Answer: <number>".',
    cells={
        "Iris Wong": {"Phone": "555-0101", "Tags": ["Champion", "Newsletter"]},
        "Kara Singh": {"Company": ["Cedar Freight"], "Tags": ["Champion", "Technical"]},
    },
    trashes=["Iris Wong#2", "K. Singh", "Jonathan Meyer"],
    answer=10,
)

_STAGES = {stage: DEALS.where(Stage=stage) for stage in OPEN_STAGES}
PIPELINE = Request(
    "crm-pipeline",
    SITE,
    "On Sales CRM, below the grey note under Pipeline, add a simple table with the header row Stage, Deals, Value "
    "and a row for each open stage, in the order of the Stage options (no totals row). Update the figure in the Open "
    "pipeline callout to the real total, formatted as it is now. Which account owner has the most open value? End "
    'with "Answer: <full name>".',
    edits={
        "Sales CRM": {
            "$98,000": f"${total('Value', _OPEN):,}",
            **below(
                "A deal is open until it is won or lost. {gray}",
                table(
                    ("Stage", "Deals", "Value"),
                    [(stage, len(deals), total("Value", deals)) for stage, deals in _STAGES.items()],
                ),
            ),
        }
    },
    answer=["Ana Ruiz"],
)

COMMISSION = Request(
    "crm-commission",
    SITE,
    'Add a formula "Commission" to Deals: 10% of the value for won deals, otherwise 0. Give Companies a rollup '
    '"Biggest deal" showing the highest value among its deals. And add a board view "Open deals" to Deals, grouped '
    "by stage, with won and lost deals filtered out and the biggest value first.",
    columns={
        "Deals": {"Commission": {"formula": {"expression": 'if(prop("Stage") == "Won", prop("Value") / 10, 0)'}}},
        "Companies": {"Biggest deal": rollup("Deals", "Value", "max")},
    },
    cells={
        **{deal["Name"]: {"Commission": deal["Value"] / 10 if deal["Stage"] == "Won" else 0} for deal in DEALS.rows},
        **{
            company["Name"]: {"Biggest deal": max(deal["Value"] for deal in DEALS.where(Company=company["Name"]))}
            for company in COMPANIES.rows
        },
    },
    views=[
        View(
            "Deals",
            "Open deals",
            "board",
            {"and": [{"property": "Stage", "select": {"does_not_equal": stage}} for stage in ("Won", "Lost")]},
            ("Value", "descending"),
            "Stage",
        )
    ],
)

REQUESTS = [DUPLICATES, PIPELINE, COMMISSION]
