// `session/load` reads a session's file twice, and records the removal of every message that only the second read has.
// So a mere load erases turns that another process completes meanwhile. No kill is needed.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { createServer } from "node:http";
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

async function start() {
  const child = spawn("node_modules/.bin/gemini", ["--acp"], { stdio: ["pipe", "pipe", "inherit"] });
  process.on("exit", () => child.kill("SIGKILL"));
  const [waiting, updates] = [[], []];
  createInterface(child.stdout).on("line", (line) => {
    const { id, method, params, result, error } = JSON.parse(line);
    if (method === "session/update") updates.push(params.update);
    else if (!method) waiting[id](result ?? { error });
  });
  const call = (method, params) =>
    new Promise((done) => {
      child.stdin.write(`${JSON.stringify({ jsonrpc: "2.0", id: waiting.push(done) - 1, method, params })}\n`);
    });
  await call("initialize", { protocolVersion: 1, clientCapabilities: {} });
  const say = (sessionId, text) => call("session/prompt", { sessionId, prompt: [{ type: "text", text }] });
  return { call, say, updates, stop: () => Promise.all([once(child, "exit"), child.stdin.end()]) };
}

const where = { cwd: process.cwd(), mcpServers: [] };
const LOADS = 5;
const writer = await start();
const reader = await start();

async function converse(name, loadsMeanwhile) {
  const { sessionId } = await writer.call("session/new", where);
  const load = () => reader.call("session/load", { ...where, sessionId });
  const acknowledged = [];
  async function takeTurn() {
    const text = `#${name} ${acknowledged.length}#`;
    const { stopReason } = await writer.say(sessionId, text);
    if (stopReason !== "end_turn") throw new Error(`${text} failed`);
    acknowledged.push(text);
  }
  await takeTurn();
  for (let round = 0; round < LOADS; round++) {
    let isLoading = true;
    const loading = load().then(() => (isLoading = false));
    if (!loadsMeanwhile) await loading;
    do await takeTurn();
    while (isLoading);
  }
  return { sessionId, acknowledged };
}

const control = await converse("between", false);
const raced = await converse("meanwhile", true);
await Promise.all([writer.stop(), reader.stop()]);

const later = await start();
for (const { sessionId } of [control, raced]) await later.call("session/load", { ...where, sessionId });
await setTimeout(2000); // the replay may follow the answer
await later.stop();
model.close();

const replay = JSON.stringify(later.updates);
const lost = ({ acknowledged }) => acknowledged.filter((text) => !replay.includes(text)).length;
const isLoaded = replay.includes(raced.acknowledged[0]);
if (lost(control) || !isLoaded || !lost(raced)) throw new Error(`not seen: ${lost(control)} and ${lost(raced)} lost`);
console.log(`DEFECT: ${LOADS} loads in another process erased ${lost(raced)} of ${raced.acknowledged.length} turns`);
