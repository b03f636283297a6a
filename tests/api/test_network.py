"""Certificates, proxies and names, against servers on loopback. Every name is resolved by a stub."""

import asyncio
import os
import socket
import ssl
import subprocess
import sys
import traceback
from contextlib import suppress
from datetime import UTC, datetime

import httpx
import pytest
import trustme

from notion_tasks_mcp import NotionError, PartialChange, UnknownOutcome, Workspace
from notion_tasks_mcp.api.activity import Activity
from notion_tasks_mcp.api.door import MAX_TRIES, Api
from notion_tasks_mcp.workspace import dispatcher_of
from tests.api import servers
from tests.api.servers import PASSWORD, USER

pytestmark = pytest.mark.anyio

TOKEN = "ntn_private"
LOGIN = f"{USER}:{PASSWORD}@"
AUTHORITY = trustme.CA()


def tls(name, **options):
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    AUTHORITY.issue_cert(name, **options).configure_cert(context)
    return context


@pytest.fixture(autouse=True)
def lookups(monkeypatch):
    """Clears the machine's own settings, and gives the names that were looked up."""
    for name in list(os.environ):
        if name.upper().endswith("_PROXY") or name.startswith("SSL_CERT_"):
            monkeypatch.delenv(name)
    asked = []

    def resolve(host, port, *args, **options):
        asked.append(name := host.decode() if isinstance(host, bytes) else host)
        if name not in ("notion.test", "proxy.test", "127.0.0.1"):
            raise socket.gaierror(socket.EAI_AGAIN if name == "later.test" else socket.EAI_NONAME, "unknown")
        return [(socket.AF_INET, socket.SOCK_STREAM, socket.IPPROTO_TCP, "", ("127.0.0.1", port))]

    monkeypatch.setattr(socket, "getaddrinfo", resolve)
    return asked


@pytest.fixture
def authority_file(tmp_path):
    AUTHORITY.cert_pem.write_to_path(path := tmp_path / "authority.pem")
    return str(path)


@pytest.fixture
def trusted(monkeypatch, authority_file):
    monkeypatch.setenv("SSL_CERT_FILE", authority_file)


@pytest.fixture
async def listen():
    running = []

    async def start(handle, context=None):
        async def serve(reader, writer):
            with suppress(OSError, EOFError):
                await handle(reader, writer)
            writer.close()

        running.append(await asyncio.start_server(serve, "127.0.0.1", 0, ssl=context))
        return running[-1].sockets[0].getsockname()[1]

    yield start
    for server in running:
        server.close()


@pytest.fixture
async def url(listen, emulator):
    return f"https://notion.test:{await listen(servers.notion(emulator), tls('notion.test'))}"


@pytest.fixture
def closed_port():
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield held.getsockname()[1]


@pytest.fixture
def workspace_at(emulator, tmp_path):
    return lambda url: Workspace(TOKEN, base_url=url, clock=emulator.clock, state_dir=tmp_path, rate=0)


@pytest.fixture
def works(workspace_at, emulator):
    async def check(url):
        page = emulator.add_page(None, "Home", ["Hello"])
        async with workspace_at(url) as notion:
            return (await notion.run("getPage", {"page": page})).text == "# Home\n\nHello"

    return check


@pytest.fixture
def failure(workspace_at, emulator):
    """The message for a write, once it is shown to be unsent, tried `tries` times, discreet and the doctor's too."""

    async def explain(url, tries=1):
        async with workspace_at(url) as notion:
            dispatcher, activity = dispatcher_of(notion), Activity()
            with pytest.raises(NotionError) as raised:
                await Api(dispatcher.shared.door, activity).write("POST", "pages", {})
            findings = await dispatcher.diagnose()
        assert (type(raised.value), activity.requests, emulator.log) == (NotionError, tries, [])
        assert [finding.text for finding in findings if finding.level == "fail"] == [str(raised.value)]
        shown = "".join(traceback.format_exception(raised.value))
        assert TOKEN not in shown
        assert PASSWORD[:6] not in shown
        return str(raised.value)

    return explain


async def test_ssl_cert_file_is_trusted(url, trusted, works):
    assert await works(url)


