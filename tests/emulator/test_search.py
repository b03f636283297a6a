import pytest

from notion_tasks_mcp.emulator import OUTCOMES, ApiError, Emulator
from tests.emulator.builders import run, title_of

BY_RELEVANCE = {"property": "relevance"}


def found(notion, query, **body):
    return [title_of(hit) for hit in notion.request("POST", "search", {"query": query, **body})["results"]]


@pytest.fixture
def plans(notion):
    for title in ("Launch plan", "Old launch plans", "Plan the launch", "Floor plan", "Planet", "Budget"):
        notion.add_page(None, title)
        notion.clock.advance(1)


@pytest.mark.parametrize(
    ("matching", "titles"),
    [
        ("any_word", ["Floor plan", "Plan the launch", "Old launch plans", "Launch plan"]),
        ("any_prefix", ["Planet", "Floor plan", "Plan the launch", "Old launch plans", "Launch plan"]),
        ("every_word", ["Plan the launch", "Old launch plans", "Launch plan"]),
        ("phrase", ["Old launch plans", "Launch plan"]),
    ],
)
def test_matching_titles_come_latest_edit_first(notion, plans, matching, titles):
    notion.assume(search_matching=matching)
    assert found(notion, "launch plan") == titles


@pytest.mark.parametrize(
    ("query", "title"),
    [
        ("Tests", "Markdown Test"),
        ("note", "Notes"),
        ("stories", "Story"),
        ("planning", "Plans"),
        ("box", "Boxes"),
        ("meeting", "Meetings"),
        ("inline", "Embed/Inline"),
        ("🌱", "Seeds 🌱"),
        ("議事録", "議事録"),
    ],
)
def test_words_match_by_their_stems(notion, page, query, title):
    notion.add_page(None, title)
    assert found(notion, query) == [title]


def test_an_edit_brings_a_page_to_the_front(notion, plans):
    notion.add_blocks(notion.id_of("Launch plan"), ["Soon"])
    assert found(notion, "launch") == ["Launch plan", "Plan the launch", "Old launch plans"]
    oldest_first = {"timestamp": "last_edited_time", "direction": "ascending"}
    assert found(notion, "launch", sort=oldest_first) == ["Old launch plans", "Plan the launch", "Launch plan"]


def test_sorting_by_relevance_is_honoured_ignored_or_refused(notion, plans):
    closest_first = ["Launch plan", "Plan the launch", "Old launch plans", "Floor plan"]
    assert found(notion, "launch plan", sort=BY_RELEVANCE) == closest_first
    notion.assume(relevance_sort="ignored")
    assert found(notion, "launch plan", sort=BY_RELEVANCE) == found(notion, "launch plan")
    notion.assume(relevance_sort="refused")
    with pytest.raises(ApiError, match=r"400 validation_error.*body\.sort"):
        found(notion, "launch plan", sort=BY_RELEVANCE)


def test_the_index_misses_the_same_pages_every_time(notion, http):
    for number in range(100):
        notion.add_page(None, f"Note {number}")
    notion.search_coverage = 0.2
    assert 5 < len(found(notion, "note")) < 40
    assert found(notion, "note") == found(notion, "notes")
    assert "request_status" not in http.post("search").json()


def test_what_is_hidden_from_search_can_still_be_read(notion, page, plants, http):
    notion.hide_from_search(page)
    notion.hide_from_search(plants.id)
    assert (found(notion, ""), http.get(f"pages/{page}").status_code) == ([], 200)


def test_a_search_that_is_cut_says_so_on_its_last_page(notion, plans, http):
    notion.search_limit = 3
    first = http.post("search", json={"page_size": 2}).json()
    last = http.post("search", json={"start_cursor": first["next_cursor"]}).json()
    assert "request_status" not in first
    assert (len(last["results"]), last["has_more"], last["request_status"]["type"]) == (1, False, "incomplete")


def test_limited_access_leaves_a_stripped_hit(notion, page, plants, http):
    notion.limit_access(page)
    notion.limit_access(plants.id)
    stripped_page, stripped_source = http.post("search").json()["results"]
    assert stripped_page == {"object": "page", "id": page}
    assert list(stripped_source) == ["object", "id", "properties"]
    assert http.get(f"blocks/{page}/children").status_code == 404
    notion.share(page)
    assert title_of(http.post("search").json()["results"][0]) == "Garden"


@pytest.mark.parametrize(("outcome", "states"), [("gone", []), ("whole", [True]), ("stripped", [None])])
def test_the_trash_can_linger_in_search(notion, page, http, outcome, states):
    notion.assume(trash_in_search=outcome)
    http.delete(f"blocks/{page}")
    assert [hit.get("in_trash") for hit in http.post("search").json()["results"]] == states


@pytest.mark.parametrize(("outcome", "titles"), [("matched", ["About Garden", "Garden"]), ("ignored", ["Garden"])])
def test_a_mention_in_a_title_may_not_be_searched(notion, page, outcome, titles):
    notion.assume(mentions_in_search=outcome)
    notion.add_page(None, [run("About "), {"mention": {"page": {"id": page}}}])
    assert found(notion, "garden") == titles


def test_the_first_outcome_is_the_default_and_others_are_checked(notion):
    assert vars(notion.assumptions) == {name: outcomes[0] for name, outcomes in OUTCOMES.items()}
    assert Emulator(assumptions={"relevance_sort": "refused"}).assumptions.relevance_sort == "refused"
    with pytest.raises(ValueError, match="its outcomes are honoured, ignored, refused"):
        notion.assume(relevance_sort="maybe")
    with pytest.raises(ValueError, match="unknown assumption 'weather'"):
        notion.assume(weather="fine")
