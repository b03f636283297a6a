"""What a small design studio has in Notion on Monday 1 March 2027, the emulator's first day."""

from benchmarks.suite.tasks.notation import Json, lines

PEOPLE = ("Maya Chen", "Tom Becker", "Priya Nair", "Lena Novak")
STATUSES = ["Backlog", "To do", "In progress", "Blocked", "Done"]
PRIORITIES = ["High", "Medium", "Low"]
TAGS = ["web", "design", "print", "bug", "admin"]


def _records(table: str) -> list[Json]:
    header, *rows = ([cell.strip() for cell in line.split("|")] for line in lines(table))
    return [{name: _value(name, cell) for name, cell in zip(header, row, strict=True)} for row in rows]


def _value(column: str, cell: str) -> object:
    if column in ("Owners", "Tags"):
        return cell.split()
    if cell and column in ("Hours", "Monthly fee"):
        return float(cell)
    return cell or None


CLIENTS = _records("""
Name             | Stage  | Contact      | Email                     | Monthly fee | Notes
Harbour Books    | Active | Ines Duarte  | ines@hb.example           | 1450        | Prefers calls
Fernhill Nursery | Active | Owen Price   | owen@fernhill.example     | 800         | On the Starter plan
Copper Kettle    | Active | Sam Whitlock | sam@copperkettle.example  | 650         |
Alder Dental     | Active | Ruth Adeyemi | ruth@alderdental.example  | 1200        |
Moss Cycles      | Active | Jon Moss     | jon@mosscycles.example    | 975         | Closed on Mondays
Harbour Yoga     | Former | Kit Lowe     | kit@harbouryoga.example   | 400         |
Juniper Hotel    | Lead   | Alba Ferrer  | alba@juniperhotel.example |             | Met at the trade fair
""")

TASKS = _records("""
Name|Status|Owners|Tags|Priority|Due|Completed|Hours|Client|Old ref
File the VAT return|Done|Lena|admin|High|2027-01-08|2027-01-07|3||T-101
Print loyalty cards|Done|Maya|print design|Medium|2027-02-02|2027-01-29|5|Copper Kettle|T-102
Migrate the mailing list|Done|Tom|web|Low|2027-01-15|2027-01-31|4|Moss Cycles|T-103
Renew the insurance|Done|Lena|admin|Medium|2027-01-29|2027-02-01|1||T-104
Retouch staff portraits|Done|Maya|design|Low|2027-02-23|2027-02-21|6|Alder Dental|T-105
Fix the basket total|Done|Tom|web bug|High|2027-02-19|2027-02-22|7.5|Harbour Books|
Draw the spring menu|Done|Maya Priya|design print|Medium|2027-02-26|2027-02-24|16|Copper Kettle|
Build the booking form|Done|Tom Maya|web design|High|2027-03-02|2027-02-28|20|Alder Dental|
Send February invoices|Done|Lena|admin|High|2027-02-26|2027-03-01|2||
Redesign the shop homepage|In progress|Maya Tom|web design|High|2027-03-10||24|Harbour Books|
Speed up the gallery|In progress|Tom|web bug|Medium|2027-02-25||6|Moss Cycles|
Write the Starter plan leaflet|In progress|Priya|print|Medium|2027-03-05||8||
Connect card payments|Blocked|Tom Priya|web|High|2027-02-24||10|Moss Cycles|
Order window signs|Blocked|Lena|print|Medium|2027-03-12||3|Copper Kettle|
Repair the mobile menu|To do|Tom Lena Maya|web design bug|High|2027-03-04||5|Alder Dental|
Sketch the Harbour Books tote bag|To do|Maya|design print|Low|2027-03-19||9|Harbour Books|
Lay out the events page|To do|Priya Maya|design web|Medium|2027-03-17||13|Harbour Books|
Chase late payers|To do|Lena|admin|Medium|2027-03-01||2||
Try a new font manager|Backlog||design|Low|||||T-088
Tidy the shared drive|Backlog||admin|Low|||||
Photograph the studio|Backlog|Priya|design|Low|||4||
Audit colour contrast|Backlog||web design||||11||
Refresh our portfolio|Backlog|Maya|web||||18||
refresh our portfolio (copy)|Backlog||web||||||
Audit color contrast|Backlog||web||||||
Update the privacy notice|Backlog||admin|High|||2||
""")
TASK_NOTES = {
    "Connect card payments": ["Waiting for the bank to approve the merchant account."],
    "Order window signs": ["Sam has not picked a colour.", "The landlord allows signs up to 85 cm wide."],
}

