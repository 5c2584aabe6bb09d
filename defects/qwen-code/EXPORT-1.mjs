// /export is recorded in the session that it exports.
// The command and its answer show in the replay, and the session's time of last activity moves.
// The control is the same wait with no export.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync } from "node:fs";
import { createServer } from "node:http";
import { resolve } from "node:path";
import { createInterface } from "node:readline";
import { json } from "node:stream/consumers";
import { setTimeout } from "node:timers/promises";

const model = createServer(async (request, response) => {
  await json(request);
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
const first = await start();
const { sessionId } = await first.call("session/new", where);
const updatedAt = async () => (await first.call("session/list", where)).sessions[0].updatedAt;
await first.say(sessionId, "hello");
await setTimeout(1500);
const before = await updatedAt();
await setTimeout(1500);
if (before !== (await updatedAt())) throw new Error("updatedAt moves without an export");
await first.say(sessionId, "/export json");
await setTimeout(1500);
const after = await updatedAt();
await first.stop();

const second = await start();
await second.call("session/load", { ...where, sessionId });
await second.stop();
model.close();

const replay = second.updates.flatMap(({ content }) => content?.text ?? []);
if (!replay.includes("/export json") || before === after) throw new Error(`not seen: [${replay}], ${before}, ${after}`);
console.log(`DEFECT: the replay is ${JSON.stringify(replay)}, and updatedAt moved from ${before} to ${after}`);
