// A live session goes on writing after `deleteSession`, which puts it back in the list.
// The control is deleted too, and gets no further prompt.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync } from "node:fs";
import { createServer } from "node:http";
import { resolve } from "node:path";
import { createInterface } from "node:readline";
import { json } from "node:stream/consumers";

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
const isListed = async (id) => (await agent.call("session/list", where)).sessions.some((it) => it.sessionId === id);
async function deleted() {
  const { sessionId } = await agent.call("session/new", where);
  await agent.say(sessionId, "before the delete");
  const { success } = await agent.call("deleteSession", { sessionId, cwd: where.cwd });
  if (!success || (await isListed(sessionId))) throw new Error("the session was not deleted");
  return sessionId;
}
const [control, used] = [await deleted(), await deleted()];
await agent.say(used, "after the delete");
const back = [await isListed(control), await isListed(used)];
await agent.stop();
model.close();

if (`${back}` !== "false,true") throw new Error(`not seen: ${back}`);
console.log("DEFECT: the deleted session left the list, took another prompt, and is listed again");
