// Drives the emulator at the given URL with Notion's own JavaScript SDK, and prints the id of the page that it made.
import assert from "node:assert/strict";
import { APIErrorCode, Client, LogLevel, collectPaginatedAPI, isFullPage } from "@notionhq/client";

const [baseUrl, parentId, tasksId] = process.argv.slice(2);
assert.equal(new URL(baseUrl).hostname, "127.0.0.1");
const notion = new Client({ auth: "interop", baseUrl, notionVersion: "2026-03-11", logLevel: LogLevel.ERROR });
const text = (content) => [{ text: { content } }];

const tasks = await collectPaginatedAPI(notion.dataSources.query, {
  data_source_id: tasksId,
  filter_properties: ["title", "Status"],
});
assert.equal(tasks.filter(isFullPage).length, 300);
assert.deepEqual(Object.keys(tasks[0].properties).sort(), ["Name", "Status"]);

const page = await notion.pages.create({ parent: { page_id: parentId }, markdown: "# From the SDK\n- a\n\t- b" });
const upload = await notion.fileUploads.create({ filename: "note.txt" });
await notion.fileUploads.send({
  file_upload_id: upload.id,
  file: { filename: "note.txt", data: new Blob(["hello"], { type: "text/plain" }) },
});
const { results } = await notion.blocks.children.append({
  block_id: page.id,
  children: [{ file: { file_upload: { id: upload.id } } }],
});
assert.equal(await (await fetch(results[0].file.file.url)).text(), "hello");

const database = await notion.databases.create({
  parent: { type: "page_id", page_id: page.id },
  title: text("Plants"),
  initial_data_source: { properties: { Name: { title: {} } } },
});
const view = await notion.views.create({
  database_id: database.id,
  data_source_id: database.data_sources[0].id,
  name: "List",
  type: "list",
});
assert.equal((await notion.views.queries.create({ view_id: view.id })).total_count, 0);

await assert.rejects(
  notion.blocks.children.append({ block_id: page.id, children: [{ paragraph: { rich_text: text("x".repeat(2001)) } }] }),
  { code: APIErrorCode.ValidationError },
);
await assert.rejects(notion.dataSources.retrieve({ data_source_id: database.id }), {
  code: APIErrorCode.ObjectNotFound,
});
console.log(page.id);
