"""Sync after an export, an import or an undo, and with names and markup that are easily mistaken."""

import pytest

from tests.pages import uploaded, writes

pytestmark = pytest.mark.anyio

GUIDE = "# Guide\n\nBefore\n\n[Pots](Guide/Pots.md)\n\nAfter\n"


async def test_a_line_that_stands_for_a_subpage_is_no_difference(docs):
    docs.write({"index.md": "# Site\n", "Guide.md": GUIDE, "Guide/Pots.md": "# Pots\n\nClay\n"})
    await docs.notion.run("importPages", {"path": "docs", "parent": docs.top})
    await docs.notion.run("export", {"page": "Site", "path": "out"})
    for path in ("out/Site", "docs"):
        assert "all in step" in (await docs.sync(path=path, page="Site")).text
    docs.retype("Guide", 0, "First")
    docs.write({"Guide.md": GUIDE.replace("After", "Last")})
    await docs.sync(page="Site")
    assert len(writes(docs.emulator)) == 1
    assert docs.files()["Guide.md"] == GUIDE.replace("Before", "First").replace("After", "Last")
    await docs.require_idle(page="Site")


async def test_an_export_gives_no_page_a_name_that_means_something_else(docs):
    for title in ("README", "index", "node_modules"):
        docs.emulator.add_page(docs.emulator.add_page(docs.top, title, [title]), f"In {title}", ["Text"])
    await docs.notion.run("export", {"page": docs.top, "path": "docs"})
    assert "7 pages, all in step" in (await docs.sync(path="docs/Handbook")).text


@pytest.mark.parametrize("side", ["folder", "notion"])
async def test_a_pair_that_differed_from_the_start_outlasts_a_new_title(docs, side):
    docs.emulator.add_page(docs.top, "Pots", ["Clay"])
    assert (await docs.start({"pots.md": "# Pots\n\nTin\n"})).data["conflicts"]
    await docs.require_idle()
    if side == "notion":
        docs.retitle("Pots", "Tubs")
    else:
        docs.write({"pots.md": "# Tubs\n\nTin\n"})
    assert (await docs.sync()).data["conflicts"]
    await docs.sync(prefer=side)
    assert (docs.outline(), list(docs.files())) == ({"Tubs": {}}, ["pots.md"])
    assert docs.body("Tubs") == {"folder": "Tin", "notion": "Clay"}[side]
    assert "all in step" in (await docs.require_idle()).text


async def test_an_undo_that_leaves_everything_alone_says_so(docs):
    docs.emulator.add_page(docs.top, "Pots", ["Clay"])
    change = (await docs.sync()).change
    docs.write({"Pots.md": "Mine\n"})
    assert "no page or file changed" in (await docs.notion.run("undo", {"change": change})).text


async def test_names_that_differ_only_in_case_are_kept_apart(docs):
    docs.write({"POTS.md": "# Loud\n", "pots.md": "Clay\n", "pots/tin.md": "Tin\n"})
    if len(docs.files()) < 3:
        pytest.skip("This file system ignores case.")
    await docs.sync()
    assert docs.outline() == {"Loud": {}, "pots": {"tin": {}}}
    docs.retitle("pots", "POTS")
    await docs.sync()
    assert sorted(docs.files()) == ["POTS (2).md", "POTS (2)/tin.md", "POTS.md"]
    await docs.require_idle()


async def test_a_moved_link_still_leads_to_its_file(docs):
    docs.write({"../shared.md": "# Pots\n\nClay\n", "Guide.md": "Text\n"})
    (docs.folder / "Pots.md").symlink_to("../shared.md")
    await docs.sync()
    docs.move_page("Pots", "Guide")
    change = (await docs.sync()).change
    assert docs.files()["Guide/Pots.md"] == "# Pots\n\nClay\n"
    await docs.notion.run("undo", {"change": change})
    assert (docs.folder / "Pots.md").readlink().as_posix() == "../shared.md"


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("title: Old pots  # for the menu", "title: Tubs  # for the menu"),
        ("title: >\n  Old\n  pots", "title: Tubs"),
        ("title:\n  Old pots", "title: Tubs"),
        ("\"title\": 'Old pots'", '"title": "Tubs"'),
    ],
)
async def test_a_new_title_replaces_only_the_old_one_in_front_matter(docs, old, new):
    await docs.start({"a.md": f"---\n{old}\ntags:\n  - clay\n---\n\nText\n"})
    docs.retitle("Old pots", "Tubs")
    await docs.sync()
    assert docs.files() == {"a.md": f"---\n{new}\ntags:\n  - clay\n---\n\nText\n"}


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("One <!-- ask Ann --> two %%soon%% three\n", "Else <!-- ask Ann --> %%soon%%\n"),
        ("See [it][a]\n\n[a]: https://a.example\n", "Else\n"),
        (
            "[a]\n\n[b]\n\n[A]: https://a.example\n[b]: https://b.example\n[//]: # (mine)\n",
            "Else\n\n[b]\n\n[b]: https://b.example\n[//]: # (mine)\n",
        ),
    ],
)
async def test_retyping_a_block_keeps_its_comments_and_drops_its_definitions(docs, old, new):
    await docs.start({"a.md": old})
    docs.retype("a", 0, "Else")
    await docs.sync()
    assert docs.files() == {"a.md": new}
    await docs.require_idle()


async def test_the_whole_name_of_an_attachment_is_made_safe(docs):
    names = ["a.b\\c:d", "long." + "x" * 300]
    docs.emulator.add_page(docs.top, "Pots", [uploaded(docs.emulator, name, name.encode(), "file") for name in names])
    await docs.sync()
    assert sorted(docs.files()) == ["Pots.md", "Pots/a.b c d", "Pots/long." + "x" * 75]
    await docs.require_idle()
