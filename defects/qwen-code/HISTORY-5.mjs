// A prompt with a lone surrogate stays in the session although its turn fails, and is sent as it is with every later
// turn, which a provider that wants valid Unicode refuses too. The control has the whole pair.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync } from "node:fs";
import { createServer } from "node:http";
import { resolve } from "node:path";
import { createInterface } from "node:readline";
import { json } from "node:stream/consumers";

const model = createServer(async (request, response) => {
  let isValid = true;
  JSON.stringify(await json(request), (_, value) => {
    if (typeof value === "string") isValid &&= value.isWellFormed();
    return value;
  });
  if (!isValid) {
    response.writeHead(400, { "Content-Type": "application/json" });
    return response.end(JSON.stringify({ error: { message: "no low surrogate in string" } }));
  }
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
  const say = (sessionId, text) => call("session/prompt", { sessionId, prompt: [{ type: "text", text }] });
  return { call, say, stop: () => Promise.all([once(child, "exit"), child.stdin.end()]) };
}

const where = { cwd: process.cwd(), mcpServers: [] };
const agent = await start();
async function endings(odd) {
  const { sessionId } = await agent.call("session/new", where);
  const ends = [];
  for (const text of ["before", `odd ${odd} text`, "after", "and again"]) {
    const { stopReason, error } = await agent.say(sessionId, text);
    ends.push(stopReason ?? error.data.details);
  }
  return ends;
}
const [control, lone] = [await endings("\ud83d\ude00"), await endings("\ud83d")];
await agent.stop();
model.close();

const [before, ...later] = lone;
const isSound = [...control, before].every((end) => end === "end_turn");
if (!isSound || !later.every((end) => end.includes("surrogate"))) throw new Error(`not seen: [${control}], [${lone}]`);
console.log(`DEFECT: after a prompt with a lone surrogate, plain prompts fail too: ${later.at(-1)}`);
