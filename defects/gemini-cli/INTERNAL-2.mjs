// `session/load` replays the summary of a compaction as a message of the user, with nothing to mark it.
import { spawn } from "node:child_process";
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import { createInterface } from "node:readline";
import { json } from "node:stream/consumers";
import { setTimeout } from "node:timers/promises";

const model = createServer(async (request, response) => {
  const body = JSON.stringify(await json(request));
  const isSummary = body.includes("state_snapshot>") && !request.url.includes("alt=sse");
  const text = isSummary ? "<state_snapshot>SUMMARY</state_snapshot>" : randomBytes(1000).toString("hex");
  const tokens = body.includes("FULL") && !body.includes("SUMMARY") ? 1_000_000 : 10;
  const candidates = [{ content: { role: "model", parts: [{ text }] }, finishReason: "STOP" }];
  const reply = JSON.stringify({ candidates, usageMetadata: { promptTokenCount: tokens }, totalTokens: 10 });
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
const first = await start();
const { sessionId } = await first.call("session/new", where);
for (const text of ["one", "two", "three", "four", "FULL", "six"]) await first.say(sessionId, text);
await first.stop();

const second = await start();
await second.call("session/load", { ...where, sessionId });
await setTimeout(2000); // the replay may follow the answer
await second.stop();
model.close();

const summary = second.updates.find(({ content }) => content?.text?.includes("SUMMARY"));
if (summary?.sessionUpdate !== "user_message_chunk" || summary._meta) process.exit(1);
console.log(`DEFECT: the replay has ${JSON.stringify(summary)}`);
