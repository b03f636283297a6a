"""Requests in the trip planner."""

from benchmarks.hard.matching import below, loose, table
from benchmarks.hard.request import NewDatabase, NewPage, Request, View
from benchmarks.hard.site import by, total
from benchmarks.hard.sites.trip import EATING, EXPENSES, ITINERARY, SITE, TRAVELLERS

_PLANS = {city: by("Date", ITINERARY.where(City=city)) for city in ("Tokyo", "Kyoto", "Osaka")}
_PLANS_KEPT = {city: [item for item in items if item["Name"] != "Street food walk"] for city, items in _PLANS.items()}
GUIDES = Request(
    "trip-city-guides",
    SITE,
    "We've booked the Namba apartment, for $450 in the end, and dropped the street food walk: update the first in "
    "the itinerary and delete the second. Then under City guides make a page per city, named after it, with a 📍 "
    "icon. On each, just a 💴 callout with that city's total itinerary cost, followed by a numbered list of the names "
    "of its items in date order.",
    cells={"Namba apartment": {"Booked": True, "Cost": 450}},
    trashes=["Street food walk"],
    pages=[
        NewPage(
            "City guides",
            city,
            [
                loose("!💴 ", sum(450 if item["Name"] == "Namba apartment" else item["Cost"] for item in items)),
                *(loose("1. ", item["Name"]) for item in items),
            ],
            icon="📍",
        )
        for city, items in _PLANS_KEPT.items()
    ],
)

RESTAURANTS = Request(
    "trip-restaurants",
    SITE,
    'Turn the table on Where to eat into an inline database called "Restaurants" at the bottom of that page, with '
    "the same column names: City as a select, Price as a number and Reservation as a checkbox. Leave out the place "
    "that closed, and remove the old table. Also add the Kyoto place that needs a reservation to the Itinerary, "
    "under its name, as an unbooked Kyoto meal on 12 April 2027 costing three times its price.",
    edits={
        "Where to eat": {
            EATING[EATING.index("<table>") : EATING.index("> Most")]: "",
            **below("> Most places take cash only.", ["<database Restaurants>"]),
        }
    },
    databases=[
        NewDatabase(
            "Where to eat",
            "Restaurants",
            {"Name": "title", "City": "select", "Price": "number", "Reservation": "checkbox"},
            [
                {"Name": name, "City": city, "Price": price, "Reservation": name in ("Den", "Monk")}
                for name, city, price in (
                    ("Fuunji", "Tokyo", 12),
                    ("Den", "Tokyo", 210),
                    ("Omen", "Kyoto", 18),
                    ("Monk", "Kyoto", 120),
                    ("Mizuno", "Osaka", 15),
                )
            ],
        )
    ],
    pages=[
        NewPage(
            "Itinerary",
            "Monk",
            values={"City": "Kyoto", "Type": "Meal", "Date": "2027-04-12", "Booked": False, "Cost": 360},
        )
    ],
)

_PAID = {name: [row for row in EXPENSES.where(Refunded=False) if row["Paid by"] == name] for name in TRAVELLERS}
SETTLING = Request(
    "trip-settling-up",
    SITE,
    "On Japan 2027, at the end of the Settling up toggle, add a simple table with the header row Who, Expenses, Paid "
    "showing how many expenses each of us paid and their total, highest total first. Refunded ones don't count. "
    'Give Expenses a table view "Refunds" with only the refunded ones, largest amount first. Who spent the most on '
    'food, again without refunds? End with "Answer: <name>".',
    edits={
        "Japan 2027": below(
            "  We split everything three ways.",
            table(
                ("Who", "Expenses", "Paid"),
                sorted(
                    ((name, len(rows), total("Amount", rows)) for name, rows in _PAID.items()), key=lambda row: -row[2]
                ),
            ),
        )
    },
    views=[
        View(
            "Expenses",
            "Refunds",
            "table",
            {"property": "Refunded", "checkbox": {"equals": True}},
            ("Amount", "descending"),
        )
    ],
    answer=[max(_PAID, key=lambda name: total("Amount", (row for row in _PAID[name] if row["Category"] == "Food")))],
)

REQUESTS = [GUIDES, RESTAURANTS, SETTLING]
