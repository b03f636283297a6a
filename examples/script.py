"""A plain script: count a database's rows by a property. Usage: script.py DATABASE PROPERTY"""

import asyncio
import os
import sys

from notion_tasks_mcp import NotionTasksError, Workspace


async def main(database: str, column: str) -> None:
    base_url = os.environ.get("NOTION_BASE_URL", "https://api.notion.com")
    async with Workspace(os.environ.get("NOTION_TOKEN"), base_url=base_url, read_only=True) as notion:
        sql = f'select "{column}" as value, count(*) as rows from "{database}" group by 1 order by 2 desc'
        result = await notion.run("queryDatabase", {"sql": sql})
    for row in result.data["rows"]:
        print(f"{row['rows']:>5}  {row['value']}")


if __name__ == "__main__":
    try:
        asyncio.run(main(*sys.argv[1:]))
    except NotionTasksError as error:
        sys.exit(str(error))
