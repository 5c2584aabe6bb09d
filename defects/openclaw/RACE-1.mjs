// With `truncateAfterCompaction`, a run that queues behind one that compacts is written to the transcript from before.
// It is answered, though runs are "serialized per session key", and the session never has it.
import { spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { mkdtempSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { resolve } from "node:path";
import { json } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";

const [PORT, KEY] = [18789, "agent:main:chat"];
let overflow, lastRequest;
const model = createServer(async (request, response) => {
  lastRequest = JSON.stringify(await json(request));
  if (overflow) {
    await overflow();
    const error = { code: "context_length_exceeded", message: "This model's maximum context length is 128000 tokens." };
    return response.writeHead(400).end(JSON.stringify({ error }));
  }
  const choice = { index: 0, delta: { role: "assistant", content: "Noted. ".repeat(50) }, finish_reason: "stop" };
  response.setHeader("Content-Type", "text/event-stream");
  response.end(`data: ${JSON.stringify({ choices: [choice] })}\n\ndata: [DONE]\n\n`);
});
await once(model.listen(0, "127.0.0.1"), "listening");

const store = resolve(mkdtempSync("store-"));
const fake = { baseUrl: `http://127.0.0.1:${model.address().port}`, apiKey: "dummy", api: "openai-completions" };
const compaction = { mode: "default", truncateAfterCompaction: true, keepRecentTokens: 50 };
const settings = {
  update: { checkOnStart: false },
  plugins: { enabled: false },
  gateway: { mode: "local", port: PORT, auth: { mode: "token", token: "dummy" } },
  agents: { defaults: { model: { primary: "fake/m" }, workspace: process.cwd(), skipBootstrap: true, compaction } },
  models: { mode: "replace", providers: { fake: { ...fake, models: [{ id: "m", name: "m" }] } } },
};
writeFileSync(`${store}/openclaw.json`, JSON.stringify(settings));
const env = { ...process.env, OPENCLAW_STATE_DIR: store, OPENCLAW_CONFIG_PATH: `${store}/openclaw.json` };
const command = ["node_modules/openclaw/openclaw.mjs", "gateway", "run"];
const gateway = spawn(process.execPath, command, { env, stdio: ["ignore", 2, 2] });
while (!(await fetch(`http://127.0.0.1:${PORT}/readyz`).catch(() => ({}))).ok) await sleep(200);

const socket = new WebSocket(`ws://127.0.0.1:${PORT}`);
await once(socket, "message");
const waiting = [];
socket.onmessage = ({ data }) => {
  const { type, id, payload } = JSON.parse(data);
  if (type === "res" && payload?.status !== "accepted") waiting[id](payload);
};
const call = (method, params) =>
  new Promise((done) => socket.send(JSON.stringify({ type: "req", id: `${waiting.push(done) - 1}`, method, params })));
const say = (message) => call("agent", { sessionKey: KEY, message, idempotencyKey: randomUUID() });
const client = { id: "gateway-client", version: "1", platform: "linux", mode: "backend" };
const operator = { role: "operator", scopes: ["operator.admin"], auth: { token: "dummy" } };
await call("connect", { minProtocol: 3, maxProtocol: 4, client, ...operator });

for (const word of ["one", "two", "three"]) await say(word);
let queued;
overflow = () => {
  [overflow, queued] = [undefined, say("book the flight")];
  return sleep(3000);
};
await say("four");
const { status } = await queued;
const stored = JSON.stringify(await call("sessions.get", { key: KEY }));
await say("five");
gateway.kill();

const isKept = stored.includes("book the flight") || lastRequest.includes("book the flight");
if (status !== "ok" || !stored.includes("four") || isKept) process.exit(1);
console.log("DEFECT: a queued message was answered, and is neither in the session nor in the next turn's request");
process.exit();
