"""The values that a change of schema would destroy: refused unasked, and kept for undo where that is cheap."""

from dataclasses import dataclass, replace

from notion_tasks_mcp.changes.steps import Update
from notion_tasks_mcp.document.richtext import fold
from notion_tasks_mcp.drafting.draft import Draft
from notion_tasks_mcp.drafting.page_properties import restorable_values
from notion_tasks_mcp.drafting.schema.resolving import PropertyChange
from notion_tasks_mcp.errors import InvalidInput, counted, listing
from notion_tasks_mcp.notion.objects import Page
from notion_tasks_mcp.properties.definitions import reverse_name, type_in
from notion_tasks_mcp.properties.property_types import traits_of
from notion_tasks_mcp.properties.schema import Field
from notion_tasks_mcp.properties.values import body_of, request_body
from notion_tasks_mcp.rows.holding import rows_holding

MAX_ROWS_KEPT = 200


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

    @property
    def can_be_cleared(self) -> bool:
        """A cleared status holds its default, which a retyping would turn into a value that the row never had."""
        is_retyped = self.change.after is not None and self.field.notion_type not in self.change.after
        return self.field.traits.writable and not (self.field.type == "status" and is_retyped)

    @property
    def extent(self) -> str:
        return f"over {MAX_ROWS_KEPT} rows" if len(self.rows) > MAX_ROWS_KEPT else counted(len(self.rows), "row")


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


async def clearing_steps(draft: Draft, source_id: str, losses: list[Loss], *, drop_data: bool) -> list[Update]:
    """Steps that empty the rows before the schema changes, so that an undo, which runs backwards, refills them."""
    real = [loss for loss in [await _measured(draft, source_id, loss) for loss in losses] if loss.rows]
    unseen = [loss.what for loss in losses if await _hides_values(draft, loss.field)]
    unknown = [loss.what for loss in losses if loss.field.type == "unknown"]
    if (real or unseen or unknown) and not drop_data:
        risks = [f"{loss.what} (values in {loss.extent})" for loss in real]
        risks += (f"{what} (its links lead to a database that is not shared)" for what in unseen)
        risks += (f"{what} (its values are of a type that cannot be read here)" for what in unknown)
        raise InvalidInput(
            f"Data is at stake in {listing(risks, 6, '; ')}. Nothing was changed. Repeat with dropData: true to go "
            "ahead, or first copy the values to a new property."
        )
    draft.notes += (f"undo cannot bring back the links lost in {what}." for what in unseen)
    draft.notes += (f"undo cannot bring back the values lost in {what}." for what in unknown)
    steps: dict[str, Update] = {}
    for loss in (loss for loss in real if not loss.keeps_values):
        rows = {*steps, *(row.id for row in loss.rows)}
        if len(rows) > MAX_ROWS_KEPT or not loss.can_be_cleared:
            draft.notes.append(f"undo cannot bring back the values lost in {loss.what} ({loss.extent}).")
            continue
        draft.plan.say("clear", f"{listing(loss.options, 5) or loss.field.name + ' values'} in {loss.extent}.")
        for row in loss.rows:
            blank = Update(kind="page", id=row.id, title=row.title, source_id=source_id, body={}, before={})
            await _clear(draft, steps.setdefault(row.id, blank), row, loss)
    if steps:
        draft.notes.append("Rows in the trash lose theirs too, and undo cannot bring those back.")
    draft.plan.touches |= steps.keys()
    return list(steps.values())


async def _measured(draft: Draft, source_id: str, loss: Loss) -> Loss:
    rows = await rows_holding(draft.session, source_id, loss.field, MAX_ROWS_KEPT + 1, loss.options)
    return replace(loss, rows=tuple(rows))


async def _hides_values(draft: Draft, field: Field) -> bool:
    return field.target is not None and await draft.session.objects.source(field.target) is None


async def _clear(draft: Draft, step: Update, row: Page, loss: Loss) -> None:
    """The property goes by its new name, since renames come first."""
    field, left = loss.field, request_body(loss.field.traits.shape, None)
    if loss.options and field.is_list:
        left = [{"name": held["name"]} for held in body_of(row.value(field)) if held["name"] not in loss.options]
    step.body.setdefault("properties", {})[loss.change.name] = {field.type: left}
    for value in (await restorable_values(draft, row, {field.name: {}})).values():
        step.before.setdefault("properties", {})[loss.change.name] = value
