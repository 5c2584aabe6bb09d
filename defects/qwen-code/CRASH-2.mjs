// The record after a torn one, as a crash leaves it, is joined to the same line, which breaks the chain of records.
// The next load then loses everything before that point. The control is a session whose file is left whole.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { globSync, mkdtempSync, readFileSync, statSync, truncateSync } from "node:fs";
import { createServer } from "node:http";
import { resolve } from "node:path";
import { createInterface } from "node:readline";
import { json } from "node:stream/consumers";

const requests = [];
const model = createServer(async (request, response) => {
  const { messages } = await json(request);
  requests.push(JSON.stringify(messages));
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
const first = await start();
const ids = [];
while (ids.length < 2) {
  ids.push((await first.call("session/new", where)).sessionId);
  for (const text of ["ONE", "TWO"]) await first.say(ids.at(-1), `prompt-${text}`);
}
await first.stop();
const [file] = globSync(`${process.env.QWEN_RUNTIME_DIR}/**/chats/${ids[0]}.jsonl`);
const last = readFileSync(file, "utf8").trimEnd().split("\n").at(-1);
truncateSync(file, statSync(file).size - Math.floor(last.length / 2));

async function resumeWith(text) {
  const [agent, sent] = [await start(), []];
  for (const sessionId of ids) {
    await agent.call("session/load", { ...where, sessionId });
    await agent.say(sessionId, `prompt-${text}`);
    sent.push(requests.at(-1).match(/(?<=prompt-)[A-Z]+/g));
  }
  await agent.stop();
  return sent;
}
const [[before], [after, control]] = [await resumeWith("THREE"), await resumeWith("FOUR")];
model.close();

if (!control.includes("ONE")) throw new Error(`the control has only [${control}]`);
if (!before.includes("ONE") || after.includes("ONE")) throw new Error(`not seen: [${before}], then [${after}]`);
console.log(`DEFECT: after a torn record the model gets [${before}], but after one more restart only [${after}]`);
