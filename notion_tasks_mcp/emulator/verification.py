"""The verification of a wiki's page: who vouches for it, and until when."""

from datetime import UTC
from typing import Any

from . import shapes, times, users
from .call import Call
from .errors import invalid
from .shapes import Json


def parse(call: Call, value: Any, at: str) -> Json | None:
    """What is stored for the page, which is nothing while it is unverified."""
    state = shapes.record(value, at, ("state",), ("date",))["state"]
    if shapes.choice(state, f"{at}.state", ("verified", "unverified")) == "unverified":
        shapes.record(value, at, ("state",))
        return None
    period = times.parse_date(value["date"], f"{at}.date") if value.get("date") else None
    if period:
        period |= {key: _in_utc(period[key], f"{at}.date.{key}") for key in ("start", "end") if period[key]}
    return {"verified_by": call.user_id, "date": period}


def _in_utc(text: str, at: str) -> str:
    if not times.has_time(text):
        raise invalid(f"{at} must include a time.")
    return times.instant(text).astimezone(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")


def state_of(call: Call, stored: Json | None) -> str:
    if stored is None:
        return "unverified"
    end = stored["date"] and stored["date"]["end"]
    return "expired" if end and times.instant(end).timestamp() <= call.now else "verified"


def render(call: Call, stored: Json | None) -> Json:
    if stored is None:
        return {"state": "unverified", "verified_by": None, "date": None}
    verifier = users.render(call, stored["verified_by"])
    return {"state": state_of(call, stored), "verified_by": verifier, "date": stored["date"]}
