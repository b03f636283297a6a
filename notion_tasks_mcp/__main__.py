import sys

from notion_tasks_mcp.cli import main

sys.exit(main())
