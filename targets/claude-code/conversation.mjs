// One session in the SDK's streaming input mode, where a Claude Code process of its own takes prompt after prompt.
import { spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { PassThrough } from "node:stream";

// A process takes about 200 MB, and one check makes 110 sessions. Beyond this many, those that have been idle the
// longest are killed, and resumed by their next prompt. A clean end would write to a session that nobody has touched.
const MOST_PROCESSES = 8;
// In milliseconds. If no call is deferred, a resumed process says nothing and waits for a prompt.
const WAIT_FOR_A_DEFERRED_CALL = 30_000;
export const INSTRUCTIONS = "Answer in plain English.";
const OPTIONS = {
  tools: ["Bash"],
  allowedTools: ["Bash"],
  permissionMode: "default",
  settingSources: [],
  strictMcpConfig: true,
  systemPrompt: INSTRUCTIONS,
};
/** The description by which a command of the model is known to need an approval. */
export const GUARDED = "Needs an approval";
const running = new Set(); // in the order of their last prompts

export class Conversation {
  #query;
  #chosenId;
  #process;
  #ended;
  #waiting = new Map();
  #decision;

  /** With an `id` it resumes that session. Either way no process runs before the first prompt. */
  constructor(query, cwd, id, chosenId) {
    [this.#query, this.cwd, this.id, this.#chosenId] = [query, cwd, id, chosenId];
  }

  /** Resolves to the result that answers this prompt, unless that is an error. */
  async say(content) {
    if (!this.#process) await this.#ended;
    const uuid = randomUUID();
    const result = this.#expect(uuid);
    this.#process.input.write({ type: "user", uuid, parent_tool_use_id: null, message: { role: "user", content } });
    return result;
  }

  /** Answers a deferred call. A process that resumes the session puts that call to the hook again, with no prompt. */
  async approve(granted) {
    await this.end();
    this.#decision = granted ? "allow" : "deny";
    const result = this.#expect(randomUUID());
    const giveUp = setTimeout(() => this.#decision && this.#kill(), WAIT_FOR_A_DEFERRED_CALL);
    return result.finally(() => {
      clearTimeout(giveUp);
      this.#decision = undefined;
    });
  }

  interrupt() {
    return this.#process?.messages.interrupt();
  }

  /** Closes the process's input, and waits until it has gone. */
  end() {
    this.#process?.input.end();
    this.#process = undefined;
    running.delete(this);
    return this.#ended;
  }

  #expect(uuid) {
    this.#process ??= this.#start();
    const answer = Promise.withResolvers();
    this.#waiting.set(uuid, answer);
    running.delete(this);
    running.add(this);
    for (const other of running) if (running.size > MOST_PROCESSES && !other.#waiting.size) other.#kill();
    return answer.promise;
  }

  #beforeTool({ tool_input }) {
    if (tool_input.description !== GUARDED) return {};
    const permissionDecision = this.#decision ?? "defer";
    this.#decision = undefined;
    return { hookSpecificOutput: { hookEventName: "PreToolUse", permissionDecision } };
  }

  #kill() {
    this.#process.child.kill("SIGKILL");
    this.end();
  }

  #start() {
    const input = new PassThrough({ objectMode: true });
    const session = this.id ? { resume: this.id } : { sessionId: this.#chosenId };
    const started = { input, log: "" };
    function spawnClaudeCodeProcess({ command, args, cwd, env, signal }) {
      started.child = spawn(command, args, { cwd, env, signal });
      started.child.stderr.on("data", (text) => {
        started.log += text;
        process.stderr.write(text);
      });
      return started.child;
    }
    const hooks = { PreToolUse: [{ hooks: [async (call) => this.#beforeTool(call)] }] };
    const options = { ...OPTIONS, ...session, cwd: this.cwd, hooks, spawnClaudeCodeProcess };
    started.messages = this.#query({ prompt: input, options });
    this.#ended = this.#read(started.messages).catch(({ message }) => {
      this.end();
      this.#waiting.forEach(({ reject }) => reject(new Error(`${message} ${started.log}`.trim())));
      this.#waiting.clear();
    });
    return started;
  }

  async #read(messages) {
    let compactionError;
    for await (const message of messages) {
      if (message.subtype === "init") this.id = message.session_id;
      compactionError = message.compact_error ?? compactionError;
      if (message.type !== "result") continue;
      // A /compact that fails still ends in a result that says success.
      this.#settle(message, message.local_command ? compactionError : undefined);
      compactionError = undefined;
    }
    throw new Error("Claude Code has ended");
  }

  /** Prompts that were queued during a turn may share one result. One that names no prompt is for the oldest. */
  #settle(result, complaint) {
    if (result.is_error) complaint = result.errors?.join("\n") ?? result.result;
    else this.id = result.session_id;
    for (const uuid of result.user_message_uuids ?? [result.user_message_uuid ?? this.#waiting.keys().next().value]) {
      if (complaint === undefined) this.#waiting.get(uuid)?.resolve(result);
      else this.#waiting.get(uuid)?.reject(new Error(complaint));
      this.#waiting.delete(uuid);
    }
  }
}