@pytest.mark.skipif(sys.platform != "linux", reason="stands in for the store of a Linux system")
async def test_the_systems_store_is_trusted(url, works, monkeypatch, authority_file):
    paths = ssl.get_default_verify_paths()._replace(cafile=authority_file, openssl_cafile=authority_file)
    monkeypatch.setattr(ssl, "get_default_verify_paths", lambda: paths)
    monkeypatch.setattr(ssl.SSLContext, "set_default_verify_paths", lambda it: it.load_verify_locations(authority_file))
    assert await works(url)


async def test_an_untrusted_certificate(url, failure):
    message = await failure(url)
    assert message.startswith("The certificate of notion.test is not trusted.")
    assert "SSL_CERT_FILE" in message


@pytest.mark.parametrize(
    ("name", "options", "said"),
    [
        ("other.test", {}, "is for another name"),
        ("notion.test", {"not_after": datetime(2020, 1, 1, tzinfo=UTC)}, "is out of date. Check this machine's clock"),
    ],
)
async def test_a_wrong_certificate(listen, trusted, failure, name, options, said):
    assert said in await failure(f"https://notion.test:{await listen(servers.silent, tls(name, **options))}")


async def test_a_server_that_speaks_no_tls(listen, failure):
    assert "No secure connection" in await failure(f"https://notion.test:{await listen(servers.not_tls)}")


@pytest.mark.parametrize("content", [None, "not a certificate"])
async def test_an_unreadable_ssl_cert_file(url, failure, monkeypatch, tmp_path, content):
    if content:
        (tmp_path / "bad.pem").write_text(content)
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "bad.pem"))
    assert "SSL_CERT_FILE does not name a readable file" in await failure(url, tries=0)


@pytest.mark.parametrize(("host", "tries"), [("absent.test", 1), ("later.test", MAX_TRIES)])
async def test_a_name_that_does_not_resolve_is_retried_only_if_the_resolver_says_so(failure, host, tries):
    assert f"The name {host} does not resolve" in await failure(f"https://{host}", tries)


async def test_a_refused_connection_is_retried(failure, closed_port):
    assert "cannot connect to notion.test" in await failure(f"https://notion.test:{closed_port}", MAX_TRIES)


@pytest.mark.parametrize("variable", ["HTTPS_PROXY", "all_proxy"])
@pytest.mark.parametrize("scheme", ["http", "https", "socks5", "socks5h"])
async def test_proxies_carry_requests(url, trusted, listen, works, monkeypatch, lookups, variable, scheme):
    proxy = servers.socks_proxy() if scheme.startswith("socks") else servers.http_proxy()
    port = await listen(proxy, tls("proxy.test") if scheme == "https" else None)
    monkeypatch.setenv(variable, f"{scheme}://{LOGIN}proxy.test:{port}")
    assert await works(url)
    assert set(lookups) - {"127.0.0.1"} == {"proxy.test"}


async def test_an_untrusted_https_proxy(url, listen, failure, monkeypatch):
    port = await listen(servers.http_proxy(), tls("proxy.test"))
    monkeypatch.setenv("HTTPS_PROXY", f"https://{LOGIN}proxy.test:{port}")
    assert "or of the proxy in HTTPS_PROXY is not trusted" in await failure(url)


async def test_no_proxy_is_obeyed(url, trusted, works, monkeypatch):
    monkeypatch.setenv("HTTPS_PROXY", "http://absent.test:1")
    monkeypatch.setenv("NO_PROXY", "notion.test")
    assert await works(url)


@pytest.mark.parametrize(
    ("start", "proxy", "said", "tries"),
    [
        ("http://", servers.http_proxy(), "password are missing or wrong for the proxy in ALL_PROXY", 1),
        (f"http://{LOGIN}", servers.http_proxy(403), "refused by the proxy in ALL_PROXY (403). Have that host", 1),
        (f"http://{LOGIN}", servers.http_proxy(502), "cannot be reached by the proxy in ALL_PROXY (502)", MAX_TRIES),
        (f"http://{LOGIN}", servers.http_proxy(), "or of the proxy in ALL_PROXY is not trusted", 1),
        (f"http://{LOGIN}", servers.hanging_up, "Check its kind and port", 1),
        (f"https://{LOGIN}", servers.not_tls, "Check its kind and port", 1),
        ("socks5://", servers.socks_proxy(), "password are missing or wrong", 1),
        (f"socks5://{USER}:{PASSWORD}x@", servers.socks_proxy(), "password are missing or wrong", 1),
        (f"socks5://{LOGIN}", servers.socks_proxy(2), "refused by the proxy in ALL_PROXY.", 1),
        (f"socks5://{LOGIN}", servers.socks_proxy(4), "cannot be reached by the proxy", MAX_TRIES),
        (f"socks5://{LOGIN}", servers.not_tls, "Check its kind and port", 1),
    ],
)
async def test_a_proxy_that_refuses(url, listen, failure, monkeypatch, start, proxy, said, tries):
    monkeypatch.setenv("ALL_PROXY", f"{start}proxy.test:{await listen(proxy)}")
    assert said in await failure(url, tries)


