"""Requests in the sales CRM."""

from dataclasses import replace

from benchmarks.hard.matching import below, loose
from benchmarks.hard.request import Request, View, options
from benchmarks.hard.site import total
from benchmarks.hard.sites.crm import COMPANIES, CONTACTS, DEALS, SITE

_IMPORTED = {
    "Companies": replace(
        COMPANIES,
        table=COMPANIES.table
        + "Cedar Freight Inc. | Logistics | | Ben Okafor | https://cedar.example.com/\n"
        + "Elm Outfitters Inc. | Retail | Silver | |\n"
        + "Hazel Foods Inc. | Retail | Bronze | Chloe Park | https://hazel.example.com/\n",
    ),
    "Contacts": replace(
        CONTACTS,
        table=CONTACTS.table
        + "Vik Moor | vik@cedar.example.com | | Cedar Freight Inc. |\n"
        + "Wren Hall | wren@hazel.example.com | | Hazel Foods Inc. |\n",
    ),
    "Deals": replace(
        DEALS,
        table=DEALS.table
        + "Cold chain | Cedar Freight Inc. | Demo | 21000 | 0.25 | 2027-04-14\n"
        + "Gift cards | Elm Outfitters Inc. | Lead | 3000 | 0.25 | 2027-05-11\n"
        + "Yard sensors | Cedar Freight Inc. | Won | 7000 | 1 | 2027-02-20\n",
    ),
}
MERGE = Request(
    "crm-merge-companies",
    replace(SITE, databases=_IMPORTED),
    'An import added some companies a second time with "Inc." on the end. Move their deals and contacts over to the '
    "original company, copy the website across if the original has none, and delete those duplicates. After that, "
    'what is the total value of Cedar Freight\'s deals, leaving out lost ones? End with "Answer: <number>".',
    cells={
        **{key: {"Company": ["Cedar Freight"]} for key in ("Vik Moor", "Cold chain", "Yard sensors")},
        "Gift cards": {"Company": ["Elm Outfitters"]},
        "Cedar Freight": {"Website": "https://cedar.example.com/"},
    },
    trashes=["Cedar Freight Inc.", "Elm Outfitters Inc."],
    answer=31_000 + 36_000 + 21_000 + 7_000,
)

_WON = {
    company["Name"]: total(
        "Value", (deal for deal in DEALS.where(Company=company["Name"], Stage="Won") if deal["Close"] >= "2027")
    )
    for company in COMPANIES.rows
}
_TIERS = {name: "Gold" if won >= 50_000 else "Silver" if won >= 20_000 else "Bronze" for name, won in _WON.items()}
_GOLD = sorted((name for name, tier in _TIERS.items() if tier == "Gold"), key=lambda name: -_WON[name])
TIERS = Request(
    "crm-tiers",
    SITE,
    "Redo the company tiers from the value of deals won with a close date in 2027: Gold from $50,000, Silver from "
    "$20,000, otherwise Bronze. Then on Sales CRM, below the grey note under Key accounts, add a bullet for each "
    "Gold company, biggest first, @-mentioning the company and its owner. Which companies went down a tier? End with "
    '"Answer: <names, separated by commas>".',
    cells={name: {"Tier": tier} for name, tier in _TIERS.items()},
    edits={
        "Sales CRM": below(
            "We call these every month. {gray}",
            [loose("- ", f"@[{name}]", f"@[{COMPANIES.row(name)['Owner'][0]}]") for name in _GOLD],
        )
    },
    answer=["Cedar Freight", "Dogwood Labs"],
)

_LATE = ("Proposal", "Negotiation")
STAGES = Request(
    "crm-stages",
    SITE,
    'We\'re simplifying the deal stages. Lead and Demo become a single blue "Discovery" stage: move those deals over '
    'and remove the two old options. Add an orange "Stalled" stage too, and put any open deal with a close date '
    "before 1 March 2027 in it, at 10% probability. Last, the Late stage view should show Proposal as well as "
    "Negotiation, soonest close first.",
    columns={"Deals": {"Stage": options("select", *_LATE, "Won", "Lost", Discovery="blue", Stalled="orange")}},
    cells={
        **{deal["Name"]: {"Stage": "Discovery"} for deal in DEALS.rows if deal["Stage"] in ("Lead", "Demo")},
        **{
            deal["Name"]: {"Stage": "Stalled", "Probability": 0.1}
            for deal in DEALS.rows
            if deal["Stage"] not in ("Won", "Lost") and deal["Close"] < "2027-03-01"
        },
    },
    views=[
        View(
            "Deals",
            "Late stage",
            "table",
            {"or": [{"property": "Stage", "select": {"equals": stage}} for stage in _LATE]},
            ("Close", "ascending"),
        )
    ],
)

REQUESTS = [MERGE, TIERS, STAGES]
