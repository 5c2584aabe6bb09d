// Only the text of an ACP prompt is recorded. Its image is sent with later turns until the process ends, and no more.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync } from "node:fs";
import { createServer } from "node:http";
import { resolve } from "node:path";
import { createInterface } from "node:readline";
import { text } from "node:stream/consumers";

let hadImage;
const model = createServer(async (request, response) => {
  const body = await text(request);
  if (body.includes("ASKED-AGAIN")) hadImage ??= body.includes("data:image/");
  const choices = [{ index: 0, delta: { role: "assistant", content: "ok" }, finish_reason: "stop" }];
  response.setHeader("Content-Type", "text/event-stream");
  response.end(`data: ${JSON.stringify({ choices })}\n\ndata: [DONE]\n\n`);
});
await once(model.listen(0, "127.0.0.1"), "listening");
const url = `http://127.0.0.1:${model.address().port}`;
Object.assign(process.env, { OPENAI_BASE_URL: url, OPENAI_API_KEY: "dummy", OPENAI_MODEL: "fake" });
process.env.QWEN_RUNTIME_DIR = resolve(mkdtempSync("store-"));

async function start() {
  const cli = "node_modules/@qwen-code/qwen-code/cli.js";
  const child = spawn("node", [cli, "--acp"], { stdio: ["pipe", "pipe", "inherit"] });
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
  const say = (sessionId, text, ...more) =>
    call("session/prompt", { sessionId, prompt: [{ type: "text", text }, ...more] });
  return { call, say, stop: () => Promise.all([once(child, "exit"), child.stdin.end()]) };
}

const data = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg==";
const where = { cwd: process.cwd(), mcpServers: [] };
const first = await start();
const { sessionId } = await first.call("session/new", where);
await first.say(sessionId, "What is this?", { type: "image", mimeType: "image/png", data });
await first.say(sessionId, "ASKED-AGAIN");
const before = hadImage;
await first.stop();

hadImage = undefined;
const second = await start();
await second.call("session/load", { sessionId, ...where });
await second.say(sessionId, "And now?");
await second.stop();
model.close();

if (before !== true || hadImage !== false) throw new Error(`not seen: ${before} before the restart, ${hadImage} after`);
console.log("DEFECT: the model is sent an earlier image before a restart, and not after it");
