import json
from pathlib import Path

import pytest

from notion_tasks_mcp import InvalidInput
from notion_tasks_mcp.emulator import OUTCOMES
from notion_tasks_mcp.live_check.anonymising import ID, Anonymiser
from notion_tasks_mcp.live_check.recording import Recorder, Recording
from notion_tasks_mcp.live_check.replay import replay
from tests.live_check.other_notions import callouts_get_an_icon, objects_in

pytestmark = pytest.mark.anyio

STORED = sorted((Path(__file__).parent / "recordings").glob("*.jsonl"))


@pytest.fixture
def record(check, tmp_path):
    async def run(*names, **options):
        await check(*names, recorder=(recorder := Recorder()), **options)
        recorder.finish().save(path := tmp_path / "recording.jsonl")
        return path

    return run


@pytest.mark.parametrize("path", STORED, ids=lambda path: path.stem)
def test_the_emulator_answers_as_was_recorded(path):
    assert replay(Recording.load(path)) == []


@pytest.mark.parametrize("place", ["page", "wiki"])
async def test_nothing_private_is_recorded(record, emulator, place):
    person = emulator.add_user("Ada Private", "ada@private.test")
    parent = emulator.add_page(None, "Private plans", ["Private text"], user=person)
    if place == "wiki":
        wiki = emulator.add_wiki(parent, "Private wiki", properties={"Private column": "number"})
        parent = emulator.add_page(wiki.id, "Private part")
    outside = emulator.request("GET", f"pages/{parent}")
    user = emulator.request("GET", f"users/{person}") | {"avatar_url": "https://private.test/ada.png"}

    def talkative(sent, answer):
        if not sent.path.startswith("/v1/"):
            return {"object": "file"}
        reply = answer()
        for item in objects_in(reply):
            if item.get("object") == "page":
                item |= {"created_by": user, "url": f"https://www.notion.so/private/{item['id']}"}
        if sent.is_to("GET", "users/me"):
            reply |= {"name": "Private bot", "bot": {**reply["bot"], "workspace_name": "Private Ltd"}}
        if sent.is_to("POST", "search"):
            reply["results"] += [outside, {"object": "page", "id": parent}]
        if sent.is_to("POST", "comments"):
            reply["display_name"] = {"type": "integration", "resolved_name": "Private bot"}
        if reply["object"] == "error":
            reply["message"] += ' Share it with "Private bot" of Private Ltd, or ask ada@private.test.'
        return reply

    names = ("search_matching", "linked_database_retrieval")
    path = await record(*names, parent=parent, other=talkative, with_checks=True)
    text, recording = path.read_text("utf-8"), Recording.load(path)
    assert "private" not in text.lower()
    assert "X-Amz" not in text
    assert {found.replace("-", "")[:20] for found in ID.findall(text)} == {"00000000000040008000"}
    assert all(kept in text for kept in ('\\"[name]\\" of [name]', "pixel.png", "expiry_time", "discussion_id"))
    hits = [exchange.reply["results"] for exchange in recording.exchanges if exchange.path == "search"]
    assert max(map(len, hits)) == 3
    assert not any(exchange.path.startswith("users") for exchange in recording.exchanges)


def test_a_mention_of_a_person_loses_the_name():
    run = {"type": "mention", "mention": {"user": {"object": "user", "name": "Ada"}}, "plain_text": "@Ada"}
    assert "Ada" not in json.dumps(Anonymiser().value(run))


@pytest.mark.parametrize("name", ["search_matching", "relevance_sort", "two_way_self_relation", "archive_switch"])
async def test_a_replay_shows_a_switch_that_is_set_wrongly(record, emulator, name):
    met = {name: {"search_matching": "any_prefix"}.get(name, OUTCOMES[name][-1])}
    emulator.assume(**met)
    recording = Recording.load(await record(name))
    assert recording.outcomes == met
    assert replay(recording, met) == []
    assert replay(recording) != []


async def test_a_replay_names_the_value_that_differs(record):
    differences = replay(Recording.load(await record("callout_icon", other=callouts_get_an_icon)))
    assert differences[0].startswith("line 3, GET blocks/")
    assert 'reply.results[0].callout.icon was {"type": "emoji"' in differences[0]


@pytest.mark.parametrize(("text", "said"), [('{"format": 2}', "format 2"), ("", "not a rec"), ("[]", "not a rec")])
def test_other_files_are_refused(tmp_path, text, said):
    (path := tmp_path / "other.jsonl").write_text(text)
    with pytest.raises(InvalidInput, match=said):
        Recording.load(path)
