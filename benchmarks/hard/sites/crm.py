"""A sales CRM, with companies, contacts and deals."""

from benchmarks.hard.site import Database, Relation, Site, rollup

OPEN_STAGES = ("Lead", "Demo", "Proposal", "Negotiation")

COMPANIES = Database(
    {
        "Name": "title",
        "Industry": {"select": ["Retail", "Health", "Logistics"]},
        "Tier": {"select": ["Gold", "Silver", "Bronze"]},
        "Owner": "people",
        "Website": "url",
    },
    """
Alder Foods | Retail | Silver | Ana Ruiz | https://alder.example.com/
Birch Clinics | Health | Bronze | Ben Okafor | https://birch.example.com/
Cedar Freight | Logistics | Gold | Ana Ruiz |
Dogwood Labs | Health | Silver | Chloe Park | https://dogwood.example.com/
Elm Outfitters | Retail | Bronze | Ben Okafor | https://elm.example.com/
Fir Couriers | Logistics | Bronze | Chloe Park | https://fir.example.com/
Ginkgo Pharmacy | Health | Gold | Ana Ruiz | https://ginkgo.example.com/
""",
    is_inline=False,
    rollups={"Deal count": rollup("Deals", "Name", "count")},
)

CONTACTS = Database(
    {
        "Name": "title",
        "Email": "email",
        "Phone": "phone_number",
        "Company": Relation("Companies", "Contacts"),
        "Tags": {"multi_select": ["Champion", "Billing", "Technical", "Newsletter"]},
    },
    """
Iris Wong | iris@alder.example.com | | Alder Foods | Champion
Jon Meyer | jon@birch.example.com | 555-0102 | Birch Clinics | Billing
Kara Singh | kara@cedar.example.com | 555-0103 | | Technical
Sam Lee | sam@dogwood.example.com | 555-0104 | Dogwood Labs |
Noor Aziz | noor@elm.example.com | 555-0105 | Elm Outfitters | Newsletter
Pete Dunn | | 555-0106 | Fir Couriers | Billing
Rosa Klein | rosa@ginkgo.example.com | | Ginkgo Pharmacy | Champion
Iris Wong#2 | Iris@Alder.example.com | 555-0101 | Alder Foods | Newsletter
Sam Lee#2 | sam@fir.example.com | 555-0108 | Fir Couriers | Technical
K. Singh | kara@cedar.example.com | 555-0199 | Cedar Freight | Champion, Technical
Theo Marsh | | 555-0110 | Birch Clinics |
Jonathan Meyer | jon@birch.example.com | | Birch Clinics |
Uma Patel | uma@alder.example.com | 555-0112 | Alder Foods | Billing
""",
    is_inline=False,
)

DEALS = Database(
    {
        "Name": "title",
        "Company": Relation("Companies", "Deals"),
        "Stage": {"select": [*OPEN_STAGES, "Won", "Lost"]},
        "Value": {"number": {"format": "dollar"}},
        "Probability": {"number": {"format": "percent"}},
        "Close": "date",
        "Weighted": {"formula": {"expression": 'prop("Value") * prop("Probability")'}},
    },
    """
Store rollout | Alder Foods | Won | 42000 | 1 | 2027-01-14
Loyalty add-on | Alder Foods | Won | 9000 | 1 | 2027-02-09
Warehouse pilot | Alder Foods | Demo | 12000 | 0.25 | 2027-04-20
Patient portal | Birch Clinics | Won | 20000 | 1 | 2027-02-02
Second site | Birch Clinics | Proposal | 18000 | 0.5 | 2027-03-24
Fleet tracking | Cedar Freight | Won | 31000 | 1 | 2027-01-27
Customs module | Cedar Freight | Lost | 26000 | 0 | 2027-02-11
Driver app | Cedar Freight | Negotiation | 36000 | 0.75 | 2027-03-12
Sample tracing | Dogwood Labs | Won | 55000 | 1 | 2026-11-30
Lab seats | Dogwood Labs | Won | 6000 | 1 | 2027-02-18
Audit trail | Dogwood Labs | Lead | 8000 | 0.25 | 2027-05-06
Web shop | Elm Outfitters | Proposal | 24000 | 0.5 | 2027-02-22
Returns desk | Elm Outfitters | Lead | 4000 | 0.25 | 2027-04-28
Route planner | Fir Couriers | Demo | 16000 | 0.25 | 2027-03-30
Depot licences | Fir Couriers | Lost | 11000 | 0 | 2027-01-19
Stock alerts | Ginkgo Pharmacy | Won | 64000 | 1 | 2027-01-08
Refill reminders | Ginkgo Pharmacy | Negotiation | 14000 | 0.75 | 2027-02-26
Kiosk trial | Ginkgo Pharmacy | Lead | 2000 | 0.25 | 2027-06-01
""",
    views=[
        {"name": "Late stage", "type": "table", "filter": {"property": "Stage", "select": {"equals": "Negotiation"}}}
    ],
)

HOME = """
<column_list>
  <column>
    !💰 Open pipeline: **$98,000** (ask @[Ana Ruiz] for details) {green_background}
  <column>
    !🎯 Quarter target: **$250,000** {gray_background}
## Pipeline
A deal is open until it is won or lost. {gray}
## Key accounts
We call these every month. {gray}
## Records
<database Companies>
<database Contacts>
<database Deals>
"""

SITE = Site(
    "Sales CRM",
    ("Ana Ruiz", "Ben Okafor", "Chloe Park"),
    {"Sales CRM": HOME},
    {"Companies": COMPANIES, "Contacts": CONTACTS, "Deals": DEALS},
)
