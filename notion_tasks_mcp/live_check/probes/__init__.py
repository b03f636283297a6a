"""One probe for each assumption about Notion that no recording settles. docs/assumptions.md lists them."""

from notion_tasks_mcp.live_check.probes import blocks, pages, queries, schemas, search, views
from notion_tasks_mcp.live_check.probes.declaration import Probe

PROBES = {
    value.name: value
    for module in (search, queries, schemas, views, pages, blocks)
    for value in vars(module).values()
    if isinstance(value, Probe)
}
