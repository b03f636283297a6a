"""The values that a change of schema would destroy: refused unasked, and kept for undo."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from urllib.parse import unquote

from notion_tasks_mcp.changes.schema_confirming import Drop
from notion_tasks_mcp.changes.steps import Update
from notion_tasks_mcp.document.richtext import fold
from notion_tasks_mcp.drafting.draft import Draft
from notion_tasks_mcp.drafting.page_properties import restorable_values
from notion_tasks_mcp.drafting.schema.resolving import PropertyChange
from notion_tasks_mcp.drafting.schema.text_links import TextLinks, linking_steps, links_from_text
from notion_tasks_mcp.errors import InvalidInput, counted, listing
from notion_tasks_mcp.notion.objects import Page
from notion_tasks_mcp.properties.definitions import reverse_name, type_in
from notion_tasks_mcp.properties.property_types import traits_of
from notion_tasks_mcp.properties.schema import Field
from notion_tasks_mcp.properties.values import body_of, request_body
from notion_tasks_mcp.result import Lasting
from notion_tasks_mcp.rows.holding import rows_holding

# Past this many rows, a refusal does not count on.
ROWS_COUNTED = 200


@dataclass
class Loss:
    change: PropertyChange
    field: Field
    what: str
    """Such as "removing Notes"."""
    options: tuple[str, ...] = ()
    keeps_values: bool = False
    """The rows need no clearing: what they hold in this property survives."""
    rows: tuple[Page, ...] = ()
    links: TextLinks | None = None
    """For text that becomes a relation."""

    @property
    def needs_clearing(self) -> bool:
        """Notion converts a retyped property's values as it sees fit, and undo could not tell them from new ones.

        Text that becomes a relation stays to the last, so that a call which stops early can be made again.
        """
        return self.change.after is not None and not self.options and self.links is None

    @property
    def can_be_cleared(self) -> bool:
        """A cleared status holds its default, which a retyping would turn into a value that the row never had."""
        is_retyped = self.change.after is not None and self.field.notion_type not in self.change.after
        can_be_refilled = self.field.traits.writable and self.field.traits.creatable
        return can_be_refilled and not (self.field.type == "status" and is_retyped)


def loss_of(change: PropertyChange) -> Loss | None:
    """What a change may destroy, if rows hold anything there."""
    if not (change.old and change.before):
        return None
    old, name = change.old, change.old.name
    if change.after is None:
        return Loss(change, old, f"removing {name}")
    kind = type_in(change.after)
    held, wanted = change.before[old.notion_type], change.after[kind]
    kept = {fold(option["name"]) for option in wanted.get("options", ())}
    gone = tuple(option for option in old.options if fold(option) not in kept)
    if kind != old.notion_type:
        carries_over = old.traits.shape == "option" and traits_of(kind).has_options and not gone
        return Loss(change, old, f"retyping {name}", keeps_values=carries_over)
    if held.get("data_source_id") != wanted.get("data_source_id"):
        return Loss(change, old, f"pointing {name} at another database")
    if reverse_name(held) and not reverse_name(wanted):
        return Loss(change, old, f"removing {reverse_name(held)}, the other side of {name}", keeps_values=True)
    return Loss(change, old, f"removing {listing(gone, 5)} from {name}", gone) if gone else None


async def measured(draft: Draft, source_id: str, losses: list[Loss], *, drop_data: bool) -> list[Loss]:
    """The losses that destroy values, each with the rows that hold any. Refuses them unless `drop_data` is given."""
    losses = [await _with_rows(draft, source_id, loss, drop_data) for loss in losses]
    real = [loss for loss in losses if loss.rows and loss.links is None]
    for loss in losses:
        _account_for_links(draft, loss, drop_data)
    unseen = [loss.what for loss in losses if await _hides_values(draft, loss.field)]
    unknown = [loss.what for loss in losses if loss.field.type == "unknown"]
    if (real or unseen or unknown) and not drop_data:
        risks = [f"{loss.what} (values in {_extent(loss)})" for loss in real]
        risks += (f"{what} (its links lead to a database that is not shared)" for what in unseen)
        risks += (f"{what} (its values are of a type that cannot be read here)" for what in unknown)
        raise InvalidInput(
            f"Data is at stake in {listing(risks, 6, '; ')}. Nothing was changed. Repeat with dropData: true to go "
            "ahead, or first copy the values to a new property."
        )
    draft.notes += (Lasting(f"undo cannot bring back the links lost in {what}.") for what in unseen)
    draft.notes += (Lasting(f"undo cannot bring back the values lost in {what}.") for what in unknown)
    unmakeable = [loss.field.name for loss in losses if not loss.field.traits.creatable]
    if unmakeable:
        why = "the API cannot make such a property"
        draft.notes.append(Lasting(f"undo cannot bring back {listing(unmakeable)}: {why}."))
    for loss in (loss for loss in real if not loss.keeps_values):
        extent = counted(len(loss.rows), "row")
        if loss.can_be_cleared:
            draft.plan.say("clear", f"{listing(loss.options, 5) or loss.field.name + ' values'} in {extent}.")
            draft.notes.append("Rows in the trash lose theirs too, and undo cannot bring those back.")
            draft.plan.touches |= {row.id for row in loss.rows}
        else:
            draft.notes.append(Lasting(f"undo cannot bring back the values lost in {loss.what} ({extent})."))
    return [loss for loss in losses if not loss.keeps_values and (loss.can_be_cleared or not loss.rows)]


def _account_for_links(draft: Draft, loss: Loss, drop_data: bool) -> None:
    if loss.links is None or not loss.rows:
        return
    name, unmatched = loss.field.name, loss.links.unmatched
    if unmatched and not drop_data:
        raise InvalidInput(
            f"Data is at stake in {loss.what}: not every text is one related row's title: {listing(unmatched, 6)}. "
            "Nothing was changed. Add those rows or mend the texts, or repeat with dropData: true to link the rest."
        )
    draft.plan.say("link", f"{counted(len(loss.links.by_row), 'row')} by the titles in {name}.")
    if unmatched:
        draft.plan.say("clear", f"the texts that could not be linked: {listing(unmatched, 20)}.")
    draft.notes.append(f"Rows in the trash lose their {name}, and undo cannot bring that back.")
    draft.plan.touches |= {row.id for row in loss.rows}


async def clearing_steps(draft: Draft, losses: Iterable[Loss]) -> list[Update]:
    """Steps that empty the rows. An undo runs backwards, and so refills them once the schema is as it was."""
    steps: dict[str, Update] = {}
    for loss in losses:
        for row in loss.rows:
            blank = Update(kind="page", id=row.id, title=row.title, source_id=row.source_id, body={}, before={})
            await _clear(draft, steps.setdefault(row.id, blank), row, loss)
    return list(steps.values())


async def guard(draft: Draft, source_id: str, losses: list[Loss]) -> None:
    """Tell each step that destroys values which they are, so that it keeps them and stops if there are new ones.

    The steps that turn such values into links are added here, at the end.
    """
    for step in list(draft.plan.steps):
        if isinstance(step, Update) and step.id == source_id:
            patches = step.body.get("properties", {})
            redefined = {unquote(key) for key, patch in patches.items() if patch is None or type_in(patch)}
            own = [loss for loss in losses if loss.field.id in redefined]
            step.drops = [Drop(loss.field.id, loss.what, list(loss.options)) for loss in own]
            step.implied = await clearing_steps(draft, (loss for loss in own if not loss.needs_clearing))
            for loss in own:
                step.fills += linking_steps(loss.change.name, loss.rows, loss.links) if loss.links else ()
            draft.plan.steps += (replace(fill, before={}) for fill in step.fills)


async def _with_rows(draft: Draft, source_id: str, loss: Loss, drop_data: bool) -> Loss:
    target = (loss.change.after or {}).get("relation", {}).get("data_source_id")
    if target and loss.field.type == "rich_text":
        rows = await rows_holding(draft.session, source_id, loss.field, None)
        return replace(loss, rows=tuple(rows), links=await links_from_text(draft.session, rows, loss.field, target))
    limit = None if drop_data and not loss.keeps_values else ROWS_COUNTED + 1
    return replace(loss, rows=tuple(await rows_holding(draft.session, source_id, loss.field, limit, loss.options)))


def _extent(loss: Loss) -> str:
    return f"over {ROWS_COUNTED} rows" if len(loss.rows) > ROWS_COUNTED else counted(len(loss.rows), "row")


async def _hides_values(draft: Draft, field: Field) -> bool:
    return field.target is not None and await draft.session.objects.source(field.target) is None


async def _clear(draft: Draft, step: Update, row: Page, loss: Loss) -> None:
    """The property goes by its new name, since renames come first."""
    field, left = loss.field, request_body(loss.field.traits.shape, None)
    if loss.options and field.is_list:
        step.relative.append(loss.change.name)
        left = [{"name": held["name"]} for held in body_of(row.value(field)) if held["name"] not in loss.options]
    step.body.setdefault("properties", {})[loss.change.name] = {field.type: left}
    for value in (await restorable_values(draft, row, {field.name: {}})).values():
        step.before.setdefault("properties", {})[loss.change.name] = value
