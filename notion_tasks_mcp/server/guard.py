"""Who may talk to the HTTP server: the Host, the Origin and the bearer secret."""

import ipaddress
from collections.abc import Iterable
from hashlib import sha256
from hmac import compare_digest
from urllib.parse import urlsplit

from starlette.datastructures import Headers
from starlette.responses import JSONResponse

LOOPBACK_NAMES = frozenset(("localhost", "127.0.0.1", "::1"))
SERVER_ERROR = -32000


def refusal(status: int, message: str) -> JSONResponse:
    body = {"jsonrpc": "2.0", "id": None, "error": {"code": SERVER_ERROR, "message": message}}
    return JSONResponse(body, status, headers={"WWW-Authenticate": "Bearer"} if status == 401 else None)


def bearer(headers: Headers) -> str | None:
    scheme, _, credentials = headers.get("authorization", "").partition(" ")
    return credentials.strip() if scheme.lower() == "bearer" else None


class Guard:
    def __init__(self, secret: str | None, hosts: Iterable[str], origins: Iterable[str]) -> None:
        self._secret = secret and _digest(secret.strip())
        self._hosts = LOOPBACK_NAMES | {_host_name(host) for host in hosts}
        self._origins = {origin.rstrip("/").lower() for origin in origins}

    def check(self, headers: Headers) -> JSONResponse | None:
        if not self._is_our_host(headers.get("host", "")):
            return refusal(421, "This Host is not allowed. Start the server with --allowed-hosts NAME.")
        if "origin" in headers and not self._is_our_origin(headers["origin"]):
            return refusal(403, "This Origin is not allowed. Start the server with --allowed-origins URL.")
        if self._secret and not compare_digest(_digest(bearer(headers) or ""), self._secret):
            return refusal(401, "Send the server's secret (--auth-token) as Authorization: Bearer <secret>.")
        return None

    def _is_our_host(self, host: str) -> bool:
        """DNS rebinding needs a name, so a bare address is safe whatever the server is bound to."""
        name = _host_name(host)
        try:
            ipaddress.ip_address(name)
        except ValueError:
            return bool(name) and name in self._hosts
        return True

    def _is_our_origin(self, origin: str) -> bool:
        scheme, _, host = origin.lower().partition("://")
        return origin.lower() in self._origins or (scheme in ("http", "https") and _host_name(host) in LOOPBACK_NAMES)


def _host_name(host: str) -> str:
    try:
        return "" if "@" in host or "/" in host else urlsplit(f"//{host.strip()}").hostname or ""
    except ValueError:
        return ""


def _digest(secret: str) -> bytes:
    """Digests all have one length, so comparing them reveals nothing about the length of the secret."""
    return sha256(secret.encode(errors="replace")).digest()