async def test_a_socks_proxy_that_never_answers_is_given_up(url, listen, failure, monkeypatch):
    monkeypatch.setattr("notion_tasks_mcp.api.network.CONNECT_SECONDS", 0.1)
    monkeypatch.setenv("ALL_PROXY", f"socks5://{LOGIN}proxy.test:{await listen(servers.silent)}")
    assert "Check its kind and port" in await failure(url)


async def test_a_proxy_of_plain_http_that_wants_a_password(listen, failure, monkeypatch):
    monkeypatch.setenv("HTTP_PROXY", f"http://proxy.test:{await listen(servers.http_proxy())}")
    assert "wants a user name and password (407)" in await failure("http://notion.test")


@pytest.mark.parametrize(
    ("address", "said", "tries"),
    [
        (f"htp://{LOGIN}proxy.test:PORT", "HTTPS_PROXY is not a proxy's address", 0),
        (f"socks4://{LOGIN}proxy.test:PORT", "HTTPS_PROXY is not a proxy's address", 0),
        (f"http://{USER}:{PASSWORD}/x@proxy.test:PORT", "HTTPS_PROXY is not a proxy's address", 0),
        (f"http://{LOGIN}proxy.test:99999", "the proxy in HTTPS_PROXY", 1),
        (f"http://{LOGIN}porxy.test:PORT", "The name of the proxy in HTTPS_PROXY does not resolve", 1),
        (f"http://{LOGIN}proxy.test:PORT", "Cannot connect to the proxy in HTTPS_PROXY", 1),
    ],
)
async def test_a_misspelt_proxy(url, failure, monkeypatch, closed_port, address, said, tries):
    monkeypatch.setenv("HTTPS_PROXY", address.replace("PORT", str(closed_port)))
    assert said in await failure(url, tries)


async def test_a_write_that_left_before_the_line_dropped_is_in_doubt(listen, trusted, workspace_at):
    port = await listen(servers.hanging_up, tls("notion.test"))
    async with workspace_at(f"https://notion.test:{port}") as notion:
        with pytest.raises(UnknownOutcome):
            await Api(dispatcher_of(notion).shared.door, Activity()).write("POST", "pages", {})


async def test_a_change_that_a_proxy_stops_midway_is_finished_by_repeating_it(connect, emulator):
    pages, is_refusing = [emulator.add_page(None, title) for title in "AB"], True

    async def handle(request):
        if is_refusing and request.method == "PATCH" and any(entry.is_write for entry in emulator.log):
            raise httpx.ProxyError("403 Forbidden")
        return await emulator.transport().handle_async_request(request)

    notion = connect(http_client=httpx.AsyncClient(transport=httpx.MockTransport(handle)))
    with pytest.raises(PartialChange, match="refused by the proxy") as raised:
        await notion.run("trashPages", {"pages": pages})
    assert "doubt" not in str(raised.value)
    is_refusing = False
    assert (await notion.run("trashPages", {"pages": pages})).change == raised.value.change
    assert [emulator.request("GET", f"pages/{page}")["in_trash"] for page in pages] == [True, True]


async def test_a_download_names_the_cause_too(url, workspace_at):
    async with workspace_at(url) as notion:
        with pytest.raises(NotionError, match="is not trusted"):
            await Api(dispatcher_of(notion).shared.door, Activity()).download(f"{url}/file.png")


def test_a_workspace_loads_nothing_for_the_network_until_it_connects():
    code = "import sys, notion_tasks_mcp as n; n.Workspace('t'); print({'socksio', 'truststore'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
