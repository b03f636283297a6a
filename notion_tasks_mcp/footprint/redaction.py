"""Finds the secrets given to a server, so that its error output can be quoted without them."""

import re
from collections.abc import Iterable, Mapping, Sequence
from itertools import pairwise
from urllib.parse import unquote

MASK = "***"

# Masking shorter values, such as "1" or "on", would only garble the message.
_SHORTEST_VALUE = 4
_SHORTEST_PART = 8
_SECRET_NAME = re.compile(r"token|key|secret|passw|auth|header|credential|cookie|(^|_)(pat|dsn)$", re.IGNORECASE)
_SEPARATORS = re.compile(r"""[\s"'{}:,;=@/\\]+""")
_PASSWORD_IN_URL = re.compile(r"://([^/@\s]+)@")
_QUERY_VALUE = re.compile(r"[?&][^=&#]*=([^&#]+)")
_KEY_IN_PATH = re.compile(r"(?<=/)(?=[\w=-]*\d)[\w=-]{16,}(?=[/?]|$)")


def secrets_in_variables(given: Mapping[str, str], inherited: Mapping[str, str] | None = None) -> frozenset[str]:
    """Every value given to this server, and the inherited ones that look secret."""
    inherited = inherited or {}
    suspects = [value for name, value in inherited.items() if _SECRET_NAME.search(name)]
    passwords = [password for value in inherited.values() for password in _PASSWORD_IN_URL.findall(value)]
    return _with_parts([*given.values(), *suspects, *passwords])


def secrets_in_arguments(words: Sequence[str]) -> frozenset[str]:
    """The values in `--api-key X`, `--token=X` and `-e TOKEN=X`, and the secrets of any URL."""
    pairs = [(flag, value) for flag, value in pairwise(words) if flag.startswith("-") and "=" not in flag]
    pairs += [(name, value) for name, _, value in (word.partition("=") for word in words)]
    values = [value for name, value in pairs if (name == "-H" or _SECRET_NAME.search(name)) and value[:2] != "--"]
    return _with_parts(values).union(*(secrets_in_url(word) for word in words if "://" in word))


def secrets_in_url(url: str) -> frozenset[str]:
    found = [*_PASSWORD_IN_URL.findall(url), *_QUERY_VALUE.findall(url), *_KEY_IN_PATH.findall(url)]
    return _with_parts([*found, *map(unquote, found)])


def redact(text: str, secrets: Iterable[str]) -> str:
    for secret in sorted(secrets, key=len, reverse=True):
        text = text.replace(secret, MASK)
    return text


def _with_parts(values: Iterable[str]) -> frozenset[str]:
    """A server may quote just the token of `Bearer <token>`, or one field of a JSON value."""
    secrets: set[str] = set()
    for value in map(str.strip, values):
        secrets.update(part for part in _SEPARATORS.split(value) if len(part) >= _SHORTEST_PART)
        secrets.update(whole for whole in (value, value.rpartition(" ")[2]) if len(whole) >= _SHORTEST_VALUE)
    return frozenset(secrets)
