"""The MCP server: tool definitions and transports."""
