import json
from base64 import b64decode

import pytest
from mcp import Client

from notion_tasks_mcp import Ambiguous, Image, InvalidInput, NotFound, Result, create_server
from notion_tasks_mcp.cli.call import _as_json
from tests.pages import block, uploaded

pytestmark = pytest.mark.anyio

PNG, JPEG, WEBP = b"\x89PNG\r\n\x1a\n", b"\xff\xd8\xff\xe0", b"RIFF\n\0\0\0WEBP"
MIB = 2**20


def gallery(emulator, *files, more=()):
    return emulator.add_page(None, "Gallery", [*(uploaded(emulator, *file) for file in files), *more])


async def shown(notion, show):
    return await notion.run("getFiles", {"page": "Gallery", "show": show})


async def test_a_client_gets_the_image_under_its_true_type(notion, emulator):
    gallery(emulator, ("chart.png", PNG + b"a"), ("renamed.png", JPEG + b"b"))
    async with Client(create_server(notion)) as client:
        call = {"action": "getFiles", "params": {"page": "Gallery"}}
        assert len((await client.call_tool("notion_read", call)).content) == 1
        text, image = (await client.call_tool("notion_read", call | {"show": "Renamed.png"})).content
    assert text.text == 'Attached: file 2 "renamed.png" (image)'
    assert (image.type, image.mime_type, b64decode(image.data)) == ("image", "image/jpeg", JPEG + b"b")


async def test_files_of_one_name_are_told_apart_by_number_or_ref(notion, emulator):
    gallery(emulator, ("image.png", PNG + b"1"), ("image.png", WEBP))
    with pytest.raises(Ambiguous, match=r'Give a number: 1 "image.png" \(image\); 2 "image.png"'):
        await shown(notion, "image.png")
    page = (await notion.run("getPage", {"page": "Gallery"})).text
    assert (await shown(notion, page.splitlines()[-1])).images[0].content == WEBP
    with pytest.raises(NotFound, match='no file "3"'):
        await shown(notion, 3)
    second = (await notion.run("getFiles", {"page": "Gallery"})).data["files"][1]["block"]
    assert (await shown(notion, [2, second, 1])).images == (
        Image("image.png", "image/webp", WEBP),
        Image("image.png", "image/png", PNG + b"1"),
    )


async def test_what_cannot_be_shown_is_named_and_a_link_is_never_fetched(notion, emulator):
    link = block("image", type="external", external={"url": "http://127.0.0.1/linked.png"})
    files = [uploaded(emulator, "a.svg", b"<svg/>"), *(uploaded(emulator, f"{n}.png", PNG) for n in range(3))]
    gallery(emulator, more=[link, *files])
    result = await shown(notion, True)
    assert [image.name for image in result.images] == ["0.png", "1.png"]
    assert (await shown(notion, "true")).images == result.images
    linked, vector, _, _, rest = result.text.splitlines()
    assert "only uploads are fetched" in linked
    assert "not a PNG, JPEG, GIF or WebP" in vector
    assert rest == 'More images, to name in show by number: 5 "2.png" (image).'
    with pytest.raises(InvalidInput, match="only uploads are fetched"):
        await shown(notion, ["0.png", "linked.png"])
    assert not any("linked.png" in entry.path for entry in emulator.log)


async def test_the_limits_hold_for_the_whole_reply(notion, emulator):
    gallery(emulator, ("full.png", PNG.ljust(3 * MIB)), ("over.png", PNG.ljust(3 * MIB + 1)), ("small.png", PNG))
    assert len((await shown(notion, "full.png")).images[0].content) == 3 * MIB
    for show, problem in [
        ("over.png", "3 MiB of images. getFiles without show"),
        (["small.png", "full.png"], "Ask for it alone"),
        ([1, 2, 3, 4, 5], "at most 4"),
    ]:
        with pytest.raises(InvalidInput, match=problem):
            await shown(notion, show)
    with pytest.raises(InvalidInput, match="a batch cannot show images"):
        await notion.run("batch", {"steps": [{"action": "getFiles", "page": "Gallery", "show": True}]})


def test_the_command_line_gives_base64():
    assert json.loads(_as_json(Result("a"))) == {"text": "a", "data": {}, "change": None}
    [image] = json.loads(_as_json(Result("a", images=(Image("a.png", "image/png", PNG),))))["images"]
    assert image == {"name": "a.png", "mediaType": "image/png", "base64": "iVBORw0KGgo="}
