"""Model-written requests in the trip planner."""

from benchmarks.hard.matching import table, table_row
from benchmarks.hard.request import Request, View, options
from benchmarks.hard.site import total
from benchmarks.hard.sites.trip import EATING, EXPENSES, ITINERARY, SITE

_PER_NIGHT = 'if(prop("Type") == "Stay", round(prop("Cost") / prop("Nights")), 0)'
STAYS = Request(
    "trip-stays",
    SITE,
    "The stays in our Itinerary only show check-in. Make each a date range that ends on the day we check in to the "
    'next one; the last ends on the day of the Airport express. Add a number column "Nights", filled in for stays '
    'only, and a formula "Per night": cost over nights, rounded to a whole number, for stays and 0 for everything '
    'else. Then add a list view "Beds" with only the stays, earliest first.',
    columns={"Itinerary": {"Nights": {"number": {}}, "Per night": {"formula": {"expression": _PER_NIGHT}}}},
    cells={
        **{item["Name"]: {"Nights": None, "Per night": 0} for item in ITINERARY.rows},
        "Asakusa hotel": {"Date": "2027-04-02/2027-04-07", "Nights": 5, "Per night": 128},
        "Gion ryokan": {"Date": "2027-04-07/2027-04-13", "Nights": 6, "Per night": 130},
        "Namba apartment": {"Date": "2027-04-13/2027-04-16", "Nights": 3, "Per night": 137},
    },
    views=[
        View("Itinerary", "Beds", "list", {"property": "Type", "select": {"equals": "Stay"}}, ("Date", "ascending"))
    ],
)

_BUS_PASSES = [row for row in EXPENSES.rows if row["Name"].startswith("Bus pass")]
BUSES = Request(
    "trip-bus-category",
    SITE,
    'Buses need their own budget. Add a yellow "Buses" category to Expenses and move all the bus passes into it, '
    "except refunded ones, which you can delete. In the Budget table on Japan 2027, take $450 off Transport's budget "
    "and give it to a new Buses row right below, leaving Spent and Verdict empty. What total is left in the Transport "
    'category, not counting refunded ones? End with "Answer: <number>".',
    columns={"Expenses": {"Category": options("select", "Food", "Transport", "Gear", "Tickets", Buses="yellow")}},
    cells={row["Name"]: {"Category": "Buses"} for row in _BUS_PASSES if not row["Refunded"]},
    trashes=[row["Name"] for row in _BUS_PASSES if row["Refunded"]],
    edits={
        "Japan 2027": {
            "      | Transport | $1,100 | |": "\n".join(
                f"    {table_row(name, budget, '', '')}" for name, budget in (("Transport", 650), ("Buses", 450))
            )
        }
    },
    answer=total(
        "Amount", (row for row in EXPENSES.where(Category="Transport", Refunded=False) if row not in _BUS_PASSES)
    ),
)

_PLACES = {
    "Tokyo": [("Den", 210, "Yes"), ("Fuunji", 12, "No")],
    "Kyoto": [("Monk", 120, "Yes"), ("Old Mill (closed)", 40, "No"), ("Omen", 18, "No")],
    "Osaka": [("Mizuno", 15, "No")],
}
BY_CITY = Request(
    "trip-eating-by-city",
    SITE,
    "On Where to eat, replace the table with a size 3 toggle heading for each city, just its name, in the order we "
    "visit them. Each holds a simple table of all that city's rows, priciest first, with the same header row and "
    "columns minus City. Make the cash quote a 💴 callout with an orange background and the same text, as the first "
    "thing on the page. Then move the page into City guides.",
    edits={
        "Where to eat": {
            "Tips from friends.": "!💴 Most places take cash only. {orange_background}\nTips from friends.",
            EATING[EATING.index("<table>") :]: "\n".join(
                "\n  ".join([f"▸### {city}", *table(("Name", "Price", "Reservation"), places)])
                for city, places in _PLACES.items()
            ),
        }
    },
    moves={"Where to eat": "City guides"},
)

REQUESTS = [STAYS, BUSES, BY_CITY]
