// Over ACP, `session/list` in a fresh process gives the newest 100 sessions and no cursor for the rest.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync } from "node:fs";
import { resolve } from "node:path";
import { createInterface } from "node:readline";

const program = resolve(`node_modules/opencode-${process.platform}-${process.arch}/bin/opencode`);
process.env.XDG_DATA_HOME = resolve(mkdtempSync("store-"));

async function start() {
  const child = spawn(program, ["acp"], { stdio: ["pipe", "pipe", "inherit"] });
  process.on("exit", () => child.kill("SIGKILL"));
  const waiting = [];
  createInterface(child.stdout).on("line", (line) => {
    const { id, method, result, error } = JSON.parse(line);
    if (!method) waiting[id](result ?? { error });
  });
  const call = (method, params) =>
    new Promise((done) => {
      child.stdin.write(`${JSON.stringify({ jsonrpc: "2.0", id: waiting.push(done) - 1, method, params })}\n`);
    });
  await call("initialize", { protocolVersion: 1, clientCapabilities: {} });
  return { call, stop: () => Promise.all([once(child, "exit"), child.stdin.end()]) };
}

const cwd = process.cwd();
const writer = await start();
const made = new Set();
for (let count = 0; count < 110; count++) {
  made.add((await writer.call("session/new", { cwd, mcpServers: [] })).sessionId);
}
await writer.stop();

const [reader, listed] = [await start(), []];
let cursor;
do {
  const page = await reader.call("session/list", { cwd, cursor });
  listed.push(...page.sessions);
  cursor = page.nextCursor;
} while (cursor);
await reader.stop();

if (made.size !== 110 || listed.length >= made.size) process.exit(1);
console.log(`DEFECT: of ${made.size} sessions, a fresh process lists ${listed.length} and gives no cursor for more`);
