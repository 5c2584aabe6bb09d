// A compaction on a full disk leaves a second, empty file for the session. The cleanup at the next start deletes that
// with every file of the same short id, so all that was stored before is gone.
// Needs `unshare` and `mount`: the disk is a small tmpfs that only this script sees.
import { execFileSync, spawn, spawnSync } from "node:child_process";
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { mkdirSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { homedir } from "node:os";
import { createInterface } from "node:readline";
import { json } from "node:stream/consumers";
import { setTimeout } from "node:timers/promises";

if (!process.argv.includes("unshared")) {
  const again = ["--map-root-user", "--mount", process.execPath, process.argv[1], "unshared"];
  process.exit(spawnSync("unshare", again, { stdio: "inherit" }).status ?? 1);
}
const DISK_BYTES = 4 << 20;
const PADDING = "more than the file's last block has room for ".repeat(200);
const store = `${process.env.GEMINI_CLI_HOME ?? homedir()}/.gemini/tmp`;
mkdirSync(store, { recursive: true });
execFileSync("mount", ["-t", "tmpfs", "-o", `size=${DISK_BYTES}`, "tmpfs", store]);

function fillDisk() {
  try {
    writeFileSync(`${store}/filler`, Buffer.alloc(DISK_BYTES));
  } catch (error) {
    if (error.code !== "ENOSPC") throw error;
  }
}

let summaries = 0;
const model = createServer(async (request, response) => {
  const body = JSON.stringify(await json(request));
  const isSummary = body.includes("state_snapshot>") && !request.url.includes("alt=sse");
  if (isSummary) summaries++;
  const text = isSummary ? "<state_snapshot>SUMMARY</state_snapshot>" : randomBytes(1000).toString("hex");
  const tokens = body.includes("#huge#") && !body.includes("SUMMARY") ? 1_000_000 : 10;
  const candidates = [{ content: { role: "model", parts: [{ text }] }, finishReason: "STOP" }];
  const reply = JSON.stringify({ candidates, usageMetadata: { promptTokenCount: tokens }, totalTokens: 10 });
  response.end(request.url.includes("alt=sse") ? `data: ${reply}\n\n` : reply);
});
await once(model.listen(0, "127.0.0.1"), "listening");
process.env.GOOGLE_GEMINI_BASE_URL = `http://127.0.0.1:${model.address().port}`;
process.env.GEMINI_API_KEY = "dummy";

const filesWith = (text) =>
  readdirSync(store, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map(({ parentPath, name }) => `${parentPath}/${name}`)
    .filter((path) => readFileSync(path, "utf8").includes(text));

async function start() {
  const child = spawn("node_modules/.bin/gemini", ["--acp"], { stdio: ["pipe", "pipe", "inherit"] });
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

async function play(name, { isFull, isCompacted }) {
  const { sessionId } = await first.call("session/new", where);
  for (const text of ["one", "two", "three", "four", `#${name}#`]) await first.say(sessionId, text);
  const earlier = summaries;
  if (isFull) fillDisk();
  await first.say(sessionId, `${isCompacted ? "#huge#" : "six"} ${PADDING}`);
  await first.say(sessionId, "seven");
  rmSync(`${store}/filler`, { force: true });
  if (summaries > earlier !== isCompacted || !filesWith(`#${name}#`).length) throw new Error(`${name} is not staged`);
  return sessionId;
}

const ids = {
  full: await play("full", { isFull: true, isCompacted: false }),
  compacted: await play("compacted", { isFull: false, isCompacted: true }),
  both: await play("both", { isFull: true, isCompacted: true }),
};
await first.stop();
const sizes = readdirSync(store, { recursive: true })
  .filter((path) => path.endsWith(`-${ids.both.slice(0, 8)}.jsonl`))
  .map((path) => statSync(`${store}/${path}`).size);

const second = await start();
await setTimeout(3000); // the cleanup runs in the background
const gone = [];
for (const [name, sessionId] of Object.entries(ids)) {
  const { error } = await second.call("session/load", { ...where, sessionId });
  if (error) gone.push(name);
}
await second.stop();
model.close();

if (`${gone}` !== "both" || filesWith("#both#").length) throw new Error(`not seen: [${gone}] cannot be loaded`);
console.log(`DEFECT: a compaction on a full disk leaves files of [${sizes}] bytes, and the next start deletes them`);