# By parent and title. A parent comes before its children, and None is the home page.
PAGES: dict[tuple[str | None, str], list[str]] = {
    (None, "Reports"): [],
    ("Reports", "Week of 15 Feb"): ["## Finished", "- Retouch staff portraits", "6 hours in all."],
    (None, "Meetings"): [],
    ("Meetings", "Retro 2026-11-30"): ["- Quotes take too long", "- The printer jams on card"],
    ("Meetings", "Team sync 2026-12-14"): ["We won Harbour Books.", "The studio closes from the 23rd."],
    ("Meetings", "Planning for 2027"): ["Held on 18 December 2026.", "- Aim for eight retainers"],
    ("Meetings", "Team sync 2027-01-18"): lines("""
We looked back at 2026.
▸ Office matters
  - Lena signed the new printer lease. To get out of it we must give 75 days' notice.
  - The kitchen tap is fixed.
"""),
    ("Meetings", "Team sync 2027-02-22"): ["## Action items", "[ ] Lena to price a second monitor by 26 Feb"],
    ("Meetings", "Fernhill kickoff"): lines("""
25 February 2027, with Owen.
Owen wants the site live before the plant fair. He will send us his logo files by 3 March.
Maya will put together a moodboard by 8 March. Tom said he would register the domain, no later than 4 March.
We talked about a newsletter and agreed to leave it for now.
Priya is going to draft the sitemap for 11 March.
"""),
    ("Meetings", "Team sync 2027-03-01"): lines("""
## Notes
- Two leads asked about the Starter plan.
- Someone should think about a summer party at some point.
## Action items
[ ] Maya: prepare the pitch deck, by Friday
[x] Lena: book the meeting room
[ ] Tom: upgrade the staging server, by 9 March
[ ] Priya and Lena: collect testimonials, by 15 March
"""),
    (None, "Templates"): [],
    ("Templates", "Welcome letter"): lines("""
Dear [contact],
Welcome to Larkspur. We are glad to be working with **[company]**.
## What happens next
1. [lead] will call you this week.
1. We send [company] a first sketch within ten days.
"""),
    ("Templates", "Renewal notice"): lines("""
Dear {{contact}},
The retainer for **{{client}}** renews on 1 April at £{{fee}} a month.
> Reply by 20 March if you would like to change anything.
"""),
    (None, "Client letters"): [],
    (None, "Handbook"): lines("""
## Hours
Core hours are ten to four.
## Travel
Take the train when the trip is under **five hours**.
- Book through [our agent](https://example.com/travel)
  - Ask for a flexible fare
### Hotels
Up to £140 a night.
## Equipment
Everyone gets a laptop and **one** monitor.
- Report damage to Lena
  - Include a photo
## Holidays
Give 14 days' notice for anything over a week.
"""),
    ("Handbook", "Expenses policy"): ["## Receipts", "Hand them in within 30 days."],
    (None, "Suppliers"): ["## Printer", "Leased from Inkwell. Call them for toner.", "## Paper", "Quotes to come."],
    (None, "Services"): lines("""
## Starter plan
The **Starter plan** covers a five-page site and hosting.
## Studio plan
Everything in the Starter plan, plus print work.
We answer support requests within three working days.
"""),
    ("Services", "Starter plan FAQ"): ["▸ Can I upgrade?", "  Yes, you can leave the Starter plan in any month."],
    (None, "Harbour Books proposal"): lines("""
We propose a new online shop for **Harbour Books**.
## Cost
The retainer stays at its current level.
## Timing
Harbour Books can expect a first version in April.
"""),
    (None, "Website launch checklist"): lines("""
## Before launch
[x] Proofread every page
[ ] Point the DNS at the new host
[ ] Make icons
  [ ] Favicon
  [ ] Social preview image
[ ] Test the contact form
[ ] Set up redirects
## After launch
[ ] Test the contact form
[ ] Submit the sitemap
"""),
    (None, "New starter checklist"): lines("""
## Day one
[ ] Sign the contract
[ ] Set up accounts
  [ ] E-mail
  [ ] Figma
[ ] Collect keys
[ ] Lunch with the team
## First week
[x] Read the handbook
[x] Fire safety briefing
[ ] Shadow a client call
"""),
    (None, "Ideas"): ["- A podcast", "- Open studio evenings"],
    (None, "Archive"): ["Things we no longer use."],
}
BODIES = {title: body for (_, title), body in PAGES.items()}
