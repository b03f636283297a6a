"""From an HTTP request to a reply: tokens, versions, limits, faults and the log."""

import json
import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from email.message import Message
from email.utils import formatdate
from typing import Any, NoReturn
from urllib.parse import parse_qs, urlsplit

from . import files, routes, users
from .assumptions import Assumptions
from .call import CURRENT_VERSION, PREVIOUS_VERSION, Call
from .clock import Clock, RealClock
from .errors import ApiError
from .faults import Fault, LogEntry
from .rate_limits import STANDARD_LIMIT, Allowance
from .shapes import Json
from .store import Store
from .uploads import FilePart

MAX_BODY_BYTES = 500_000
_EDGE_PAGES = {
    "html403": (403, "Attention Required! | Cloudflare", "Sorry, you have been blocked"),
    502: (502, "502 Bad Gateway", "502 Bad Gateway"),
}
_UNPARSED = object()
_SWITCHES_OF_A_CALL = (
    "assumptions",
    "search_lag",
    "search_coverage",
    "search_limit",
    "query_timeout_above",
    "template_delay",
    "max_upload_bytes",
)


@dataclass
class Request:
    method: str
    target: str  # the path and the query string
    headers: Mapping[str, str]  # with names in lower case
    content: bytes
    origin: str | None = None


@dataclass
class Reply:
    status: int
    content: bytes
    headers: dict[str, str] = field(default_factory=dict)


class Gateway:
    """The HTTP side of the emulator. Its attributes are the switches, and can be changed at any time."""

    def __init__(
        self,
        clock: Clock | None = None,
        *,
        seed: int = 0,
        rate_limit: int | None = None,
        latency: float = 0,
        search_lag: float = 0,
        search_coverage: float = 1,
        search_limit: int = 10_000,
        query_timeout_above: int | None = None,
        template_delay: float = 0.5,
        max_upload_bytes: int = 5 * 2**20,
        missing_capabilities: Iterable[str] = (),
        revoked: Iterable[str] = (),
        faults: Iterable[Fault] = (),
        assumptions: Mapping[str, str] | None = None,
    ) -> None:
        self.store = Store(clock or RealClock(), seed)
        self.rate_limit = rate_limit
        self.latency = latency
        self.search_lag = search_lag
        self.search_coverage = search_coverage
        self.search_limit = search_limit
        self.assumptions = Assumptions().changed(assumptions or {})
        self.query_timeout_above = query_timeout_above
        self.template_delay = template_delay
        self.max_upload_bytes = max_upload_bytes
        self.missing_capabilities = set(missing_capabilities)
        if unknown := self.missing_capabilities.difference(routes.CAPABILITIES):
            raise ValueError(f"unknown capabilities {sorted(unknown)}; there are {', '.join(routes.CAPABILITIES)}")
        self.revoked = set(revoked)
        self.faults = list(faults)
        self.log: list[LogEntry] = []
        self.bot_id = users.add(self.store, "Emulated integration", "bot", {})
        self._bots: dict[str, str] = {}
        self._allowances: defaultdict[str, Allowance] = defaultdict(Allowance)

    @property
    def clock(self) -> Clock:
        return self.store.clock

    def bot_of(self, token: str) -> str:
        """The id of a token's bot user. The first token seen takes the bot that seeding acts as."""
        with self.store.lock:
            if token not in self._bots:
                name = f"Emulated integration {len(self._bots) + 1}"
                self._bots[token] = users.add(self.store, name, "bot", {}) if self._bots else self.bot_id
            return self._bots[token]

    def new_call(self, user_id: str, **details: Any) -> Call:
        now = self.clock.time()
        self.store.run_jobs(until=now)
        switches = {name: getattr(self, name) for name in _SWITCHES_OF_A_CALL}
        return Call(self.store, user_id, now, **switches, **details)

    def answer(self, request: Request) -> Reply | None:
        """The reply, or None if the connection is to be dropped."""
        with self.store.lock:
            entry = self._log(request)
            # Every fault counts the request, whichever of them strikes first.
            striking = [fault for fault in self.faults if fault.strikes(entry)]
            fault = striking[0] if striking else None
            reply, committed = None, None
            if fault is None or fault.when == "after":
                reply, committed = self._serve(request, entry)
            if fault is not None:
                reply = self._fail(fault, committed if entry.is_write else None)
            if reply is not None:
                entry.status = reply.status
                reply.headers["Date"] = formatdate(entry.time, usegmt=True)
            return reply

    def _log(self, request: Request) -> LogEntry:
        path, _, query_string = request.target.partition("?")
        query = {
            name: values if len(values) > 1 or name == "filter_properties" else values[0]
            for name, values in parse_qs(query_string).items()
        }
        scheme, _, token = request.headers.get("authorization", "").partition(" ")
        token = token.strip() if scheme.lower() == "bearer" else ""
        body, is_write = _parse_body(request), routes.is_write(request.method, path)
        body = None if body is _UNPARSED else body
        self.log.append(LogEntry(request.method, path, query, body, token or None, self.clock.time(), is_write))
        return self.log[-1]

    def _serve(self, request: Request, entry: LogEntry) -> tuple[Reply, Json | None]:
        if entry.path.startswith(f"/{self.store.workspace_id}/"):
            return self._download(request, entry), None
        try:
            call = self._admit(request, entry)
            result = routes.dispatch(call, entry.method, entry.path, self.missing_capabilities)
        except ApiError as error:
            return self._refuse(error), None
        is_accepted = result.get("object") == "async_task" and entry.is_write
        return self._json(202 if is_accepted else 200, result), call.committed

    def _admit(self, request: Request, entry: LogEntry) -> Call:
        if entry.token is None or entry.token in self.revoked:
            raise ApiError(401, "unauthorized", "API token is invalid.")
        version = request.headers.get("notion-version")
        if version not in (CURRENT_VERSION, PREVIOUS_VERSION):
            message = f"Notion-Version should be {CURRENT_VERSION} or {PREVIOUS_VERSION}, instead was `{version}`."
            raise ApiError(400, "missing_version", message)
        if self.rate_limit:
            limit = STANDARD_LIMIT if self.rate_limit is True else self.rate_limit
            self._allowances[entry.token].spend(entry.time, limit, is_query=entry.path.endswith("/query"))
        # Parsed again, so that nothing that is saved shares objects with the log.
        body = _parse_body(request)
        if body is _UNPARSED:
            raise ApiError(400, "invalid_json", "Error parsing JSON body.")
        if len(request.content) > MAX_BODY_BYTES and not entry.path.endswith("/send"):
            raise ApiError(413, "validation_error", f"Request body too large: the limit is {MAX_BODY_BYTES} bytes.")
        return self.new_call(
            self.bot_of(entry.token),
            body={} if body is None else body,
            query=parse_qs(urlsplit(request.target).query),
            version=version,
            origin=request.origin,
            sees_user_details="read_users" not in self.missing_capabilities,
        )

    def _download(self, request: Request, entry: LogEntry) -> Reply:
        upload = files.upload_at(self.store, entry.path)
        if "authorization" in request.headers:
            return _storage_error(400, "InvalidArgument", "Only one auth mechanism allowed")
        if upload is None or entry.method != "GET":  # a link is signed for GET alone
            return _storage_error(403, "AccessDenied", "Access Denied")
        if refusal := files.refusal_of_link(upload, request.target, entry.time):
            return _storage_error(403, "AccessDenied", refusal)
        return Reply(200, upload.content, {"Content-Type": upload.content_type or "application/octet-stream"})

    def _fail(self, fault: Fault, committed: Json | None) -> Reply | None:
        if fault.kind == "drop":
            return None
        if fault.kind in _EDGE_PAGES:
            status, title, heading = _EDGE_PAGES[fault.kind]
            page = f"<!DOCTYPE html><html><head><title>{title}</title></head><body><h1>{heading}</h1></body></html>"
            reply = Reply(status, page.encode(), {"Content-Type": "text/html; charset=UTF-8"})
        else:
            reply = self._refuse(fault.error(committed))
        if fault.retry_after is not None:
            reply.headers["Retry-After"] = f"{fault.retry_after:g}"
        return reply

    def _refuse(self, error: ApiError) -> Reply:
        reply = self._json(error.status, error.body())
        if wait := error.additional_data.get("retry_after"):
            reply.headers["Retry-After"] = str(wait)
        return reply

    def _json(self, status: int, body: Json) -> Reply:
        request_id = self.store.passing_id()
        text = json.dumps({**body, "request_id": request_id}, ensure_ascii=False, separators=(",", ":"))
        headers = {"Content-Type": "application/json; charset=utf-8", "x-notion-request-id": request_id}
        # Half of a surrogate pair goes back as the JSON escape that it came in.
        return Reply(status, text.encode(errors="backslashreplace"), headers)


