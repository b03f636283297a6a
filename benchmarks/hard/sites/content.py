"""A content calendar, with campaigns, posts and a style guide."""

from benchmarks.hard.site import Database, Relation, Site, rollup

CAMPAIGNS = Database(
    {"Name": "title", "Manager": "people", "Running": "checkbox"},
    """
Spring launch | Gita Rao | x
Customer stories | Hugo Blanc | x
Winter sale | Ivy Stone |
""",
    rollups={"Reach": rollup("Posts", "Views", "sum")},
)

POSTS = Database(
    {
        "Name": "title",
        "Campaign": Relation("Campaigns", "Posts"),
        "Stage": {"select": ["Idea", "Draft", "Scheduled", "Published"]},
        "Channel": {"select": ["Blog", "Video", "Newsletter"]},
        "Tags": {"multi_select": ["How-to", "Howto", "Tutorial", "Product", "Story", "Promo", "Webinar"]},
        "Publish": "date",
        "Views": "number",
        "Writer": "rich_text",
        "Old ID": "rich_text",
    },
    """
Meet Sprout Pro | Spring launch | Published | Blog | Product | 2027-02-02 | 5400 | Gita | A1
Set up in five minutes | Spring launch | Published | Video | Howto, Product | 2027-02-09 | 8100 | hugo | A2
Sprout Pro pricing explained | Spring launch | Scheduled | Blog | Product | 2027-03-09 | | Gita Rao | A3
Importing your data | Spring launch | Draft | Blog | Tutorial | 2027-03-16 | | Ivy Stone |
Shortcuts tour | Spring launch | Draft | Video | How-to, Tutorial | 2027-03-23 | | Hugo Blanc |
Launch recap | Spring launch | Idea | Newsletter | | | | |
A bakery goes digital | Customer stories | Published | Blog | Story | 2027-02-16 | 2900 | ivy | B1
Inside a flower farm | Customer stories | Published | Video | Story | 2027-01-26 | 9700 | H. Blanc | B2
Lessons from a bike shop | Customer stories | Scheduled | Newsletter | Howto, Story | 2027-03-04 | | Ivy |
The library project | Customer stories | Draft | Blog | Story | 2027-04-06 | | Gita Rao |
Sprout Basic for schools | Customer stories | Published | Newsletter | Product, Story | 2027-02-23 | 1200 | Gita | B3
Last chance discounts | Winter sale | Published | Newsletter | Promo | 2027-02-01 | 6300 | Ivy Stone | C1
Gift guide | Winter sale | Published | Blog | How-to, Promo | 2027-01-12 | 4100 | Hugo | C2
Sale bloopers | Winter sale | Draft | Video | Promo | 2027-03-02 | | Hugo Blanc |
Bundle ideas | Winter sale | Idea | Blog | Promo, Tutorial | | | |
""",
    is_inline=False,
    views=[
        {
            "name": "In the works",
            "type": "table",
            "filter": {"property": "Stage", "select": {"equals": "Draft"}},
            "sorts": [{"property": "Publish", "direction": "ascending"}],
        },
        {"name": "Old export", "type": "list"},
    ],
)

HOME = """
!🌱 This quarter is all about **Sprout Pro**. Follow the @[Style guide]. {green_background}
<database Campaigns>
<database Posts>
## Coming up
## Top posts
Refreshed monthly. {gray}
## Scratchpad
<column_list>
  <column>
    ### Blog ideas
    - Backups without tears
    - ~~Ten fonts we love~~
    - A year of remote work
  <column>
    ### Video ideas
    - Office tour
    - ~~Unboxing the mugs~~
## All campaigns
<linked Campaigns>
<page Style guide>
"""

STYLE_GUIDE = """
## Names
Write <green>Sprout Pro</> in full, and link to the [Sprout Pro page](https://example.com/pro) once.
<table>
  | Plan | Audience
  | Sprout Basic | Individuals
  | Sprout Pro | Teams
▸ Boilerplate
  > Sprout Pro helps small teams grow. Questions go to @[Gita Rao].
## Tone
- Short sentences
- No jargon, even about the Sprout Program for charities
"""

SITE = Site(
    "Content Calendar",
    ("Gita Rao", "Hugo Blanc", "Ivy Stone"),
    {
        "Content Calendar": HOME,
        "Style guide": STYLE_GUIDE,
        "Importing your data": "## Outline\n1. Export a CSV\n1. Open __Sprout Pro__ and choose Import",
    },
    {"Campaigns": CAMPAIGNS, "Posts": POSTS},
)
