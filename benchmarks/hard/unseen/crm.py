"""Model-written requests in the sales CRM."""

from dataclasses import replace

from benchmarks.hard.matching import below, loose, table
from benchmarks.hard.request import NewPage, Request, View, options
from benchmarks.hard.site import by
from benchmarks.hard.sites.crm import DEALS, HOME, OPEN_STAGES, SITE

_SCANS = """
Badges scanned at the **March** expo.
<table>
  | Name | Email | Phone
  | Lia Fontaine | lia@dogwood.example.com | 555-0120
  | R. Klein | Rosa@ginkgo.example.com | 555-0121
  | Max Oduya | max@juniper.example.com | 555-0122
  | Nia Brandt | nia@fir.example.com | 555-0123
  | Noor Aziz | noor@elm.example.com | 555-0124
  | Sam Lee | sam@birch.example.com | 555-0125
"""
EXPO = Request(
    "crm-expo-scans",
    replace(SITE, pages={"Sales CRM": HOME + "<page Expo scans>", "Expo scans": _SCANS}),
    'Work through the table on Expo scans. Add a purple "Expo" option to the tags in Contacts. Anyone we already have '
    "(same email, ignoring case) just gets that tag added, plus the phone number if we had none. Add the others as "
    "contacts with their email, phone and that tag, linked to the company whose website matches their email domain. "
    "If no company matches, don't add them. Take every row you've dealt with out of the table, so that only the "
    "header and the unmatched are left.",
    columns={
        "Contacts": {"Tags": options("multi_select", "Champion", "Billing", "Technical", "Newsletter", Expo="purple")}
    },
    cells={
        "Rosa Klein": {"Tags": ["Champion", "Expo"], "Phone": "555-0121"},
        "Noor Aziz": {"Tags": ["Expo", "Newsletter"]},
    },
    pages=[
        NewPage("Contacts", name, values={"Email": email, "Phone": phone, "Company": [company], "Tags": ["Expo"]})
        for name, email, phone, company in (
            ("Lia Fontaine", "lia@dogwood.example.com", "555-0120", "Dogwood Labs"),
            ("Nia Brandt", "nia@fir.example.com", "555-0123", "Fir Couriers"),
            ("Sam Lee", "sam@birch.example.com", "555-0125", "Birch Clinics"),
        )
    ],
    edits={"Expo scans": {line: "" for line in _SCANS.splitlines() if "@" in line and "juniper" not in line}},
)

_RENEWING = [deal for deal in DEALS.where(Stage="Won") if deal["Value"] > 30_000]
RENEWALS = Request(
    "crm-renewals",
    SITE,
    'Every won deal over $30,000 needs a renewal in Deals, named like "Store rollout renewal": same company, stage '
    "Lead, 50% probability, worth 10% more, closing exactly a year after the original. Inside each, put just a plain "
    'line with an @-mention of the original deal. Add a calendar view "Closing" to Deals, by close date, showing only '
    'open deals. What is the total weighted value of the renewals? End with "Answer: <number>".',
    pages=[
        NewPage(
            "Deals",
            f"{deal['Name']} renewal",
            [loose("", f"@[{deal['Name']}]")],
            {
                "Company": deal["Company"],
                "Stage": "Lead",
                "Probability": 0.5,
                "Value": deal["Value"] * 11 // 10,
                "Close": f"{int(deal['Close'][:4]) + 1}{deal['Close'][4:]}",
            },
        )
        for deal in _RENEWING
    ],
    views=[
        View(
            "Deals",
            "Closing",
            "calendar",
            {"or": [{"property": "Stage", "select": {"equals": stage}} for stage in OPEN_STAGES]},
            arranged_by="Close",
        )
    ],
    answer=sum(deal["Value"] * 11 // 20 for deal in _RENEWING),
)

_ACCOUNTS = {
    "Birch Clinics": "## Deals\n## Notes\n- Invoices go to @[Jon Meyer]",
    "Cedar Freight": "## Deals\n## Notes\n- Prefers calls",
    "Dogwood Labs": "## Notes\n- Budget resets in **May**\n## Deals",
    "Ginkgo Pharmacy": "## Deals\nTo be filled in. {gray}\n## Notes\n- Ask @[Rosa Klein] for a quote",
}


def _history(company: str) -> dict[str, str]:
    deals = by("Close", DEALS.where(Company=company))[::-1]
    rows = [(f"@[{deal['Name']}]", deal["Stage"], deal["Value"]) for deal in deals]
    placeholder = {"To be filled in. {gray}": ""} if "To be filled in." in _ACCOUNTS[company] else {}
    return below("## Deals", table(("Deal", "Stage", "Value"), rows)) | placeholder


ACCOUNT_PAGES = Request(
    "crm-account-pages",
    replace(SITE, pages={**SITE.pages, **_ACCOUNTS}),
    "I'm reviewing our Health companies tomorrow. On each one's own page, right under the Deals heading, put a simple "
    "table with the header row Deal, Stage, Value listing all its deals as @-mentions, latest close date first, and "
    'delete any "To be filled in." line. On Sales CRM, give the Quarter target callout a red background if the deals '
    "won across all companies from January to March 2027 fall short of it, or a blue one if they don't.",
    edits={
        **{company: _history(company) for company in ("Birch Clinics", "Dogwood Labs", "Ginkgo Pharmacy")},
        "Sales CRM": {"{gray_background}": "{red_background}"},
    },
)

REQUESTS = [EXPO, RENEWALS, ACCOUNT_PAGES]
