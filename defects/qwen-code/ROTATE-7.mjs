// When it compacts before sending a prompt, a later process leaves that prompt out of the model's context.
// The prompt is not in the summary either. The control is the prompt after it, which is kept.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync } from "node:fs";
import { createServer } from "node:http";
import { resolve } from "node:path";
import { createInterface } from "node:readline";
import { json } from "node:stream/consumers";

const [requests, summarized] = [[], []];
const model = createServer(async (request, response) => {
  const { messages, stream } = await json(request);
  const sent = JSON.stringify(messages);
  const isSummary = sent.includes("<state_snapshot>") && !sent.includes("SUMMARY");
  (isSummary ? summarized : requests).push(sent);
  const content = isSummary ? "<state_snapshot>SUMMARY</state_snapshot>" : "ok ".repeat(500);
  const tokens = isSummary || (sent.includes("FULL") && !summarized.length) ? 120_000 : 1000;
  const usage = { prompt_tokens: tokens, completion_tokens: 10, total_tokens: tokens + 10 };
  const choices = [{ index: 0, delta: { role: "assistant", content }, finish_reason: "stop" }];
  if (!stream) {
    response.setHeader("Content-Type", "application/json");
    return response.end(JSON.stringify({ choices: [{ ...choices[0], message: choices[0].delta }], usage }));
  }
  response.setHeader("Content-Type", "text/event-stream");
  response.end(`data: ${JSON.stringify({ choices, usage })}\n\ndata: [DONE]\n\n`);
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
  const say = (sessionId, text) => call("session/prompt", { sessionId, prompt: [{ type: "text", text }] });
  return { call, say, stop: () => Promise.all([once(child, "exit"), child.stdin.end()]) };
}

const where = { cwd: process.cwd(), mcpServers: [] };
const first = await start();
const { sessionId } = await first.call("session/new", where);
for (const text of ["one", "two", "three", "FULL", "COMPACTS", "CONTROL"]) await first.say(sessionId, text);
await first.stop();
const before = requests.at(-1);

const second = await start();
await second.call("session/load", { ...where, sessionId });
await second.say(sessionId, "hello again");
await second.stop();
model.close();

const after = requests.at(-1);
if (!after.includes("CONTROL")) throw new Error("the control is gone too");
const has = [before, after, `${summarized}`].map((sent) => sent.includes("COMPACTS"));
if (!after.includes("SUMMARY") || `${has}` !== "true,false,false") throw new Error(`not seen: ${has}`);
console.log("DEFECT: the prompt that set off the compaction is sent before a restart, and is gone after it");
