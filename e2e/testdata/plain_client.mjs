// Starts remit's entry as Roo Code and Claude Desktop do, and relays calls from standard input, a JSON line each.
// It declares no capability, passes on the SDK's bare environment, and shows only the tool list and each result's text.
import { readFileSync } from "node:fs";
import { createInterface } from "node:readline";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { getDefaultEnvironment, StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";

const [name, settings, cwd] = process.argv.slice(2);
let text = readFileSync(settings, "utf8");
if (name !== "claude-desktop") {
  text = text.replace(/\$\{env:(\w+)\}/g, (placeholder, variable) => process.env[variable] ?? placeholder);
}
const { command, args, env } = JSON.parse(text).mcpServers.remit;
const client = new Client({ name, version: "1" }, { capabilities: {} });
await client.connect(new StdioClientTransport({ command, args, cwd, env: { ...getDefaultEnvironment(), ...env } }));

console.log(JSON.stringify((await client.listTools()).tools));
for await (const line of createInterface({ input: process.stdin })) {
  const { content } = await client.callTool(JSON.parse(line));
  console.log(JSON.stringify(content.map((part) => part.text).join("\n")));
}
await client.close();
