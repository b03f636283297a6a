"""A sample workspace: the same every time, with dates around the clock's today."""

import random
from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta
from typing import Any

from .emulator import Emulator, SeededDatabase
from .seeding import Block
from .shapes import Json

_PEOPLE = ("Ada Okafor", "Ben Lindqvist", "Chloe Martin", "Dev Patel", "Emi Tanaka")
# Each project with the things that its tasks are about.
_PROJECTS = {
    "Website relaunch": ("pricing page", "home page", "blog index", "site search", "cookie banner"),
    "Mobile app": ("offline mode", "push notifications", "sign-in screen", "dark theme", "tablet layout"),
    "Billing migration": ("invoice export", "tax rules", "refund flow", "card updater", "dunning emails"),
    "Customer onboarding": ("welcome tour", "sample data", "setup checklist", "invite flow", "help centre"),
    "Data platform": ("event schema", "nightly import", "usage dashboard", "retention report", "backfill job"),
    "Security review": ("audit log", "session expiry", "key rotation", "access policy", "vendor list"),
}
_VERBS = ("Scope", "Design", "Prototype", "Build", "Review", "Test", "Document", "Measure", "Polish", "Ship")
_TAGS = ("backend", "frontend", "design", "docs", "bug", "customer request")
_SYNCS = (
    (
        "The pricing page is in review, and the invoice export is blocked on the tax rules.",
        ("Launch the website before the mobile app", "Keep the old billing system until the quarter ends"),
        ("Send the tax rules to finance", "Book the usability sessions"),
    ),
    (
        "Finance approved the tax rules. Offline mode loses edits when two devices sync at once.",
        ("Resolve sync conflicts by the latest edit", "Drop the tablet layout from the first release"),
        ("Write up the sync conflict cases", "Draft the launch announcement"),
    ),
    (
        "The invoice export shipped. The security review found sessions that never expire.",
        ("Expire sessions after 30 days", "Hold the launch review on Thursday"),
        ("Rotate the signing keys", "Share the retention report with sales"),
    ),
)


@dataclass(frozen=True)
class Demo:
    """The ids of what `seed_demo` made."""

    acme: str
    projects: SeededDatabase
    tasks: SeededDatabase
    meeting_notes: str
    weekly_syncs: list[str]
    template: str
    reports: str
    people: dict[str, str]


def _block(kind: str, text: Any, *children: Block, **fields: Any) -> Json:
    return {kind: {"rich_text": text, **fields}, "children": list(children)}


def _options(**colors: str) -> Json:
    return {"options": [{"name": name, "color": color} for name, color in colors.items()]}


def seed_demo(emulator: Emulator) -> Demo:
    today = datetime.fromtimestamp(emulator.clock.time(), UTC).date()
    people = {name: emulator.add_user(name, f"{name.split()[0].lower()}@acme.example") for name in _PEOPLE}
    staff = list(people.values())
    welcome = "Projects, tasks and meeting notes of the Acme product team."
    acme = emulator.add_page(None, "Acme", [welcome], icon="🏢", user=staff[0])
    projects, tasks = _add_databases(emulator, acme, staff, today)
    notes = emulator.add_page(acme, "Meeting notes", ["One page for each weekly sync."], icon="🗓️", user=staff[0])
    syncs = [
        emulator.add_page(notes, f"Weekly sync {number}", _sync_notes(number, staff, today), user=staff[number])
        for number in range(1, len(_SYNCS) + 1)
    ]
    template = emulator.add_page(acme, "Project brief template", _brief(), icon="📋", user=staff[0])
    reports = emulator.add_page(acme, "Reports", ["Summaries and status reports go here."], icon="📊", user=staff[0])
    question = emulator.add_comment(syncs[-1], "Does the 30-day expiry apply to the mobile app too?", user=staff[1])
    emulator.add_comment(question, "Yes, to every client.", user=staff[3])
    emulator.add_comment(syncs[0], "Finance needs the tax rules by Friday.", user=staff[2])
    return Demo(acme, projects, tasks, notes, syncs, template, reports, people)


