"""Requests in the trip planner."""

from datetime import date, timedelta

from benchmarks.hard.matching import below, loose, table_row
from benchmarks.hard.request import Request
from benchmarks.hard.site import by, total
from benchmarks.hard.sites.trip import BUDGET, EXPENSES, ITINERARY, PACKING, SITE

_TO_BOOK = by("Date", (item for item in ITINERARY.where(Booked=False) if item["Cost"]))
SHIFT = Request(
    "trip-shift-kyoto",
    SITE,
    "In the Japan itinerary, push everything in Kyoto that isn't booked back by one day (a day later). Then add a "
    "checkbox to the end of Still to book for every unbooked itinerary item, in any city, that costs something, in "
    "date order, with its name and cost.",
    cells={
        item["Name"]: {"Date": str(date.fromisoformat(item["Date"]) + timedelta(days=1))}
        for item in ITINERARY.where(City="Kyoto", Booked=False)
    },
    edits={
        "Japan 2027": below(
            "    [ ] Travel insurance", [loose("[ ] ", item["Name"], item["Cost"]) for item in _TO_BOOK]
        )
    },
)

_COLUMNS = """<column_list>
  <column>
    ### Clothes
    [ ] Rain jacket
    [ ] Walking shoes
      - The **broken-in** pair
    [ ] Socks
  <column>
    ### Tech
    [ ] [Plug adapter](https://example.com/adapter)
    [ ] Power bank
  <column>
    ### Documents
    [ ] Passport {red}
    [ ] Rail pass
"""
REPACK = Request(
    "trip-packing-columns",
    SITE,
    "Reset my Packing list for Japan: untick everything, drop items that are listed twice (keep the first), and put "
    "the three sections side by side in three columns, headings included. The intro stays above them, and the "
    "divider and last line below.",
    edits={"Packing list": {PACKING[PACKING.index("### Clothes") : PACKING.index("<divider>")]: _COLUMNS}},
)

_SPENT = {category: total("Amount", EXPENSES.where(Category=category, Refunded=False)) for category in BUDGET}
SPENDING = Request(
    "trip-budget",
    SITE,
    "Fill in the Budget table on Japan 2027 from Expenses, ignoring anything refunded: Spent for each category, and "
    '"Over" or "OK" as the verdict. Add a last row "Total" with all three other cells filled the same way. How much '
    'have we had refunded? End with "Answer: <number>".',
    edits={
        "Japan 2027": {
            "      | Tickets | $800 | |": "      | Tickets | $800 | |\n      | Total | $4,000 | |",
            **{
                f"  | {name} | ${budget:,} | |": table_row(name, budget, spent, "Over" if spent > budget else "OK")
                for name, budget, spent in [
                    *((name, BUDGET[name], _SPENT[name]) for name in BUDGET),
                    ("Total", sum(BUDGET.values()), sum(_SPENT.values())),
                ]
            },
        }
    },
    answer=total("Amount", EXPENSES.where(Refunded=True)),
)

REQUESTS = [SHIFT, REPACK, SPENDING]
