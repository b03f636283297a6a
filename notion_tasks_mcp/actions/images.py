"""Fetching a page's images for a model to look at."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from notion_tasks_mcp.api.door import Api
from notion_tasks_mcp.api.failures import TooLarge
from notion_tasks_mcp.document.blocks import short_ref
from notion_tasks_mcp.document.richtext import Json, fold
from notion_tasks_mcp.errors import Ambiguous, InvalidInput, NotFound, listing, shorten
from notion_tasks_mcp.ids import parse_id, shown_name
from notion_tasks_mcp.notion.uploads import MIB
from notion_tasks_mcp.result import Image, Result

MAX_IMAGES = 4
# For all the images of one reply. As base64 that is 4 MiB.
MAX_IMAGE_BYTES = 3 * MIB
# The formats that models take, by their first bytes: a model's service refuses a whole turn over a mislabelled image.
_SIGNATURES = {
    "image/png": rb"\x89PNG\r\n\x1a\n",
    "image/jpeg": rb"\xff\xd8\xff",
    "image/gif": rb"GIF8[79]a",
    "image/webp": rb"RIFF....WEBP",
}


@dataclass(frozen=True)
class ListedFile:
    number: int
    record: Json

    @property
    def label(self) -> str:
        return f'{self.number} "{shorten(self.record["name"])}" ({self.record["place"]})'


async def with_images(api: Api, records: Sequence[Json], names: Sequence[str] | None) -> Result:
    """The files with these names, each of which must be shown. With None, the first images that can be."""
    files = [ListedFile(number, record) for number, record in enumerate(records, 1)]
    if names is None:
        wanted = [file for file in files if file.record["place"] == "image"]
    else:
        wanted = list({file.number: file for file in (_named(files, name) for name in names)}.values())
    images: list[Image] = []
    lines = []
    for file in wanted[:MAX_IMAGES]:
        try:
            images.append(await _fetched(api, file, MAX_IMAGE_BYTES - sum(len(image.content) for image in images)))
            lines.append(f"Attached: file {file.label}")
        except InvalidInput as error:
            if names is not None:
                raise
            lines.append(str(error))
    if rest := wanted[MAX_IMAGES:]:
        lines.append(f"More images, to name in show by number: {_labels(rest)}.")
    text = "\n".join(lines) or f"The page's body has no image. Name a file in show: {_labels(files)}."
    return Result(text, {"files": list(records)}, images=tuple(images))


def _named(files: Sequence[ListedFile], name: str) -> ListedFile:
    def is_its_block(file: ListedFile) -> bool:
        block, given = file.record.get("block"), shown_name(name) or name.strip()
        return block is not None and (given == short_ref(block) or parse_id(given) == block)

    found = (
        [file for file in files if name.strip() == str(file.number) or is_its_block(file)]
        or [file for file in files if fold(name) == fold(file.record["name"])]
        or [file for file in files if fold(name) == fold(file.record["place"])]
    )
    if not found:
        raise NotFound(f'The page has no file "{shorten(name)}". Give a name or number: {_labels(files)}.')
    if len(found) > 1:
        raise Ambiguous(f'{len(found)} files match "{shorten(name)}". Give a number: {_labels(found)}.')
    return found[0]


async def _fetched(api: Api, file: ListedFile, room: int) -> Image:
    refusal = f"File {file.label} is not shown"
    if not file.record["uploaded"]:
        # Whoever can edit the page chooses that address, and this server may stand inside a private network.
        raise InvalidInput(f"{refusal}: it is a link, and only uploads are fetched. It leads to {file.record['url']}")
    try:
        content, _ = await api.download(file.record["url"], room)
    except TooLarge:
        cure = "getFiles without show gives its link" if room == MAX_IMAGE_BYTES else "Ask for it alone"
        raise InvalidInput(f"{refusal}: a reply holds {MAX_IMAGE_BYTES // MIB} MiB of images. {cure}.") from None
    for media_type, signature in _SIGNATURES.items():
        if re.match(signature, content, re.DOTALL):
            return Image(file.record["name"], media_type, content)
    raise InvalidInput(f"{refusal}: it is not a PNG, JPEG, GIF or WebP image. getFiles without show gives its link.")


def _labels(files: Sequence[ListedFile]) -> str:
    return listing((file.label for file in files), 10, "; ")
