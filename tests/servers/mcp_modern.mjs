// An MCP server on the official SDK for revision 2026-07-28. Its argument says whether it also
// serves older clients.
import { McpServer } from "@modelcontextprotocol/server";
import { serveStdio } from "@modelcontextprotocol/server/stdio";

serveStdio(
  () => {
    const server = new McpServer({ name: "test", version: "1.0.0" });
    server.registerTool("show.env", {}, () => ({ content: [{ type: "text", text: "PATH" }] }));
    return server;
  },
  { legacy: process.argv[2] },
);
