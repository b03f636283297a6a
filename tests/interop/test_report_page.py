"""The report's page in headless Chromium, found on PATH or named by CHROMIUM."""

import itertools
import json
import os
import shutil
import signal
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest

from benchmarks.agents.reports import write_reports
from tests.benchmarks.agents.bench import RIGHT, Bench, add_rows, eventually, made_up_history

pytestmark = pytest.mark.node
FLAGS = [
    *("--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--remote-debugging-pipe"),
    *("--disable-background-networking", "--disable-component-update", "--disable-sync"),
    "--host-resolver-rules=MAP * ~NOTFOUND",
]


class Tab:
    """As much of the DevTools protocol as these tests need."""

    def __init__(self, process):
        self._process, self._ids, self._unread, self._session = process, itertools.count(1), b"", {}
        self.requested = []
        target = self.send("Target.createTarget", url="about:blank")
        self._session = self.send("Target.attachToTarget", flatten=True, **target)
        self.send("Network.enable")

    def send(self, method, **params):
        message = {"id": next(self._ids), "method": method, "params": params, **self._session}
        self._process.stdin.write(json.dumps(message).encode() + b"\0")
        self._process.stdin.flush()
        while (reply := self._receive()).get("id") != message["id"]:
            if reply.get("method") == "Network.requestWillBeSent":
                self.requested.append(reply["params"]["request"]["url"])
        return reply.get("result", {})  # there is none while the page reloads

    def _receive(self):
        while b"\0" not in self._unread:
            chunk = self._process.stdout.read1()
            assert chunk, "Chromium has exited"
            self._unread += chunk
        message, _, self._unread = self._unread.partition(b"\0")
        return json.loads(message)

    def value(self, expression):
        return self.send("Runtime.evaluate", expression=expression, returnByValue=True).get("result", {}).get("value")

    def wait_for(self, text):
        eventually(lambda: text in (self.value("document.readyState == 'complete' && document.body.innerText") or ""))


@pytest.fixture
def tab(tmp_path):
    names = filter(None, [os.environ.get("CHROMIUM"), "chromium", "chromium-browser", "google-chrome"])
    chromium = next(filter(None, map(shutil.which, names)), None)
    if not chromium:
        pytest.skip("no Chromium on PATH, and CHROMIUM names none")
    flags = [*FLAGS, f"--user-data-dir={tmp_path / 'profile'}"]
    if hasattr(os, "geteuid") and os.geteuid() == 0:
        flags.append("--no-sandbox")
    # Chromium speaks the protocol on descriptors 3 and 4.
    command = ["sh", "-c", 'exec "$@" 3<&0 4>&1 </dev/null >&2', "sh", chromium, *flags]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, start_new_session=True) as process:
        try:
            yield Tab(process)
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)


def test_the_page_stands_alone_and_shows_an_agent_s_markup_as_text(tab, tmp_path):
    history, written = made_up_history(), "</td><script>document.title = 'ran'</script><img src=x>"
    add_rows(history, "merge", "a", "+++")
    add_rows(history, "merge", "b", "+--", answer=written)
    write_reports(tmp_path, history)
    alone = tmp_path / "alone" / "report.html"
    alone.parent.mkdir()
    shutil.copy(tmp_path / "report.html", alone)
    tab.send("Page.navigate", url=alone.as_uri())
    tab.wait_for(written)
    assert tab.value("document.querySelectorAll('script, img').length") == 0
    bars = "[...document.querySelector('svg').querySelectorAll('.bar')].map(bar => bar.getBoundingClientRect().width)"
    assert tab.value(bars) == pytest.approx([240, 80])
    first_row = tab.value("[...document.querySelector('table').rows[1].cells].map(cell => cell.innerText)")
    assert first_row[:4] == ["a", "3", "100% (44–100)", "100%"]
    assert tab.requested == [alone.as_uri()]


def test_the_page_follows_a_run_and_then_rests(tab, tmp_path):
    bench, gates = Bench(tmp_path), [tmp_path / "first", tmp_path / "second"]
    bench.settings["trials"] = 2
    bench.add("a", *({"wait_for": str(gate), **RIGHT} for gate in gates))
    page = bench.folder / "report.html"
    with ThreadPoolExecutor() as pool:
        run = pool.submit(bench, "run")
        try:
            eventually(page.exists)
            tab.send("Page.navigate", url=page.as_uri())
            for scored, gate in enumerate(gates):
                tab.wait_for(f"{scored} of 2 trials scored.\nRunning first on a, trial {scored + 1}")
                gate.touch()
            tab.wait_for("2 of 2 trials scored.")
        finally:
            for gate in gates:
                gate.touch()
    assert run.result() == 0
    assert tab.value("document.querySelectorAll('meta[http-equiv=refresh]').length") == 0
