// A session's file is read with `readline`, which on Node.js 24 also ends a line at U+2028.
// After `session/load`, a message with that character is gone from the model's context.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { createServer } from "node:http";
import { createInterface } from "node:readline";
import { json } from "node:stream/consumers";

const requests = [];
const model = createServer(async (request, response) => {
  const body = JSON.stringify(await json(request));
  requests.push(body);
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
  const waiting = [];
  createInterface(child.stdout).on("line", (line) => {
    if (!line.startsWith("{") || !line.endsWith("}")) return; // this reader splits the replay at U+2028 too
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
const { sessionId } = await first.call("session/new", where);
for (const text of ["PLAIN", "SPLIT\u2028HERE", "LAST"]) await first.say(sessionId, text);
const known = () => ["PLAIN", "SPLIT", "LAST"].filter((word) => requests.at(-1).includes(word));
const before = known();
await first.stop();

const second = await start();
await second.call("session/load", { ...where, sessionId });
await second.say(sessionId, "hello again");
await second.stop();
model.close();

if (before.length !== 3 || `${known()}` !== "PLAIN,LAST") throw new Error(`not seen: [${before}], then [${known()}]`);
console.log(`DEFECT: the model gets [${before}] before a restart, and [${known()}] after it`);
