"""One sync, from reading both sides to the finished plan."""

import os
from functools import partial
from pathlib import Path, PurePosixPath

from anyio.to_thread import run_sync

from notion_tasks_mcp.api.concurrency import each
from notion_tasks_mcp.changes.journal import Journal
from notion_tasks_mcp.changes.plan import Plan
from notion_tasks_mcp.changes.steps import SaveState
from notion_tasks_mcp.changes.steps.files import Amendment
from notion_tasks_mcp.changes.stopped_sync import unsaved_records
from notion_tasks_mcp.drafting.draft import Draft
from notion_tasks_mcp.errors import InvalidInput
from notion_tasks_mcp.folders.outline import outline_of
from notion_tasks_mcp.folders.sync.comparing import Comparer
from notion_tasks_mcp.folders.sync.documents import Document, read_documents
from notion_tasks_mcp.folders.sync.layout import Layout
from notion_tasks_mcp.folders.sync.marks import Marker
from notion_tasks_mcp.folders.sync.notes import Planned, amendments
from notion_tasks_mcp.folders.sync.page_bodies import PageBodies
from notion_tasks_mcp.folders.sync.page_tree import MAX_PAGES, PageTree, tidy_title
from notion_tasks_mcp.folders.sync.pairs import Pairs, paired
from notion_tasks_mcp.folders.sync.proofs import Proofs
from notion_tasks_mcp.folders.sync.pulling import Puller
from notion_tasks_mcp.folders.sync.pushing import Pusher
from notion_tasks_mcp.folders.sync.receipt import Receipt
from notion_tasks_mcp.folders.sync.records import records_in
from notion_tasks_mcp.folders.sync.site import Anchors, Site
from notion_tasks_mcp.folders.sync.structure import Structure
from notion_tasks_mcp.folders.sync.verdicts import SyncOptions, Verdict
from notion_tasks_mcp.ids import compact
from notion_tasks_mcp.local.file_tree import FileTree
from notion_tasks_mcp.local.folder import Folder
from notion_tasks_mcp.local.kept import KeptFiles
from notion_tasks_mcp.local.replacing import digest_of
from notion_tasks_mcp.local.state_file import STATE_NAME, StateFile
from notion_tasks_mcp.notion.objects import Page
from notion_tasks_mcp.notion.workload import in_turns

MAX_TEXT_BYTES = 100 * 2**20
PAGES_AT_A_TIME = 32


