// A message's place comes from the clock. Once that has been put back, a prompt is filed before the last reply, so
// `opencode run` finds nothing to answer, and exits with success. Needs libfaketime.
import { execFile } from "node:child_process";
import { once } from "node:events";
import { globSync, mkdtempSync } from "node:fs";
import { createServer } from "node:http";
import { resolve } from "node:path";
import { text } from "node:stream/consumers";
import { promisify } from "node:util";

let sent = "";
const model = createServer(async (request, response) => {
  sent += await text(request);
  const content = "ok";
  const choices = [{ index: 0, delta: { role: "assistant", content }, finish_reason: "stop" }];
  response.setHeader("Content-Type", "text/event-stream");
  response.end(`data: ${JSON.stringify({ choices })}\n\ndata: [DONE]\n\n`);
});
await once(model.listen(0, "127.0.0.1"), "listening");
const options = { baseURL: `http://127.0.0.1:${model.address().port}`, apiKey: "dummy" };
const provider = { fake: { npm: "@ai-sdk/openai-compatible", options, models: { fake: {} } } };
process.env.OPENCODE_CONFIG_CONTENT = JSON.stringify({ provider, model: "fake/fake", small_model: "fake/fake" });
process.env.XDG_DATA_HOME = resolve(mkdtempSync("store-"));
const program = resolve(`node_modules/opencode-${process.platform}-${process.arch}/bin/opencode`);

async function run(words, env = {}) {
  const running = promisify(execFile)(program, ["run", "--format=json", ...words], { env: { ...process.env, ...env } });
  running.child.stdin.end();
  return (await running).stdout; // throws unless it exits with 0
}

const [library] = globSync("/usr/lib/*/faketime/libfaketimeMT.so.1");
const clockAt = (FAKETIME) => ({ LD_PRELOAD: library, FAKETIME, FAKETIME_DONT_FAKE_MONOTONIC: "1" });
const [id] = (await run(["first"])).match(/ses_\w+/);
await run([`--session=${id}`, "ON-TIME"], clockAt("+0"));
await run([`--session=${id}`, "BEHIND"], clockAt("-3600"));
model.close();

if (!sent.includes("ON-TIME") || sent.includes("BEHIND")) throw new Error("not seen");
console.log("DEFECT: with the clock an hour behind, a run exits with 0, and its prompt is never sent to the model");
