// After `thread/revert`, `thread/list` has the thread twice.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { resolve } from "node:path";
import { createInterface } from "node:readline";
import { setTimeout } from "node:timers/promises";

const model = createServer((request, response) => {
  const item = { type: "message", id: "reply", role: "assistant", content: [{ type: "output_text", text: "ok" }] };
  const events = [{ type: "response.output_item.done", item }, { type: "response.completed", response: { id: "1" } }];
  response.setHeader("Content-Type", "text/event-stream");
  request.resume().on("end", () => response.end(events.map((event) => `data: ${JSON.stringify(event)}\n\n`).join("")));
});
await once(model.listen(0, "127.0.0.1"), "listening");
process.env.CODEX_HOME = resolve(mkdtempSync("store-"));
writeFileSync(
  `${process.env.CODEX_HOME}/config.toml`,
  `model = "fake"
  model_provider = "fake"
  model_providers.fake = { name = "fake", base_url = "http://127.0.0.1:${model.address().port}" }
  analytics.enabled = false
  features = { apps = false, plugins = false, remote_plugin = false, daemon_auto_start = false }`,
);

const server = spawn("node_modules/.bin/codex", ["app-server"], { stdio: ["pipe", "pipe", "inherit"] });
const waiting = [];
createInterface(server.stdout).on("line", (line) => {
  const { id, method, result, error } = JSON.parse(line);
  if (method) server.emit(`codex ${method}`);
  else waiting[id]?.(result ?? { error });
});
const send = (message) => server.stdin.write(`${JSON.stringify(message)}\n`);
const call = (method, params) => new Promise((done) => send({ id: waiting.push(done) - 1, method, params }));
const startTurn = (threadId, text) => call("turn/start", { threadId, input: [{ type: "text", text }] });
const say = (threadId, text) => Promise.all([once(server, "codex turn/completed"), startTurn(threadId, text)]);

await call("initialize", { clientInfo: { name: "example", version: "1" } });
send({ method: "initialized" });
const { thread } = await call("thread/start", { cwd: process.cwd() });
const [, { turn }] = await say(thread.id, "taken back");
await setTimeout(1000);
await call("thread/revert", { threadId: thread.id, beforeTurnId: turn.id });
await say(thread.id, "said instead");
const { data } = await call("thread/list", { cwd: process.cwd() });
server.stdin.end();
model.close();

if (data.filter(({ id }) => id === thread.id).length < 2) process.exit(1);
console.log(`DEFECT: thread/list has the ids [${data.map(({ id }) => id)}]`);
