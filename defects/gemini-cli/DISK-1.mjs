// One ENOSPC switches a session's recording off. That turn and all later ones end as usual, and none is stored,
// even when there is room again.
// Needs `unshare` and `mount`: the disk is a small tmpfs that only this script sees.
import { execFileSync, spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { homedir } from "node:os";
import { createInterface } from "node:readline";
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

const model = createServer(async (request, response) => {
  await request.toArray();
  const candidates = [{ content: { role: "model", parts: [{ text: "ok" }] }, finishReason: "STOP" }];
  const reply = JSON.stringify({ candidates });
  response.end(request.url.includes("alt=sse") ? `data: ${reply}\n\n` : reply);
});
await once(model.listen(0, "127.0.0.1"), "listening");
process.env.GOOGLE_GEMINI_BASE_URL = `http://127.0.0.1:${model.address().port}`;
process.env.GEMINI_API_KEY = "dummy";

let stderr = "";
async function start() {
  const child = spawn("node_modules/.bin/gemini", ["--acp"]);
  child.stderr.on("data", (chunk) => (stderr += chunk));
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
const say = async (word) => (await first.say(sessionId, `#${word}# ${PADDING}`)).stopReason;
const endings = [await say("before")];
fillDisk();
endings.push(await say("full"));
rmSync(`${store}/filler`);
endings.push(await say("after"));
await first.stop();

const second = await start();
await second.call("session/load", { ...where, sessionId });
await setTimeout(2000); // the replay may follow the answer
await second.stop();
model.close();

const kept = ["before", "full", "after"].filter((word) => JSON.stringify(second.updates).includes(`#${word}#`));
const isAcknowledged = endings.every((ending) => ending === "end_turn");
if (!isAcknowledged || `${kept}` !== "before") throw new Error(`not seen: [${endings}], kept [${kept}]\n${stderr}`);
const warned = Object.entries({ ACP: JSON.stringify(first.updates), stderr })
  .filter(([, text]) => /no space|ENOSPC/i.test(text))
  .map(([channel]) => channel);
console.log(`DEFECT: turns before, on and after a full disk end in end_turn; kept: [${kept}]; warned on: [${warned}]`);
