"""A product team's home, with projects, tasks and meeting notes."""

from benchmarks.hard.site import Database, Relation, Site, rollup

PEOPLE = ("Lena Fischer", "Maya Chen", "Omar Haddad", "Priya Nair", "Tom Becker")

PROJECTS = Database(
    {"Name": "title", "Lead": "people", "Phase": {"select": ["Active", "Paused", "Shipped"]}},
    """
Mobile app | Maya Chen | Active
Billing revamp | Omar Haddad | Active
Help centre | Priya Nair | Active
Partner API | Lena Fischer | Paused
Brand refresh | Maya Chen | Shipped
""",
    rollups={"Total points": rollup("Tasks", "Points", "sum")},
)

TASKS = Database(
    {
        "Name": "title",
        "Project": Relation("Projects", "Tasks"),
        "Assignee": "people",
        "Status": "status",
        "Priority": {"select": ["High", "Medium", "Low"]},
        "Due": "date",
        "Points": "number",
    },
    """
Offline mode | Mobile app | Tom Becker | In progress | High | 2027-03-10 | 8
Push notifications | Mobile app | Maya Chen | Not started | Medium | 2027-03-18 | 5
Login screen | Mobile app | Tom Becker | Done | High | 2027-02-12 | 3
Crash reporting | Mobile app | Lena Fischer | In progress | Low | 2027-02-24 | 2
Store listing | Mobile app | Priya Nair | Not started | Low | 2027-03-25 | 1
Tablet layout | Mobile app | Lena Fischer | Done | Medium | 2027-02-19 | 5
Proration rules | Billing revamp | Lena Fischer, Tom Becker | Not started | Medium | 2027-03-05 | 5
Invoice PDFs | Billing revamp | Omar Haddad | In progress | Medium | 2027-02-26 | 3
Tax rates | Billing revamp | Omar Haddad | Done | High | 2027-02-10 | 8
Dunning emails | Billing revamp | Priya Nair | Not started | Low | 2027-03-01 | 2
Refund flow | Billing revamp | Tom Becker | Not started | High | 2027-03-16 | 3
Card retries | Billing revamp | Maya Chen | In progress | High | 2027-02-22 | 5
Article search | Help centre | Tom Becker | In progress | Low | 2027-02-25 | 2
Import old guides | Help centre | Priya Nair | Done | Medium | 2027-02-15 | 3
Feedback widget | Help centre | Priya Nair | In progress | Medium | 2027-03-09 | 3
Translate top articles | Help centre | | Not started | Low | 2027-03-30 | 8
Rate limits | Partner API | Tom Becker | Not started | Low | 2027-04-12 | 5
Webhook signing | Partner API | Lena Fischer | Not started | Medium | 2027-02-17 | 3
Sandbox keys | Partner API | Omar Haddad | Done | Low | 2027-01-29 | 2
New logo | Brand refresh | Maya Chen | Done | High | 2027-01-15 | 5
Email footers | Brand refresh | Tom Becker | Done | Low | 2027-01-22 | 1
""",
)

HOME = """
!📣 **Sprint 14** ends on @[2027-03-12]. Read @[Release process] before you ship. {blue_background}
<column_list>
  <column>
    ## This week
    [x] Book the retro room with @[Omar Haddad]
    [ ] Send the roadmap to @[Maya Chen]
      - Use the [March deck](https://example.com/deck)
    [x] Renew the **staging** certificate
      - Expires again in <red>June</>
    [ ] Collect demo topics
  <column>
    ## Quick links
    - [Status page](https://example.com/status)
    - [Design files](https://example.com/design)
    ▸ Done
      [x] Order monitors
## Needs attention
Reviewed at every standup. {gray}
## Workload
Updated on Mondays. {gray}
## Team FAQ
### How do I get time off?
Ask @[Lena Fischer] **two weeks** ahead.
### Who is on call?
The rota changes on Mondays.
- Weekdays: see the [rota](https://example.com/rota)
- Weekends: the project lead
<divider>
<database Projects>
<database Tasks>
<page Release process>
<page Meeting notes>
<page Status reports>
"""

RELEASE_PROCESS = """
We ship on Tuesdays and Thursdays.
## Before
- Check that @[Tasks] has no open blockers
Warning: never ship on a **Friday**.
## Steps
- Cut the branch with `make release`
- Run the [smoke tests](https://example.com/smoke)
  - iOS
  - Android
- Tell @[Priya Nair] so support is ready
## Rollback
▸ If the error rate doubles
  Revert first and investigate later.
  Warning: migrations need @[Omar Haddad] to sign off.
> Warning signs are easier to see in the morning.
"""

MEETING_NOTES = """
<page Standup 15 Feb>
<page Retro 19 Feb>
<page Standup 22 Feb>
<page Standup 1 Mar>
<page Archive>
"""

STANDUP = """
## Notes
- Billing is a week behind
## Action items
[ ] Draft the pricing FAQ: @[Priya Nair], Help centre, by 8 March
[x] Share the crash numbers: @[Lena Fischer], Mobile app, by 2 March
[ ] Audit coupon codes: @[Omar Haddad], Billing revamp, by 11 March
[ ] Feedback widget: @[Priya Nair], Help centre, by 9 March
[ ] Record the demo video: @[Maya Chen], Mobile app, by 12 March
"""

SITE = Site(
    "Product Team",
    PEOPLE,
    {
        "Product Team": HOME,
        "Release process": RELEASE_PROCESS,
        "Meeting notes": MEETING_NOTES,
        "Standup 15 Feb": "## Action items\n[x] Pick a crash tool: @[Lena Fischer], Mobile app, by 18 February",
        "Retro 19 Feb": "## Went well\n- Pairing on tax rates",
        "Standup 22 Feb": "## Action items\n[ ] Tidy the backlog: @[Tom Becker], Help centre, by 26 February",
        "Standup 1 Mar": STANDUP,
        "Archive": "Older notes.",
        "Status reports": "One page for each project.",
    },
    {"Projects": PROJECTS, "Tasks": TASKS},
)
