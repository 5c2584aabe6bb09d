// The cleanup at each start deletes a session whose first line is torn, with all its intact messages.
// The manual says that it never deletes one that is newer than `minRetention`, a day by default.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { homedir } from "node:os";
import { createInterface } from "node:readline";
import { setTimeout } from "node:timers/promises";

const model = createServer(async (request, response) => {
  await request.toArray();
  const candidates = [{ content: { role: "model", parts: [{ text: "ok" }] }, finishReason: "STOP" }];
  const reply = JSON.stringify({ candidates });
  response.end(request.url.includes("alt=sse") ? `data: ${reply}\n\n` : reply);
});
await once(model.listen(0, "127.0.0.1"), "listening");
process.env.GOOGLE_GEMINI_BASE_URL = `http://127.0.0.1:${model.address().port}`;
process.env.GEMINI_API_KEY = "dummy";

const store = `${process.env.GEMINI_CLI_HOME ?? homedir()}/.gemini/tmp`;
const filesWith = (text) =>
  readdirSync(store, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map(({ parentPath, name }) => `${parentPath}/${name}`)
    .filter((path) => readFileSync(path, "utf8").includes(text));

async function start() {
  const child = spawn("node_modules/.bin/gemini", ["--acp"], { stdio: ["pipe", "pipe", "inherit"] });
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
  const say = (sessionId, text) => call("session/prompt", { sessionId, prompt: [{ type: "text", text }] });
  return { call, say, stop: () => Promise.all([once(child, "exit"), child.stdin.end()]) };
}

const where = { cwd: process.cwd(), mcpServers: [] };
const first = await start();
for (const text of ["#sound#", "#torn#"]) await first.say((await first.call("session/new", where)).sessionId, text);
await first.stop();

for (const path of filesWith("#torn#")) {
  const [header, ...records] = readFileSync(path, "utf8").split("\n");
  writeFileSync(path, [header.slice(0, header.length / 2), ...records].join("\n"));
}
const stored = () => ["sound", "torn"].filter((word) => filesWith(`#${word}#`).length);
const before = stored();

const second = await start();
await setTimeout(3000); // the cleanup runs in the background
await second.stop();
model.close();

if (before.length !== 2 || `${stored()}` !== "sound") throw new Error(`not seen: [${before}], then [${stored()}]`);
console.log(`DEFECT: the store has the prompts [${before}], and after a start that opens no session [${stored()}]`);
