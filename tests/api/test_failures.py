import pytest

from notion_tasks_mcp.api.failures import Failure

KINDS = ["title", "rich_text", "number", "url", "select", "multi_select", "people", "email", "date", "checkbox"]


def absent(path):
    return f"{path} should be defined, instead was `undefined`."


def shown(*lines):
    message = "\n".join(["body failed validation. Fix one:", *lines])
    return str(Failure(400, "validation_error", message).error(of_write=True)).partition("Fix one: ")[2]


@pytest.mark.parametrize("place", [0, 5, 10])
@pytest.mark.parametrize(
    "relevant",
    [
        'body.properties.Sown by.phone_number should be populated or `null`, instead was `""`.',
        'body.properties.Sown by.relation[0].id should be a valid uuid, instead was `"Dill"`.',
        absent("body.properties.Sown by.status.name"),
    ],
)
def test_the_relevant_line_is_kept_wherever_it_stands(relevant, place):
    lines = [absent(f"body.properties.Sown by.{kind}") for kind in KINDS]
    lines.insert(place, relevant)
    assert shown(*lines) == relevant


def test_lines_that_are_all_alike_are_counted():
    lines = [absent(f"body.children[0].{kind}") for kind in KINDS]
    assert shown(*lines, *lines) == " ".join([*lines[:3], "and 7 more"])


def test_a_long_value_is_cut():
    assert len(shown(f"body.url should be a link, instead was `{'x' * 5000}`.")) == 300
