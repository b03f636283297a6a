"""Model-written requests in the content calendar."""

from dataclasses import replace
from datetime import date, timedelta

from benchmarks.hard.matching import below, loose, table_row
from benchmarks.hard.request import Request, View
from benchmarks.hard.site import by
from benchmarks.hard.sites.content import CAMPAIGNS, POSTS, SITE, STYLE_GUIDE
from benchmarks.suite.tasks.notation import Json

_TONE = STYLE_GUIDE[STYLE_GUIDE.index("## Tone") :]
STYLE = Request(
    "content-style-guide",
    SITE,
    "In the Style guide, move the whole Tone section above Names, turn the green text purple, and add Sprout Campus, "
    "for Schools, to the table between the two other plans. Questions in the boilerplate now go to whoever manages "
    "Customer stories, so swap that mention. At the very end of the page, outside the toggle, add a size 2 heading "
    '"Examples" with a bullet @-mentioning each published post tagged Story, newest first.',
    edits={
        "Style guide": {
            _TONE: "\n".join(
                [
                    "## Examples",
                    *(
                        loose("- ", f"@[{post['Name']}]")
                        for post in by("Publish", POSTS.where(Stage="Published", Tags="Story"))[::-1]
                    ),
                ]
            ),
            "## Names": f"{_TONE}## Names",
            "<green>": "<purple>",
            "  | Sprout Pro": f"{table_row('Sprout Campus', 'Schools')}\n  | Sprout Pro",
            "@[Gita Rao]": "@[Hugo Blanc]",
        }
    },
)

_DRAFTS = {
    **SITE.pages,
    "Shortcuts tour": "## Script\n- Open with the **command bar**",
    "The library project": "> We lend more than books.",
    "Sale bloopers": "Keep it under a minute.",
}


def _review(post: Json) -> dict[str, str]:
    manager = CAMPAIGNS.row(post["Campaign"][0])["Manager"][0]
    deadline = date.fromisoformat(post["Publish"]) - timedelta(days=7)
    return below(
        _DRAFTS[post["Name"]].splitlines()[-1],
        [
            "▸ Review {blue_background}",
            loose("  [ ] ", f"@[{manager}]", f"@[{deadline}]"),
            *(["  [ ] Add captions"] if post["Channel"] == "Video" else []),
        ],
    )


REVIEWS = Request(
    "content-review-steps",
    replace(SITE, pages=_DRAFTS),
    'At the end of the page of each draft post in a running campaign, add a plain toggle "Review" with a blue '
    "background. Inside goes an unticked checkbox with an @-mention of the campaign's manager and a date mention for "
    'a week before it publishes; videos get a second one that says just "Add captions". And give Posts a gallery view '
    '"Video queue" of the videos that aren\'t published, soonest first.',
    edits={
        post["Name"]: _review(post)
        for post in POSTS.where(Stage="Draft")
        if CAMPAIGNS.row(post["Campaign"][0])["Running"]
    },
    views=[
        View(
            "Posts",
            "Video queue",
            "gallery",
            {
                "and": [
                    {"property": "Channel", "select": {"equals": "Video"}},
                    {"property": "Stage", "select": {"does_not_equal": "Published"}},
                ]
            },
            ("Publish", "ascending"),
        )
    ],
)


def _result(post: Json) -> str:
    if post["Stage"] != "Published":
        return "Pending"
    return "Hit" if post["Views"] >= (9000 if post["Channel"] == "Video" else 4000) else "Miss"


def _best(channel: str) -> str:
    return str(by("Views", POSTS.where(Stage="Published", Channel=channel))[-1]["Name"])


_RESULT_FORMULA = (
    'if(prop("Stage") != "Published", "Pending", '
    'if(prop("Views") >= if(prop("Channel") == "Video", 9000, 4000), "Hit", "Miss"))'
)
RESULTS = Request(
    "content-results",
    SITE,
    'Add a formula "Result" to Posts that says "Pending" until a post is published, then "Hit" from 4,000 views '
    '(9,000 for videos) and otherwise "Miss". Rename the Manager column in Campaigns to "Owner". In the Content '
    "Calendar scratchpad, right under each column's heading, add a 🏆 callout @-mentioning that channel's most viewed "
    'post. Which campaign has the most hits? End with "Answer: <name>".',
    columns={
        "Posts": {"Result": {"formula": {"expression": _RESULT_FORMULA}}},
        "Campaigns": {"Manager": None, "Owner": {"people": {}}},
    },
    cells={
        **{post["Name"]: {"Result": _result(post)} for post in POSTS.rows},
        **{campaign["Name"]: {"Owner": campaign["Manager"]} for campaign in CAMPAIGNS.rows},
    },
    edits={
        "Content Calendar": {
            **below("    ### Blog ideas", [loose("!🏆 ", f"@[{_best('Blog')}]")]),
            **below("    ### Video ideas", [loose("!🏆 ", f"@[{_best('Video')}]")]),
        }
    },
    answer=["Winter sale"],
)

REQUESTS = [STYLE, REVIEWS, RESULTS]
