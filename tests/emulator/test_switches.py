import argparse
import asyncio
import subprocess
import sys

import httpx
import pytest

from notion_tasks_mcp.cli import emulator as command
from notion_tasks_mcp.emulator import Emulator, Fault, VirtualClock, seed_demo
from tests.emulator.builders import HEADERS, block

OTHER = {"Authorization": "Bearer other"}


def write(http, page):
    return http.patch(f"blocks/{page}/children", json={"children": [block()]})


def test_the_rate_limit_is_a_fixed_window_for_each_token(notion, http):
    notion.rate_limit = 180
    assert {http.get("users/me").status_code for _ in range(180)} == {200}
    notion.clock.advance(20.5)
    refused = http.get("users/me")
    assert (refused.status_code, refused.headers["Retry-After"]) == (429, "40")
    assert http.get("users/me", headers=OTHER).status_code == 200
    notion.clock.advance(40)
    assert http.get("users/me").status_code == 200


def test_three_queries_a_second(notion, plants, http):
    notion.rate_limit, path = 180, f"data_sources/{plants.data_source_id}/query"
    assert [http.post(path).status_code for _ in range(4)] == [200, 200, 200, 429]
    notion.clock.advance(1)
    assert http.post(path).status_code == 200


@pytest.mark.parametrize("when", ["before", "after"])
@pytest.mark.parametrize("kind", [409, 429, 500, 502, 503, 504, 529, "html403"])
def test_a_fault_strikes_before_or_after_the_write_is_saved(notion, page, http, kind, when):
    notion.faults.append(Fault(nth=2, kind=kind, when=when, match=lambda entry: entry.is_write))
    http.post("search")
    assert [write(http, page).status_code for _ in range(3)] == [200, 403 if kind == "html403" else kind, 200]
    assert len(notion.tree(page)) == (3 if when == "after" else 2)


def test_a_saved_503_names_what_it_made_unless_told_not_to(notion, page, http):
    notion.faults += [Fault(1, 503, "after"), Fault(2, 503, "after", committed_ids=False), Fault(3, 503)]
    told, *silent = (write(http, page).json().get("additional_data") for _ in range(3))
    assert (told["committed_child_ids"], silent) == ([notion.tree(page)[0]["id"]], [None, None])


def test_a_repeated_429_with_its_wait(notion, http):
    notion.faults.append(Fault.parse("1:429:times=2:retry_after=120"))
    assert [http.get("users/me").headers.get("Retry-After") for _ in range(3)] == ["120", "120", None]


def test_a_dropped_connection_and_a_download_over_loopback(notion, page, http):
    notion.faults.append(Fault(kind="drop", when="after", times=2))
    with notion.serve() as url, httpx.Client(base_url=f"{url}/v1", headers=HEADERS, trust_env=False) as remote:
        for client in (http, remote):
            with pytest.raises(httpx.TransportError):
                write(client, page)
        [image] = notion.add_blocks(page, [{"image": {"file_upload": {"id": notion.add_file("a.png", b"png")}}}])
        link = remote.get(f"blocks/{image}").json()["image"]["file"]["url"]
        assert link.startswith(url)
        remote.headers.clear()
        assert remote.get(link).content == b"png"
    assert len(notion.tree(page)) == 3
    assert [entry.status for entry in notion.log] == [0, 0, 200, 200]


def test_search_lags_behind_creating_and_trashing(notion, page, http):
    def found():
        return len(http.post("search", json={"query": "Log"}).json()["results"])

    notion.search_lag = 30
    log = http.post("pages", json={"parent": {"page_id": page}, "markdown": "# Log\nrain"}).json()["id"]
    assert found() == 0
    notion.clock.advance(30)
    http.delete(f"blocks/{log}")
    assert found() == 1
    notion.clock.advance(30)
    assert found() == 0


def test_tokens_sharing_and_capabilities(notion, page, http):
    assert http.get("users/me").json()["id"] != http.get("users/me", headers=OTHER).json()["id"]
    notion.revoke("other")
    assert http.get("users/me", headers=OTHER).status_code == 401
    notion.missing_capabilities.add("insert_content")
    assert (write(http, page).json()["code"], http.get(f"pages/{page}").status_code) == ("restricted_resource", 200)
    inside = notion.add_page(page, "Inside")
    notion.unshare(page)
    assert (http.get(f"pages/{inside}").status_code, http.post("search").json()["results"]) == (404, [])


def test_the_log_holds_http_requests_only(notion, plants, http):
    notion.request("GET", "users")
    reply = http.post(f"data_sources/{plants.data_source_id}/query?filter_properties=title", json={"page_size": 1})
    [entry] = notion.log
    assert (entry.query, entry.body) == ({"filter_properties": ["title"]}, {"page_size": 1})
    assert (entry.token, entry.status, entry.is_write) == ("test", 200, False)
    assert reply.headers["Date"] == "Mon, 01 Mar 2027 09:00:00 GMT"


@pytest.mark.anyio
async def test_concurrent_requests_share_their_latency(notion):
    notion.latency, start = 0.3, notion.clock.time()

    async def twice(client):
        for _ in range(2):
            await client.get("http://127.0.0.1/v1/users/me", headers=HEADERS)

    async with notion.client() as client:
        deadline = asyncio.create_task(notion.clock.sleep(45))
        await asyncio.gather(*(twice(client) for _ in range(10)))
        deadline.cancel()
    for _ in range(5):
        await asyncio.sleep(0)
    assert notion.clock.time() - start == pytest.approx(0.6, abs=1e-4)


def test_the_demo_is_the_same_every_time():
    first, second = Emulator(VirtualClock()), Emulator(VirtualClock())
    demo = seed_demo(first)
    assert seed_demo(second) == demo
    assert first.snapshot() == second.snapshot()
    assert len(first.rows(demo.tasks.data_source_id)) == 300
    assert demo.acme[:13] == demo.reports[:13]


def test_the_command_prints_its_url_and_takes_switches():
    script = (
        "import argparse; from notion_tasks_mcp.cli import emulator as command;"
        "parser = argparse.ArgumentParser(); command.add_arguments(parser); command.run(parser.parse_args())"
    )
    arguments = [sys.executable, "-c", script, "--fault", "1:529", "--unshare", "Weekly sync 2"]
    with subprocess.Popen(arguments, stdout=subprocess.PIPE, text=True) as server:
        try:
            with httpx.Client(base_url=server.stdout.readline().strip(), headers=HEADERS, trust_env=False) as client:
                failed, found = (client.post("/v1/search", json={"query": "Weekly sync"}) for _ in range(2))
        finally:
            server.terminate()
    assert (failed.status_code, len(found.json()["results"])) == (529, 2)


@pytest.mark.parametrize("bad", ["--fault=1:418", "--fault=soon", "--missing-capability=fly", "--unshare=Nowhere"])
def test_the_command_explains_a_bad_switch(bad, capsys):
    parser = argparse.ArgumentParser()
    command.add_arguments(parser)
    assert command.run(parser.parse_args(["--empty", bad])) == 2
    assert capsys.readouterr().err.startswith("cannot start the emulator: ")