def _add_databases(
    emulator: Emulator, parent: str, staff: list[str], today: date
) -> tuple[SeededDatabase, SeededDatabase]:
    draws = random.Random(1)
    project_schema = {"Name": "title", "Status": "status", "Lead": "people", "Deadline": "date", "Budget": "number"}
    projects = emulator.add_database(parent, "Projects", project_schema, icon="🚀", user=staff[0])
    project_rows = [
        {
            "Name": name,
            "Status": "In progress" if index < 4 else "Not started",
            "Lead": staff[index % len(staff)],
            "Deadline": today + timedelta(weeks=4 + 2 * index),
            "Budget": 5000 * draws.randint(4, 24),
        }
        for index, name in enumerate(_PROJECTS)
    ]
    project_ids = emulator.add_rows(projects.data_source_id, project_rows, user=staff[0])
    relation = {"data_source_id": projects.data_source_id, "dual_property": {"synced_property_name": "Tasks"}}
    task_schema = {
        "Name": "title",
        "Status": "status",
        "Priority": {"select": _options(High="red", Medium="yellow", Low="gray")},
        "Owner": "people",
        "Due": "date",
        "Estimate": "number",
        "Tags": {"multi_select": list(_TAGS)},
        "Project": {"relation": relation},
    }
    tasks = emulator.add_database(parent, "Tasks", task_schema, icon="✅", user=staff[0])
    task_rows = [
        {"Name": f"{verb} the {subject}", "Project": project_id, **_task_details(draws, step, staff, today)}
        for step, verb in enumerate(_VERBS)
        for project_id, subjects in zip(project_ids, _PROJECTS.values(), strict=True)
        for subject in subjects
    ]
    emulator.add_rows(tasks.data_source_id, task_rows, user=staff[0], spacing=4 * 3600)
    return projects, tasks


def _task_details(draws: random.Random, step: int, staff: list[str], today: date) -> Json:
    """Early steps are mostly past and done; a few are overdue, and a few lack an owner or a date."""
    days_ahead = 7 * (step - 4) + draws.randint(-6, 6)
    weights = (1, 2, 12) if days_ahead < 0 else (4, 5, 1) if days_ahead < 14 else (12, 2, 0)
    return {
        "Status": draws.choices(("Not started", "In progress", "Done"), weights)[0],
        "Priority": draws.choices(("High", "Medium", "Low"), (2, 5, 3))[0],
        "Owner": draws.choice(staff) if draws.random() < 0.94 else None,
        "Due": today + timedelta(days_ahead) if draws.random() < 0.92 else None,
        "Estimate": draws.choice((1, 2, 3, 5, 8, 13)),
        "Tags": draws.sample(_TAGS, draws.randint(0, 2)),
    }


def _sync_notes(number: int, staff: list[str], today: date) -> list[Block]:
    summary, decisions, actions = _SYNCS[number - 1]
    held = today - timedelta(weeks=len(_SYNCS) + 1 - number)
    opening = [{"text": {"content": "Held on "}}, {"mention": {"date": {"start": held.isoformat()}}}]
    to_dos = [
        _block(
            "to_do",
            [{"mention": {"user": {"id": owner}}}, {"text": {"content": f" {action}"}}],
            checked=number < len(_SYNCS),
        )
        for owner, action in zip(staff[number:], actions, strict=False)
    ]
    return [
        _block("paragraph", opening),
        _block("heading_2", "Updates"),
        summary,
        _block("heading_2", "Decisions"),
        *(_block("bulleted_list_item", decision) for decision in decisions),
        _block("heading_2", "Action items"),
        *to_dos,
    ]


def _brief() -> list[Block]:
    risks = (("Risk", "Likelihood", "Mitigation"), ("The scope grows", "Medium", "{{owner}} reviews it every week"))
    return [
        _block("callout", "Brief for {{project}}, owned by {{owner}}.", icon="💡", color="blue_background"),
        _block("heading_2", "Goal"),
        "What {{project}} should achieve, in one sentence.",
        _block("heading_2", "Scope"),
        _block("to_do", "List what is in scope"),
        _block("to_do", "Agree on the launch date"),
        _block("toggle", "Out of scope", _block("bulleted_list_item", "Anything that is not listed above")),
        _block("heading_2", "Risks"),
        {"table": {"has_column_header": True}, "children": [{"table_row": {"cells": list(row)}} for row in risks]},
    ]
