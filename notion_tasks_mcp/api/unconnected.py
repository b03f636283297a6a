"""Names the cause and the cure when no connection could be made.

A proxy is named by its variable, and what it answered is never quoted: either text could hold its password.
"""

import socket
import ssl
from typing import TypeVar
from urllib.request import getproxies

import httpx

from notion_tasks_mcp.api.failures import Failure

Cause = TypeVar("Cause", bound=BaseException)

UNREADABLE_CERTIFICATES = (
    "SSL_CERT_FILE does not name a readable file of PEM certificates. "
    "Correct it, or unset it to use the system's trust store."
)
_PROXY_FORM = "http://HOST:PORT, https://HOST:PORT or socks5://HOST:PORT"
_TRUST_IT = (
    "If a company proxy or an antivirus inspects HTTPS, add its root certificate to the system's trust store, "
    "or set SSL_CERT_FILE to a PEM file that holds it. SSL_CERT_FILE, if set, is used in place of that store."
)
# These are OpenSSL's numbers for the results of verifying a certificate.
_NOT_YET_VALID, _EXPIRED, _OTHER_HOST, _OTHER_ADDRESS = 9, 10, 62, 64


def misspelt_proxy() -> str:
    proxies = getproxies()
    for scheme in ("https", "all", "http"):
        if scheme in proxies and not _is_proxy_url(proxies[scheme]):
            return (
                f"{scheme.upper()}_PROXY is not a proxy's address. Write it as {_PROXY_FORM}, "
                "with any USER:PASSWORD@ percent-encoded, or unset it."
            )
    return "NO_PROXY cannot be read. Write it as host names with commas between them, or unset it."


def _is_proxy_url(address: str) -> bool:
    try:
        httpx.Proxy(address if "://" in address else f"http://{address}")
    except (ValueError, httpx.InvalidURL):
        return False
    return True


def why_unconnected(error: Exception, url: httpx.URL, *, is_proxied: bool) -> Failure:
    if untrusted := _cause(error, ssl.SSLCertVerificationError):
        whose = f"{url.host} or of {_proxy_for(url)}" if is_proxied else url.host
        return _certificate_failure(untrusted, whose)
    if is_proxied or isinstance(error, httpx.ProxyError):
        return _proxy_failure(error, url)
    if unresolved := _cause(error, socket.gaierror):
        return Failure.unconnected(
            f"The name {url.host} does not resolve. Check the network, and --base-url if it is set. "
            "If this network needs a proxy, set HTTPS_PROXY.",
            may_pass=unresolved.errno == socket.EAI_AGAIN,
        )
    if (tls := _cause(error, ssl.SSLError)) and not isinstance(tls, ssl.SSLEOFError | ssl.SSLWantReadError):
        return Failure.unconnected(
            f"No secure connection could be agreed with {url.host}. Check --base-url if it is set, "
            "and whether this network needs a sign-in or HTTPS_PROXY."
        )
    return Failure.unconnected(
        f"No reply from Notion (cannot connect to {url.host}). Check the network and try again. "
        "If this network needs a proxy, set HTTPS_PROXY.",
        may_pass=True,
    )


def _certificate_failure(error: ssl.SSLCertVerificationError, whose: str) -> Failure:
    code = getattr(error, "verify_code", None)
    if code in (_NOT_YET_VALID, _EXPIRED):
        return Failure.unconnected(f"The certificate of {whose} is out of date. Check this machine's clock.")
    if code in (_OTHER_HOST, _OTHER_ADDRESS):
        return Failure.unconnected(
            f"The certificate of {whose} is for another name. "
            "Check --base-url if it is set, and whether this network needs a sign-in."
        )
    return Failure.unconnected(f"The certificate of {whose} is not trusted. {_TRUST_IT}")


def _proxy_failure(error: Exception, url: httpx.URL) -> Failure:
    proxy = _proxy_for(url)
    if isinstance(error, httpx.ProxyError):
        return _proxy_refusal(str(error), proxy, url.host)
    if unresolved := _cause(error, socket.gaierror):
        return Failure.unconnected(
            f"The name of {proxy} does not resolve. Correct its spelling, join its network, or unset it.",
            may_pass=unresolved.errno == socket.EAI_AGAIN,
        )
    if isinstance(error, httpx.ConnectError) and not _cause(error, ssl.SSLError):
        return Failure.unconnected(f"Cannot connect to {proxy}. Start it, correct its host and port, or unset it.")
    return Failure.unconnected(
        f"No connection to {url.host} could be opened through {proxy}. Check its kind and port: {_PROXY_FORM}."
    )


def _proxy_refusal(answer: str, proxy: str, host: str) -> Failure:
    """`answer` is httpx's text: an HTTP proxy's status line, or its own words for a SOCKS reply."""
    status = answer[:3] if answer[:3].isdecimal() else ""
    if status in ("401", "407") or (not status and "username/password" in answer.lower()):
        return Failure.unconnected(
            f"A user name and password are missing or wrong for {proxy}. "
            "Put USER:PASSWORD@ before its host, percent-encoded."
        )
    label = f" ({status})" if status else ""
    if status.startswith("5") or "unreachable" in answer.lower():
        return Failure.unconnected(
            f"{host} cannot be reached by {proxy}{label}. Try again, or tell whoever runs the proxy.", may_pass=True
        )
    return Failure.unconnected(
        f"The connection to {host} was refused by {proxy}{label}. Have that host allowed, or add it to NO_PROXY."
    )


def _proxy_for(url: httpx.URL) -> str:
    proxies = getproxies()
    variable = next((f"{scheme.upper()}_PROXY" for scheme in (url.scheme, "all") if scheme in proxies), None)
    return f"the proxy in {variable}" if variable else "the proxy"


def _cause(error: BaseException | None, kind: type[Cause]) -> Cause | None:
    """httpx wraps the error that tells the cause in several of its own."""
    while error is not None and not isinstance(error, kind):
        error = error.__cause__ or error.__context__
    return error
