// The retry after an empty reply stores the prompt again, so the transcript and every later request have it twice.
import { execFile } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { resolve } from "node:path";
import { json } from "node:stream/consumers";
import { promisify } from "node:util";

const requests = [];
const model = createServer(async (request, response) => {
  const content = requests.push(await json(request)) === 1 ? "" : "ok";
  const chunk = { choices: [{ index: 0, delta: { role: "assistant", content }, finish_reason: "stop" }] };
  const usage = { prompt_tokens: 10, completion_tokens: 1, total_tokens: 11 };
  response.setHeader("Content-Type", "text/event-stream");
  response.end(`data: ${JSON.stringify({ ...chunk, usage })}\n\ndata: [DONE]\n\n`);
});
await once(model.listen(0, "127.0.0.1"), "listening");

const store = resolve(mkdtempSync("store-"));
const fake = { baseUrl: `http://127.0.0.1:${model.address().port}`, apiKey: "dummy", api: "openai-completions" };
const settings = {
  update: { checkOnStart: false },
  plugins: { enabled: false },
  agents: { defaults: { model: { primary: "fake/m" }, workspace: process.cwd(), skipBootstrap: true } },
  models: { mode: "replace", providers: { fake: { ...fake, models: [{ id: "m", name: "m" }] } } },
};
writeFileSync(`${store}/openclaw.json`, JSON.stringify(settings));
const env = { ...process.env, OPENCLAW_STATE_DIR: store, OPENCLAW_CONFIG_PATH: `${store}/openclaw.json` };
const command = ["node_modules/openclaw/openclaw.mjs", "agent", "--local", "--session-id", "chat", "--message"];
const say = (text) => promisify(execFile)(process.execPath, [...command, text], { env });

await say("book the flight");
await say("thanks");
model.close();

const prompts = requests.at(-1).messages.filter(({ role }) => role === "user");
const times = JSON.stringify(prompts).split("book the flight").length - 1;
if (times < 2) process.exit(1);
console.log(`DEFECT: the user said "book the flight" once, and the next turn's request has it ${times} times`);
