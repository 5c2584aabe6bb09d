// A turn on a full disk ends in a success, though it is not stored. The SDK hears of that only afterwards, at the exit.
// Needs `unshare` and `mount`: the disk is a small tmpfs that only this script sees.
import { execFileSync, spawnSync } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { resolve } from "node:path";
import { getSessionMessages, query } from "@anthropic-ai/claude-agent-sdk";

if (!process.argv.includes("unshared")) {
  const again = ["--map-root-user", "--mount", process.execPath, process.argv[1], "unshared"];
  process.exit(spawnSync("unshare", again, { stdio: "inherit" }).status ?? 1);
}
const DISK_BYTES = 4 << 20;
const store = (process.env.CLAUDE_CONFIG_DIR = resolve(mkdtempSync("store-")));
execFileSync("mount", ["-t", "tmpfs", "-o", `size=${DISK_BYTES}`, "tmpfs", store]);

const model = createServer(async (request, response) => {
  await request.toArray();
  const usage = { input_tokens: 1, output_tokens: 1 };
  const events = [
    { type: "message_start", message: { id: crypto.randomUUID(), role: "assistant", content: [], usage } },
    { type: "content_block_start", index: 0, content_block: { type: "text", text: "" } },
    { type: "content_block_delta", index: 0, delta: { type: "text_delta", text: "ok" } },
    { type: "content_block_stop", index: 0 },
    { type: "message_delta", delta: { stop_reason: "end_turn" }, usage },
    { type: "message_stop" },
  ];
  response.setHeader("Content-Type", "text/event-stream");
  response.end(events.map((event) => `event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`).join(""));
});
await once(model.listen(0, "127.0.0.1"), "listening");
process.env.ANTHROPIC_BASE_URL = `http://127.0.0.1:${model.address().port}`;

function fillDisk() {
  try {
    writeFileSync(`${store}/filler`, Buffer.alloc(DISK_BYTES));
  } catch (error) {
    if (error.code !== "ENOSPC") throw error;
  }
}

async function say(word, resume) {
  const prompt = `#${word}# ${"more than the file's last block has room for ".repeat(200)}`;
  const messages = await Array.fromAsync(query({ prompt, options: { resume, tools: [], settingSources: [] } }));
  const { session_id: id, is_error: failed } = messages.find(({ type }) => type === "result");
  const stored = JSON.stringify(await getSessionMessages(id)).includes(`#${word}#`);
  return { id, failed, stored, signals: messages.flatMap(({ subtype }) => subtype ?? []) };
}

const { id } = await say("one");
const control = await say("two", id);
fillDisk();
const full = await say("three", id);
model.close();

if (control.failed || !control.stored || full.failed || full.stored) {
  console.error({ control, full });
  process.exit(1);
}
console.log(`DEFECT: a turn on a full disk is not in the history, and the SDK reported [${full.signals}]`);
