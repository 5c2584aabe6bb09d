// Two processes that open a new store together both create its tables, and one exits with an error.
import { execFile } from "node:child_process";
import { mkdtempSync } from "node:fs";
import { resolve } from "node:path";
import { promisify } from "node:util";

const program = resolve(`node_modules/opencode-${process.platform}-${process.arch}/bin/opencode`);

const run = promisify(execFile);
const list = (store) => run(program, ["session", "list"], { env: { ...process.env, XDG_DATA_HOME: store } });
const newStore = () => resolve(mkdtempSync("store-"));

await list(newStore()); // alone, it works
const deadline = Date.now() + 240_000;
for (let attempt = 1; Date.now() < deadline; attempt++) {
  const store = newStore();
  for (const { reason } of await Promise.allSettled([list(store), list(store)])) {
    if (reason) console.error(reason.stderr);
    const [complaint] = reason?.stderr.match(/CREATE TABLE \S+|\S+ already exists/) ?? [];
    if (!complaint) continue;
    console.log(`DEFECT: at attempt ${attempt}, one of two processes exited with ${reason.code} on ${complaint}`);
    process.exit(0);
  }
}
process.exit(1);
