// A turn whose reply cannot be written ends as completed, after a warning. The reply waits in memory for the disk to
// recover, and is lost if the process ends first. Needs `prlimit`.
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { globSync, mkdtempSync, statSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { resolve } from "node:path";
import { createInterface } from "node:readline";

const model = createServer((request, response) => {
  const item = { type: "message", id: "reply", role: "assistant", content: [{ type: "output_text", text: "ok" }] };
  const events = [{ type: "response.output_item.done", item }, { type: "response.completed", response: { id: "1" } }];
  response.setHeader("Content-Type", "text/event-stream");
  request.resume().on("end", () => response.end(events.map((event) => `data: ${JSON.stringify(event)}\n\n`).join("")));
});
await once(model.listen(0, "127.0.0.1"), "listening");
process.env.CODEX_HOME = resolve(mkdtempSync("store-"));
writeFileSync(
  `${process.env.CODEX_HOME}/config.toml`,
  `model = "fake"
  model_provider = "fake"
  model_providers.fake = { name = "fake", base_url = "http://127.0.0.1:${model.address().port}" }
  analytics.enabled = false
  features = { apps = false, plugins = false, remote_plugin = false, daemon_auto_start = false }`,
);

const [program] = globSync("node_modules/@openai/codex-*/vendor/*/bin/codex");

async function start() {
  // With SIGXFSZ ignored, a write beyond the limit fails, and does not kill the process.
  const command = ["-c", `trap '' XFSZ; exec "$0" app-server`, program];
  const server = spawn("sh", command, { stdio: ["pipe", "pipe", "inherit"] });
  const [waiting, warnings] = [[], []];
  createInterface(server.stdout).on("line", (line) => {
    const { id, method, params, result, error } = JSON.parse(line);
    if (method === "warning") warnings.push(params.message);
    if (method) server.emit(`codex ${method}`, params);
    else waiting[id]?.(result ?? { error });
  });
  const send = (message) => server.stdin.write(`${JSON.stringify(message)}\n`);
  const call = (method, params) => new Promise((done) => send({ id: waiting.push(done) - 1, method, params }));
  await call("initialize", { clientInfo: { name: "example", version: "1" } });
  send({ method: "initialized" });
  return {
    call,
    warnings,
    async say(threadId, text) {
      const ending = once(server, "codex turn/completed");
      await call("turn/start", { threadId, input: [{ type: "text", text }] });
      return (await ending)[0].turn;
    },
    limitFileSize: (bytes) => execFileSync("prlimit", [`--pid=${server.pid}`, `--fsize=${bytes}:`]),
    stop() {
      server.stdin.end();
      return once(server, "close");
    },
  };
}

const first = await start();
const { thread } = await first.call("thread/start", { cwd: process.cwd() });
const control = await first.say(thread.id, "on a sound disk");
model.prependOnceListener("request", () => first.limitFileSize(statSync(thread.path).size));
const failing = await first.say(thread.id, "on a failing disk");
await first.stop();

const second = await start();
const { turns } = (await second.call("thread/resume", { threadId: thread.id })).thread;
await second.stop();
model.close();

const hasReply = (turn) => turns.find(({ id }) => id === turn.id)?.items.some(({ type }) => type === "agentMessage");
if (!hasReply(control) || failing.status !== "completed" || hasReply(failing)) process.exit(1);
console.log(`DEFECT: a completed turn has no reply after a restart. The last warning was: ${first.warnings.at(-1)}`);
