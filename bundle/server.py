"""The entry point of the Claude Desktop bundle, whose format asks for a script."""

import sys

from notion_tasks_mcp.cli import main

sys.exit(main())
