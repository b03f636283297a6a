"""Single exchanges recorded from the real API: each request gets the recorded status, and a reply of that shape."""

import json
import re

import httpx

from tests.emulator.sample_stage import Stage

# These name the kind of an object or the cause of an error, so their values are part of the shape.
KINDS = ("object", "type", "code", "state", "status", "content_type", "function")
# The emulator has no pictures of people, and publishes nothing.
ALWAYS_NULL = ("avatar_url", "public_url")
OLD_PARENT = ['reply.parent.type is "data_source_id", not "database_id"']
OLD_DATABASE = ["reply.created_by is missing", "reply.last_edited_by is missing", "reply.properties is missing"]
# Each of these replies is older than the version that its request names.
OUTDATED = {
    # Template blocks could be created until 2023.
    "append_block_children_block_template": ["status is 400: body failed validation. Fix one:"],
    "append_block_children_page_template": ["status is 400: body failed validation. Fix one:"],
    # Before data sources, a database held the schema and was the parent of its rows.
    "retrieve_database_button": OLD_DATABASE,
    "retrieve_database_status": OLD_DATABASE,
    "update_database_created": ["status is 400: body failed validation: body.properties should be not present"],
    "retrieve_page_db_template": OLD_PARENT,
    "retrieve_page_wiki": OLD_PARENT,
    "update_page_set_cover_file_upload": OLD_PARENT,
    "update_page_set_file_property_file_upload": OLD_PARENT,
    "update_page_set_icon_file_upload": OLD_PARENT,
}


def differences(recorded, given, at="reply"):
    """What the recorded reply has that the given one lacks. Notion adds fields over time, so more may be given."""
    key = at.rpartition(".")[2]
    if recorded is None or key in ALWAYS_NULL:
        return
    if isinstance(recorded, dict) and isinstance(given, dict):
        for name, value in recorded.items():
            yield from differences(value, given[name], f"{at}.{name}") if name in given else [f"{at}.{name} is missing"]
    elif isinstance(recorded, list) and isinstance(given, list):
        if recorded and not given:
            yield f"{at} is empty"
        for recorded_item, given_item in zip(recorded, given, strict=False):
            yield from differences(recorded_item, given_item, f"{at}[]")
    elif type(recorded) is not type(given) or (key in KINDS and recorded != given):
        yield f"{at} is {json.dumps(given)[:40]}, not {json.dumps(recorded)[:40]}"


def compare(sample):
    stage = Stage(sample)
    with httpx.Client(transport=stage.notion.transport()) as client:
        reply = stage.send(client)
    if reply.status_code != sample["status"]:
        first_clause = re.match(r"[^,\n]*", reply.json().get("message", ""))[0]
        return [f"status is {reply.status_code}: {first_clause}"]
    return sorted(set(differences(sample["response"], reply.json())))


def test_only_outdated_samples_differ(shared):
    samples = [json.loads(line) for line in (shared / "notion/samples.jsonl").read_bytes().splitlines()]
    compared = {sample["name"]: compare(sample) for sample in samples}
    assert len(compared) == 287
    assert {name: found for name, found in compared.items() if found} == OUTDATED
