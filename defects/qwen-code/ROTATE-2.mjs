// The record of a compaction holds the live history, not a copy, and is only serialized when its write comes up.
// If the retry after an overflow is answered before that, its reply is stored twice, and sent twice after a restart.
// It is a race between the disk and the model, so each append here takes 0.2 s. In the control, the model is slower.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { resolve } from "node:path";
import { createInterface } from "node:readline";
import { json } from "node:stream/consumers";
import { setTimeout } from "node:timers/promises";

const TRIES = 2;
const SLOW_DISK = `const { promises } = require("node:fs");
const { appendFile } = promises;
promises.appendFile = (...all) => new Promise((done) => setTimeout(done, 200)).then(() => appendFile(...all));`;
const OVERFLOW =
  "This model's maximum context length is 128000 tokens. However, your messages resulted in 130000 tokens.";
let [sent, isRetry, pause] = ["", false, 0];
const model = createServer(async (request, response) => {
  const { messages } = await json(request);
  const last = JSON.stringify(messages.at(-1));
  const isSummary = last.includes("<analysis>");
  if (!isSummary && last.includes("OVERFLOWS")) {
    response.writeHead(400, { "Content-Type": "application/json" });
    return response.end(JSON.stringify({ error: { code: "context_length_exceeded", message: OVERFLOW } }));
  }
  if (isRetry) await setTimeout(pause);
  const content = isSummary ? "<state_snapshot>SUMMARY</state_snapshot>" : isRetry ? "RETRIED" : "ok";
  [sent, isRetry] = [JSON.stringify(messages), isSummary];
  const tokens = isSummary ? 125_000 : 1000;
  const usage = { prompt_tokens: tokens, completion_tokens: 10, total_tokens: tokens + 10 };
  const choices = [{ index: 0, delta: { role: "assistant", content }, finish_reason: "stop" }];
  response.setHeader("Content-Type", "text/event-stream");
  response.end(`data: ${JSON.stringify({ choices, usage })}\n\ndata: [DONE]\n\n`);
});
await once(model.listen(0, "127.0.0.1"), "listening");
const url = `http://127.0.0.1:${model.address().port}`;
Object.assign(process.env, { OPENAI_BASE_URL: url, OPENAI_API_KEY: "dummy", OPENAI_MODEL: "fake" });
process.env.QWEN_RUNTIME_DIR = resolve(mkdtempSync("store-"));
writeFileSync("slow-disk.cjs", SLOW_DISK);
process.env.NODE_OPTIONS = `--require "${resolve("slow-disk.cjs")}"`;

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
  const say = (sessionId, text) => call("session/prompt", { sessionId, prompt: [{ type: "text", text }] });
  return { call, say, stop: () => Promise.all([once(child, "exit"), child.stdin.end()]) };
}

const where = { cwd: process.cwd(), mcpServers: [] };
async function copiesSent(agent, sessionId) {
  await agent.say(sessionId, "next");
  return sent.split("RETRIED").length - 1;
}

const first = await start();
const [ids, live, resumed] = [[], [], []];
for (pause of [3000, ...Array(TRIES).fill(0)]) {
  const { sessionId } = await first.call("session/new", where);
  for (const text of ["one", "OVERFLOWS"]) await first.say(sessionId, text);
  ids.push(sessionId);
  live.push(await copiesSent(first, sessionId));
}
await first.stop();

const second = await start();
for (const sessionId of ids) {
  await second.call("session/load", { ...where, sessionId });
  resumed.push(await copiesSent(second, sessionId));
}
await second.stop();
model.close();

const [control, ...tries] = resumed;
const doubled = tries.filter((copies) => copies === 2).length;
const isSound = [...live, control].every((copies) => copies === 1);
if (!isSound || !doubled) throw new Error(`not seen: [${live}], [${resumed}]`);
console.log(`DEFECT: in ${doubled} of ${TRIES} sessions the retry's reply is sent once, but twice after a restart`);
