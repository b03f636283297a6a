"""A trip planner, with an itinerary and more expenses than one query gives."""

from benchmarks.hard.site import Database, Site

TRAVELLERS = ("Dana", "Eli", "Farah")
BUDGET = {"Food": 900, "Transport": 1100, "Gear": 1200, "Tickets": 800}

ITINERARY = Database(
    {
        "Name": "title",
        "City": {"select": ["Tokyo", "Kyoto", "Osaka"]},
        "Type": {"select": ["Stay", "Sight", "Meal", "Train"]},
        "Date": "date",
        "Booked": "checkbox",
        "Cost": {"number": {"format": "dollar"}},
    },
    """
Ghibli Museum | Tokyo | Sight | 2027-04-05 | | 30
Asakusa hotel | Tokyo | Stay | 2027-04-02 | x | 640
Tsukiji breakfast | Tokyo | Meal | 2027-04-03 | | 45
Meiji Shrine | Tokyo | Sight | 2027-04-04 | | 0
Bullet train west | Tokyo | Train | 2027-04-06 | x | 290
Gion ryokan | Kyoto | Stay | 2027-04-07 | x | 780
Tea ceremony | Kyoto | Sight | 2027-04-10 | | 120
Fushimi Inari | Kyoto | Sight | 2027-04-08 | | 0
Kaiseki dinner | Kyoto | Meal | 2027-04-09 | x | 330
Bamboo grove cycling | Kyoto | Sight | 2027-04-11 | | 75
Namba apartment | Osaka | Stay | 2027-04-13 | | 410
Castle tour | Osaka | Sight | 2027-04-15 | x | 25
Street food walk | Osaka | Meal | 2027-04-14 | | 150
Airport express | Osaka | Train | 2027-04-16 | | 55
""",
)

_PURCHASES = (
    *(("Snacks", "Food"), ("Metro card", "Transport"), ("Travel kit", "Gear"), ("Museum pass", "Tickets")),
    *(("Meal voucher", "Food"), ("Bus pass", "Transport"), ("Rain gear", "Gear")),
)

EXPENSES = Database(
    {
        "Name": "title",
        "Category": {"select": list(BUDGET)},
        "Amount": {"number": {"format": "dollar"}},
        "Paid by": {"select": list(TRAVELLERS)},
        "Refunded": "checkbox",
    },
    "\n".join(
        f"{name} {n + 1} | {category} | {8 + n * 37 % 53} | {TRAVELLERS[n * n // 5 % 3]} | {'x' * (n % 11 == 4)}"
        for n, (name, category) in enumerate(_PURCHASES * 17)
    ),
    is_inline=False,
)

HOME = """
!🗾 We fly on @[2027-04-01]. Keep the @[Packing list] up to date. {pink_background}
<column_list>
  <column>
    ## Still to book
    [ ] Travel insurance
  <column>
    ## Budget
    <table>
      | Category | Budget | Spent | Verdict
      | Food | $900 | |
      | Transport | $1,100 | |
      | Gear | $1,200 | |
      | Tickets | $800 | |
▸## Settling up
  We split everything three ways.
<database Itinerary>
<database Expenses>
<page Packing list>
<page Where to eat>
<page City guides>
"""

PACKING = """
One carry-on each, __7 kg at most__.
### Clothes
[x] Rain jacket
[ ] Walking shoes
  - The **broken-in** pair
[x] Socks
### Tech
[x] [Plug adapter](https://example.com/adapter)
[ ] Power bank
[ ] Rain jacket
### Documents
[x] Passport {red}
[ ] Rail pass
[ ] Power bank
<divider>
Last used for Lisbon.
"""

EATING = """
Tips from friends.
<table>
  | Name | City | Price | Reservation
  | Fuunji | Tokyo | 12 | No
  | Den | Tokyo | 210 | Yes
  | Omen | Kyoto | 18 | No
  | Monk | Kyoto | 120 | Yes
  | Old Mill (closed) | Kyoto | 40 | No
  | Mizuno | Osaka | 15 | No
> Most places take cash only.
"""

SITE = Site(
    "Japan 2027",
    (),
    {"Japan 2027": HOME, "Packing list": PACKING, "Where to eat": EATING, "City guides": "To print before we go."},
    {"Itinerary": ITINERARY, "Expenses": EXPENSES},
)
