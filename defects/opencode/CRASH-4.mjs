// An import saves the session and then each message by itself. A kill in between leaves a listed session that has
// only its first messages, with no sign of that.
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, writeFileSync } from "node:fs";
import { resolve } from "node:path";
import { DatabaseSync } from "node:sqlite";
import { setTimeout } from "node:timers/promises";

const MESSAGES = 3000;
process.env.XDG_DATA_HOME = resolve(mkdtempSync("store-"));
const program = resolve(`node_modules/opencode-${process.platform}-${process.arch}/bin/opencode`);
const run = (...words) => execFileSync(program, words, { encoding: "utf8" });

const [sessionID, time] = ["ses_imported", { created: 1, updated: 1 }];
const messages = Array.from({ length: MESSAGES }, (_, place) => {
  const [id, model] = [`msg_${place}`, { providerID: "fake", modelID: "fake" }];
  const parts = [{ id: `prt_${place}`, sessionID, messageID: id, type: "text", text: "hello" }];
  return { info: { id, sessionID, role: "user", time: { created: place }, agent: "build", model }, parts };
});
const info = { id: sessionID, slug: "chat", projectID: "global", directory: process.cwd(), title: "Chat", version: "1" };
writeFileSync("export.json", JSON.stringify({ info: { ...info, time }, messages }));

run("session", "list"); // makes the database
const database = new DatabaseSync(`${process.env.XDG_DATA_HOME}/opencode/opencode.db`, { timeout: 5000 });
const stored = () => database.prepare("SELECT count(*) AS rows FROM message").get().rows;
const importing = spawn(program, ["import", "export.json"], { stdio: "inherit" });
const exited = once(importing, "exit");
while (!stored() && importing.exitCode === null) await setTimeout(5);
importing.kill("SIGKILL");
await exited;

if (!run("session", "list").includes(sessionID) || stored() === MESSAGES) throw new Error("not seen");
console.log(`DEFECT: a killed import leaves a listed session with ${stored()} of its ${MESSAGES} messages`);