class Sync:
    """`folder` is where `tree` lies."""

    def __init__(
        self, draft: Draft, tree: FileTree, folder: Path, top: Page, options: SyncOptions, journal: Journal
    ) -> None:
        self._draft = draft
        self._tree = tree
        self._folder = folder
        self._top = top
        self._options = options
        self._journal = journal
        self._state_folder = journal.store.folder

    async def plan(self) -> Plan:
        draft, options = self._draft, self._options
        state = await self._caught_up(await run_sync(self._state))
        records = await run_sync(records_in, state)
        documents = await run_sync(self._documents)
        if state is None:
            self._refuse_own_export(documents)
        proofs = Proofs() if options.fresh else await run_sync(Proofs.load, self._state_folder, self._top.id)
        pages = PageTree(draft.session, self._top, records, proofs)
        await pages.read()
        revives = options.prefer == "file" and options.writes("page")
        pairs = await run_sync(partial(paired, documents, pages.top, records, revives=revives))
        site = await run_sync(self._site, pairs)
        comparer = Comparer(site, pages, pairs, options)
        structure = await run_sync(Structure, pairs, await self._verdicts(comparer, pairs), options)
        planned = {verdict: Planned() for verdict in structure.verdicts.values()}
        receipt = Receipt(draft.plan, structure, planned, options)

        if options.writes("file"):
            layout = await run_sync(Layout, self._tree, structure)
            keep = digest_of if draft.dry_run else KeptFiles(self._state_folder).keep
            puller = await run_sync(Puller, draft.plan, self._folder, keep, pages, comparer, site, layout)
            await puller.plan(planned)
            receipt.reformatted = puller.reformatted
        if options.writes("page"):
            await Pusher(draft, structure, PageBodies(draft, site, pages, structure), planned).plan()
        notes = [
            note async for verdict, own in in_turns(planned.items()) for note in amendments(verdict, own, structure)
        ]
        await run_sync(self._save_state_last, state, notes)
        receipt.write(str(self._tree.location), self._top, had_state=state is not None)
        await run_sync(self._tidy_up, proofs, pages)
        return draft.plan

    def _state(self) -> StateFile | None:
        if self._folder.exists() and not os.access(self._folder, os.W_OK) and not self._draft.dry_run:
            raise InvalidInput(f'"{self._tree.name}" cannot be written to, and sync keeps {STATE_NAME} there.')
        settings = self._draft.session.settings
        Folder(settings.files).locate(str(self._folder / STATE_NAME))  # it could be a link that leads outside
        state = StateFile.read(self._folder)
        if state and settings.is_demo and not Proofs.exist(self._state_folder, self._top.id):
            # The same pages are there again without what was pushed, and pulling that would empty the files.
            raise InvalidInput(
                f"--demo starts afresh, and {STATE_NAME} is from an earlier run. Try it on a copy without it, "
                "or on a workspace that lasts: `notion-tasks-mcp emulator` serves one for --base-url."
            )
        if state and compact(state.page) != compact(self._top.id):
            raise InvalidInput(
                f'"{self._tree.name}" is synced with the page {compact(state.page)}, and not with {self._top.label}. '
                f"Name that page, or delete {STATE_NAME} in the folder to start anew."
            )
        return state

    async def _caught_up(self, state: StateFile | None) -> StateFile | None:
        """With what a stopped sync had done. Saving that is the plan's first step."""
        allowed, page = Folder(self._draft.session.settings.files), self._top.id
        if not (unsaved := await unsaved_records(self._journal, allowed, self._folder, page)):
            return state
        saved = state.records if state else {}
        before = {key: saved.get(key) for key in unsaved}
        self._draft.plan.steps.append(SaveState(folder=str(self._folder), page=page, before=before, after={**unsaved}))
        return StateFile(page, saved | unsaved)

    def _documents(self) -> Document:
        top = outline_of(self._tree.sizes, self._tree.name, with_tables=False).top
        files = [entry.file for entry in top.walk() if entry.file]
        if len(files) > MAX_PAGES or sum(self._tree.sizes[file] for file in files) > MAX_TEXT_BYTES:
            limits = f"{MAX_PAGES:,} documents or {MAX_TEXT_BYTES >> 20} MiB of them"
            raise InvalidInput(f'"{self._tree.name}" holds over {limits}. Sync it in parts.')
        return read_documents(self._tree, top)

    def _refuse_own_export(self, top: Document) -> None:
        """`export` writes a page beside the folder of its subpages, so the page would become its own subpage."""
        only = top.children[0] if len(top.children) == 1 and not top.entry.file else None
        if only and only.entry.is_beside_its_folder and only.title == tidy_title(self._top.title):
            raise InvalidInput(
                f'"{only.path}" would become a subpage of {self._top.label}, and seems to be that page itself. '
                f'Sync the folder "{only.entry.folder}" beside it, or an empty one. '
                "If a subpage is meant, add an index.md."
            )

    def _site(self, pairs: Pairs) -> Site:
        keys = {record.id: record.key for record in pairs.gone} | {pair.page_id: pair.key for pair in pairs.every}
        titles = {pair.page_id: holder.title for pair in pairs.every if (holder := pair.page or pair.document)}
        marker = Marker(keys.get, lambda page_id: titles.get(page_id, "Untitled"))
        present = {document.path: pair.page_id for document, pair in pairs.of_document.items() if document}
        without_files = [*pairs.gone, *(pair.record for pair in pairs.every if pair.record and not pair.document)]
        deleted: dict[PurePosixPath, str] = {
            record.file: record.id for record in without_files if record.file and record.file not in present
        }
        site = Site(self._draft.session, self._tree, marker, Anchors(), present, deleted)
        for pair in pairs.of_document.values():
            if pair.document and pair.document.text.page.values:
                site.learn(pair.page_id, pair.document.text.page.values)
        return site

    async def _verdicts(self, comparer: Comparer, pairs: Pairs) -> list[Verdict]:
        verdicts: list[Verdict] = []
        for start in range(0, len(pairs.every), PAGES_AT_A_TIME):
            verdicts += await each(comparer.verdict, pairs.every[start : start + PAGES_AT_A_TIME])
            self._draft.session.api.activity.report(len(verdicts), len(pairs.every), "pages compared")
        return verdicts

    def _save_state_last(self, state: StateFile | None, notes: list[Amendment]) -> None:
        """Only the records that change are part of the step, and with none there is no step."""
        records = state.records if state else {}

        def is_news(note: Amendment) -> bool:
            record = records.get(note.key)
            return record is None or record != (note.fields if note.starts_record else record | note.fields)

        changing = {note.key for note in notes if is_news(note)}
        plan = self._draft.plan
        if changing or plan.steps:
            before = {key: records.get(key) for key in sorted(changing)}
            news = [note for note in notes if note.key in changing]
            plan.steps.append(SaveState(folder=str(self._folder), page=self._top.id, before=before, amendments=news))
        plan.touches |= {str(self._folder), self._top.id}

    def _tidy_up(self, proofs: Proofs, pages: PageTree) -> None:
        proofs.pages = {page_id: proof for page_id, proof in proofs.pages.items() if page_id in pages.pages}
        proofs.save(self._state_folder, self._top.id)
        KeptFiles(self._state_folder).forget_old()
