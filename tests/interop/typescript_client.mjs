// Lists and calls tools with the TypeScript SDK. Arguments: `stdio COMMAND ARG...` or `http URL SECRET`.
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";

const [kind, target, ...rest] = process.argv.slice(2);
const transport =
  kind === "stdio"
    ? new StdioClientTransport({ command: target, args: rest })
    : new StreamableHTTPClientTransport(new URL(target), {
        requestInit: { headers: { Authorization: `Bearer ${rest[0]}` } },
      });

const client = new Client({ name: "interop", version: "1" });
await client.connect(transport);
const call = (name, action, params) => client.callTool({ name, arguments: { action, params } });
const tools = (await client.listTools()).tools.map((tool) => tool.name);
await call("notion_write", "createPage", { parent: "Reports", title: "From Node", markdown: "Héllo 🌱" });
const read = await call("notion_read", "getPage", { page: "From Node" });
await call("notion_write", "undo", {});
const gone = await call("notion_read", "getPage", { page: "From Node" });
await client.close();
console.log(JSON.stringify({ tools, read: read.content[0].text, gone: gone.isError }));
