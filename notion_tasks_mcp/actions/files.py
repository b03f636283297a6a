"""A page's files."""

import mimetypes
from collections.abc import Iterator
from typing import Self

from pydantic import model_validator

from notion_tasks_mcp.actions.images import MAX_IMAGE_BYTES, MAX_IMAGES, with_images
from notion_tasks_mcp.calls.context import Context
from notion_tasks_mcp.calls.declaration import LongRead, Write, action, arg
from notion_tasks_mcp.calls.paging import page_of_lines
from notion_tasks_mcp.changes.plan import Plan
from notion_tasks_mcp.document.blocks import MEDIA, Block, walk
from notion_tasks_mcp.document.fitting import MAX_FILE_NAME, MAX_ITEMS
from notion_tasks_mcp.document.richtext import Json, fold, is_writable_link
from notion_tasks_mcp.document.wire import hosted_url, upload_to_api
from notion_tasks_mcp.drafting.content import looked_up
from notion_tasks_mcp.drafting.draft import Draft
from notion_tasks_mcp.drafting.page_properties import update_page
from notion_tasks_mcp.errors import InvalidInput, listing
from notion_tasks_mcp.local.folder import given_path
from notion_tasks_mcp.markdown import parse_inline
from notion_tasks_mcp.notion.objects import Page
from notion_tasks_mcp.notion.uploads import MIB, file_name
from notion_tasks_mcp.notion.wikis import page_to_read
from notion_tasks_mcp.result import Result
from notion_tasks_mcp.rows.page_values import stored_values


class GetFiles(LongRead):
    page: str = arg(also=("id", "url", "title"))
    show: list[str] | bool = arg(
        f"look at uploaded images: true for the first few, or a list of names or of positions from 1. "
        f"At most {MAX_IMAGES}, and {MAX_IMAGE_BYTES // MIB} MiB together",
        default=False,
        also=("image", "view", "file"),
    )

    @model_validator(mode="after")
    def _fits_one_reply(self) -> Self:
        if self.show in (["true"], ["false"]):  # as a client sends it that takes show for a list of names
            self.show = self.show == ["true"]
        if isinstance(self.show, list) and len(self.show) > MAX_IMAGES:
            raise ValueError(f"show takes at most {MAX_IMAGES} images at a time")
        return self


@action(example={"page": "Launch plan"}, also=("listFiles", "getImages", "getAttachments"))
async def get_files(ctx: Context, args: GetFiles) -> Result:
    """List a page's files and images, with fresh links, or look at an image. Links to uploads last an hour."""
    page = await page_to_read(ctx, args.page)
    files = [*_attached(page), *_in_body(await ctx.trees.whole(page.id))]
    if args.show and files:
        return await with_images(ctx.api, files, None if args.show is True else args.show)
    lines = [f"- {file['name']} ({file['place']}): {file['url']}" for file in files]
    return Result(page_of_lines(lines, args, "file") or f"{page.label} has no files.", {"files": files})


def _attached(page: Page) -> Iterator[Json]:
    holders = [(field, page.picture(field)) for field in ("icon", "cover")]
    holders += [(name, entry) for name, files in page.bodies("files").items() for entry in files]
    for place, holder in holders:
        if url := hosted_url(holder) or (holder.get("external") or {}).get("url"):
            name = holder.get("name") or file_name(url)
            yield {"name": name, "place": place, "url": url, "uploaded": bool(hosted_url(holder))}


def _in_body(blocks: list[Block]) -> Iterator[Json]:
    for block in walk(blocks):
        if url := block.file_url or (block.props.get("url") if block.type in MEDIA else None):
            yield {
                "name": block.props.get("name") or file_name(url),
                "place": block.type,
                "url": url,
                "uploaded": bool(block.file_url),
                "block": block.id,
            }


class UploadFile(Write):
    file: str = arg("a path under --files; a URL is linked, not copied", also=("path", "filePath", "url"))
    page: str = arg(also=("parent", "row", "to"))
    property: str | None = arg("add it to this files property, or make it the icon or cover", default=None)
    caption: str = arg(default="")


@action(example={"file": "q3/chart.png", "page": "Q3 report"}, also=("attachFile", "addFile", "uploadImage"))
async def upload_file(ctx: Context, args: UploadFile) -> Plan:
    """Add a file to the end of a page, or to a row's files property."""
    draft = Draft(ctx, dry_run=args.dry_run)
    page = await ctx.names.page(args.page)
    is_url = args.file.lower().startswith("http") and is_writable_link(args.file)
    name = file_name(args.file) if is_url else given_path(args.file).name
    if args.property is None:
        await _add_block(draft, page, args, name, is_url)
    elif args.caption:
        raise InvalidInput("Only a file in the page's body has a caption.")
    elif column := _files_property(page, args.property):
        await _add_to_property(draft, page, column, args.file, name, is_url)
    else:
        field = fold(args.property)
        await update_page(draft, page, {}, {field: await draft.picture(field, args.file)})
    place = f"{args.property} of {page.label}" if args.property else page.label
    draft.plan.say("link" if is_url else "upload", f'"{name}" to {place}.')
    return draft.finished()


async def _add_block(draft: Draft, page: Page, args: UploadFile, name: str, is_url: bool) -> None:
    family, _, subtype = (mimetypes.guess_type(name)[0] or "").partition("/")
    kind = family if family in MEDIA else "pdf" if subtype == "pdf" else "file"
    caption = await looked_up(draft, parse_inline(args.caption))
    existing = await draft.session.trees.top_level(page.id)
    props = {"url": args.file} if is_url else {"upload": await draft.uploads.local(args.file)}
    block = Block(kind, props=props | ({"name": name} if kind == "file" else {}), caption=caption)
    draft.writer.insert(page.id, [*existing, block], existing)
    draft.plan.touches.add(page.id)


def _files_property(page: Page, wanted: str) -> str | None:
    """None for the icon or the cover."""
    names = list(page.bodies("files"))
    found = next((name for name in names if fold(name) == fold(wanted)), None)
    if found is None and fold(wanted) not in ("icon", "cover"):
        raise InvalidInput(f'{page.label} has no files property "{wanted}". Use: {listing([*names, "icon", "cover"])}.')
    return found


async def _add_to_property(draft: Draft, page: Page, column: str, file: str, name: str, is_url: bool) -> None:
    held = (await stored_values(draft.session, page, [column]))[column]["files"]
    if len(held) >= MAX_ITEMS:
        raise InvalidInput(f"{column} holds {len(held)} files, and Notion takes at most {MAX_ITEMS} in one write.")
    entry = (
        {"type": "external", "external": {"url": file}} if is_url else upload_to_api(await draft.uploads.local(file))
    )
    await update_page(
        draft, page, {column: {"files": [*held, {"name": name[-MAX_FILE_NAME:], **entry}]}}, relative=[column]
    )
