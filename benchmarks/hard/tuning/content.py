"""Requests in the content calendar."""

from benchmarks.hard.matching import below
from benchmarks.hard.request import Request, View, options
from benchmarks.hard.sites.content import POSTS, SITE

_SYNONYMS = {"Howto", "Tutorial"}
TAGS = Request(
    "content-tags",
    SITE,
    "The tags in Posts are a mess. Merge Howto and Tutorial into How-to, keeping each post's other tags, then remove "
    "those two options and any other tag that no post uses. Delete the Old ID column too.",
    columns={
        "Posts": {
            "Tags": options("multi_select", "How-to", "Product", "Story", "Promo"),
            "Old ID": None,
        }
    },
    cells={
        post["Name"]: {"Tags": sorted({"How-to", *post["Tags"]} - _SYNONYMS)}
        for post in POSTS.rows
        if _SYNONYMS & set(post["Tags"])
    },
)

VIEWS = Request(
    "content-views",
    SITE,
    "On Content Calendar, right under the Coming up heading, add a linked table view of Posts filtered to scheduled "
    "posts, soonest first. In Posts itself, make the In the works view include ideas as well as drafts, and delete "
    "the Old export view.",
    edits={"Content Calendar": below("## Coming up", ["<linked Posts>"])},
    views=[
        View(
            "Posts",
            "Coming up",
            "table",
            {"property": "Stage", "select": {"equals": "Scheduled"}},
            ("Publish", "ascending"),
            linked_on="Content Calendar",
        ),
        View(
            "Posts",
            "In the works",
            "table",
            {"or": [{"property": "Stage", "select": {"equals": stage}} for stage in ("Idea", "Draft")]},
            ("Publish", "ascending"),
        ),
    ],
    dropped_views=["Old export"],
)

RENAME = Request(
    "content-rename-product",
    SITE,
    "The Sprout Pro plan is now called Sprout Teams. Change the name on the Content Calendar page, in the Style "
    "guide, and in the titles and text of posts that aren't published yet, keeping all formatting and links. Leave "
    'published posts as they are, but comment "Uses the old name" on any that have it in the title.',
    edits={
        "Content Calendar": {"Sprout Pro": "Sprout Teams"},
        "Style guide": {f"{before}Sprout Pro": f"{before}Sprout Teams" for before in ("<green>", "[", "| ", "> ")},
        "Importing your data": {"Sprout Pro": "Sprout Teams"},
    },
    cells={"Sprout Pro pricing explained": {"Name": "Sprout Teams pricing explained"}},
    comments={"Meet Sprout Pro": "Uses the old name"},
)

REQUESTS = [TAGS, VIEWS, RENAME]
