"""Requests in the content calendar."""

from benchmarks.hard.matching import below, loose
from benchmarks.hard.request import NewPage, Request, View
from benchmarks.hard.site import by
from benchmarks.hard.sites.content import CAMPAIGNS, POSTS, SITE

_WRITERS = {person[0]: person for person in SITE.people}
AUTHORS = Request(
    "content-authors",
    SITE,
    'Writer in Posts is free text and spelled every which way. Add a person column "Author" and set it to the '
    "workspace member each entry means; where Writer is empty, use the manager of the post's campaign. Then delete "
    "the Writer column. Whose posts have the most views in total? "
    'End with "Answer: <full name>".',
    columns={"Posts": {"Author": {"people": {}}, "Writer": None}},
    cells={
        post["Name"]: {
            "Author": [_WRITERS[post["Writer"][0].upper()]]
            if post["Writer"]
            else CAMPAIGNS.row(post["Campaign"][0])["Manager"]
        }
        for post in POSTS.rows
    },
    answer=["Hugo Blanc"],
)

_FEBRUARY = by("Views", (post for post in POSTS.where(Stage="Published") if post["Publish"].startswith("2027-02")))
DASHBOARD = Request(
    "content-dashboard",
    SITE,
    "On Content Calendar, below the grey line under Top posts, add a numbered list of the three most viewed posts "
    "published in February 2027, best first, each with an @-mention of the post and its exact views. Right under the "
    "Coming up heading, add a linked calendar view of Posts by publish date that filters out published ones. And "
    "make the Coming up and Top posts headings green (the text, not the background).",
    edits={
        "Content Calendar": {
            "## Coming up": "## Coming up {green}\n<linked Posts>",
            "## Top posts": "## Top posts {green}",
            **below(
                "Refreshed monthly. {gray}",
                [loose("1. ", f"@[{post['Name']}]", post["Views"]) for post in _FEBRUARY[:-4:-1]],
            ),
        }
    },
    views=[
        View(
            "Posts",
            "Coming up",
            "calendar",
            {"property": "Stage", "select": {"does_not_equal": "Published"}},
            arranged_by="Publish",
            linked_on="Content Calendar",
        )
    ],
)

_IDEAS = {"Backups without tears": "Blog", "A year of remote work": "Blog", "Office tour": "Video"}
IDEAS = Request(
    "content-file-ideas",
    SITE,
    "Move the ideas in the Content Calendar scratchpad into Posts, at stage Idea in the Spring launch campaign, with "
    "the channel of the list they were in, and take their bullets off the page. Crossed-out ones stay where they are "
    "and don't get a post. Also delete any unpublished posts that belong to a campaign that's no longer running.",
    pages=[
        NewPage("Posts", name, values={"Stage": "Idea", "Campaign": ["Spring launch"], "Channel": channel})
        for name, channel in _IDEAS.items()
    ],
    edits={"Content Calendar": {f"- {name}": "" for name in _IDEAS}},
    trashes=["Sale bloopers", "Bundle ideas"],
)

REQUESTS = [AUTHORS, DASHBOARD, IDEAS]