def _storage_error(status: int, code: str, message: str) -> Reply:
    document = f'<?xml version="1.0" encoding="UTF-8"?>\n<Error><Code>{code}</Code><Message>{message}</Message></Error>'
    return Reply(status, document.encode(), {"Content-Type": "application/xml"})


def _refuse_constant(name: str) -> NoReturn:
    raise ValueError(f"{name} is not JSON")


def _parse_body(request: Request) -> Any:
    if not request.content:
        return None
    form = re.match(r'multipart/form-data.*?boundary="?([^";]+)', request.headers.get("content-type", ""))
    if form:
        return _parse_form(request.content, form[1].encode())
    try:
        return json.loads(request.content, parse_constant=_refuse_constant)
    except (ValueError, RecursionError):
        return _UNPARSED


def _parse_form(content: bytes, boundary: bytes) -> Json:
    form: Json = {}
    for part in (b"\r\n" + content).split(b"\r\n--" + boundary)[1:-1]:
        head, _, data = part.partition(b"\r\n\r\n")
        headers = Message()
        for line in head.decode(errors="replace").strip().splitlines():
            name, _, value = line.partition(":")
            headers[name] = value.strip()
        key, filename = str(headers.get_param("name", header="content-disposition")), headers.get_filename()
        is_file = filename is not None
        form[key] = FilePart(filename, headers.get_content_type(), data) if is_file else data.decode(errors="replace")
    return form
