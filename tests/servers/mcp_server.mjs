// An MCP server on the official SDK, with one tool for each thing that a server may do.
import { readFileSync, writeFileSync } from "node:fs";
import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import { StdioServerTransport } from "@modelcontextprotocol/sdk/server/stdio.js";
import { z } from "zod";

const server = new McpServer({ name: "test", version: "1.0.0" });
const say = (text) => ({ content: [{ type: "text", text }] });
let calls = 0;

server.registerTool(
  "swap",
  { description: "Replaces a file's text.", inputSchema: { path: z.string(), text: z.string().nullable() } },
  async ({ path, text }) => {
    await server.server.ping();
    const old = readFileSync(path, "utf8");
    writeFileSync(path, text);
    return say(`call ${++calls}: ${old}`);
  },
);
server.registerTool("show.env", {}, () => say(JSON.stringify(process.env)));
server.registerTool("die", {}, () => {
  console.error("out of luck");
  process.exit(1);
});
server.connect(new StdioServerTransport());
