// If the model gives no summary, a compaction succeeds, and takes the last reply of the thread for its summary.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { resolve } from "node:path";
import { createInterface } from "node:readline";

let lastRequest, reply;
const model = createServer(async (request, response) => {
  lastRequest = Buffer.concat(await request.toArray()).toString();
  const item = { type: "message", id: "reply", role: "assistant", content: [{ type: "output_text", text: reply }] };
  const events = [{ type: "response.output_item.done", item }, { type: "response.completed", response: { id: "1" } }];
  response.setHeader("Content-Type", "text/event-stream");
  response.end(events.slice(reply ? 0 : 1).map((event) => `data: ${JSON.stringify(event)}\n\n`).join(""));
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
for (reply of ["#first reply#", "#second reply#"]) await say(thread.id, "go on");
reply = "";
await Promise.all([once(server, "codex turn/completed"), call("thread/compact/start", { threadId: thread.id })]);
reply = "ok";
await say(thread.id, "what did you say first?");
server.stdin.end();
model.close();

const summary = JSON.parse(lastRequest).input.find((item) => JSON.stringify(item).includes("#second reply#"));
if (lastRequest.includes("#first reply#") || summary?.role !== "user") process.exit(1);
console.log("DEFECT: after an empty summary the first reply is gone, and the second stands in the summary's place");
