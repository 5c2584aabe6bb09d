// OpenClaw, through its gateway's methods and its export command. A handle is a session's full routing key.
import { execFile } from "node:child_process";
import { randomUUID } from "node:crypto";
import { globSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { Gateway } from "./gateway.mjs";
import { describeRelease } from "./release.mjs";
import { NotFound, Refused, serve } from "../wire.mjs";

const AGENT = "agent:main:";
const gateway = new Gateway();
let setup;

async function keyOf({ handle, key, id }) {
  return handle ?? (key === undefined ? (await gateway.call("sessions.resolve", { sessionId: id })).key : AGENT + key);
}

async function describe(params) {
  const { session } = await gateway.call("sessions.describe", { key: await keyOf(params) });
  if (!session) throw new NotFound("no such session");
  return session;
}

async function create(params) {
  const { key, sessionId } = await gateway.call("sessions.create", params);
  return { handle: key, id: sessionId };
}

async function turn({ handle: sessionKey, text: message }) {
  const { status, result } = await gateway.call("agent", { sessionKey, message, idempotencyKey: randomUUID() });
  const reply = result.payloads.map(({ text }) => text).join("\n");
  if (status !== "ok" || result.meta.error || result.payloads.some(({ isError }) => isError)) {
    throw new Error(`the run ended with the status ${status}: ${reply}`);
  }
  return { id: result.meta.agentMeta.sessionId, reply };
}

const toInfo = ({ sessionId, key, label, updatedAt }) => ({
  id: sessionId,
  key: key.replace(AGENT, ""),
  title: label,
  updated: updatedAt / 1000,
});

function toMessage({ role, content, provenance }) {
  const parts = typeof content === "string" ? [{ text: content }] : content;
  const isTool = role === "toolResult" || parts.some(({ type }) => type === "toolCall");
  return {
    role: isTool ? "tool" : role,
    text: parts.map((part) => part.text ?? JSON.stringify(part)).join("\n"),
    internal: provenance !== undefined && provenance.kind !== "external_user",
  };
}

const methods = {
  async initialize({ store, workspace, options: { program, version, settings: common } }) {
    const { settings, env, rotates, forks, hasTranscriptFiles } = describeRelease(version, common);
    setup = { store, workspace, program };
    Object.assign(process.env, env);
    writeFileSync(process.env.OPENCLAW_CONFIG_PATH, JSON.stringify(settings));
    await gateway.start(program, workspace, settings.gateway.auth.token);
    return {
      name: "openclaw",
      version,
      capabilities: [
        ...["open", "history", "list", "get", "rename", "export", "compact", "reset", "delete"],
        ...["spawn", "background", "durable", "keys", "model", "tools"],
        ...(forks ? ["fork"] : []),
        ...(hasTranscriptFiles ? ["files"] : []),
      ],
      traits: {
        listed: "create",
        compaction: rotates ? "rotate" : "in_place",
        triggers: ["overflow", "usage"],
        history: rotates ? "context" : "full",
        formats: ["trajectory"],
        text_formats: ["trajectory"],
        settle: 8, // between the runs that follow a send, on a busy machine
        tool: { name: "sessions_list", arguments: { limit: 1 } },
        send_tool: { name: "sessions_send", arguments: { sessionKey: `${AGENT}\${key}`, message: "${text}" } },
      },
    };
  },
  create: ({ key }) => create({ key: AGENT + key }),
  fork: ({ handle }) => create({ parentSessionKey: handle, fork: true }),
  turn,
  get: async (params) => toInfo(await describe(params)),
  async open(params) {
    const { key, sessionId } = await describe(params);
    return { handle: key, id: sessionId };
  },
  async history({ handle }) {
    // chat.history is cut and reworded for display; this is the transcript as it is stored.
    const { messages } = await gateway.call("sessions.get", { key: handle, limit: 1e6 });
    return { messages: messages.map(toMessage) };
  },
  async list({ cursor = "0" }) {
    const { sessions, hasMore, nextOffset } = await gateway.call("sessions.list", { offset: Number(cursor) });
    return { sessions: sessions.map(toInfo), cursor: hasMore ? String(nextOffset) : null };
  },
  async rename({ handle, title }) {
    await gateway.call("sessions.patch", { key: handle, label: title });
  },
  async compact({ handle }) {
    const { ok, compacted, reason, result } = await gateway.call("sessions.compact", { key: handle });
    const needless = ok || /^(Nothing to|Already) compact/i.test(reason);
    if (!compacted) throw needless ? new Refused(reason) : new Error(reason);
    return { id: result?.sessionId };
  },
  reset: async ({ handle }) => ({ id: (await gateway.call("sessions.reset", { key: handle })).entry.sessionId }),
  async delete(params) {
    const { deleted } = await gateway.call("sessions.delete", { key: await keyOf(params) });
    if (!deleted) throw new NotFound("no such session");
  },
  async spawn({ handle, text, mode }) {
    const tool = { name: "sessions_spawn", args: { task: text, mode: mode === "oneshot" ? "run" : "session" } };
    const { ok, error, output } = await gateway.call("tools.invoke", { ...tool, sessionKey: handle });
    if (!ok) throw new Error(error.message);
    // A persistent child is refused: it needs a thread in a chat channel to be bound to.
    if (output.details.status !== "accepted") throw new Refused(output.details.error);
    return { id: null }; // the answer names the child's key alone
  },
  async background({ handle, text }) {
    const ended = gateway.next("heartbeat"); // OpenClaw silently drops a sixth within a minute
    await gateway.call("wake", { mode: "now", sessionKey: handle, text });
    const { status, reason } = await ended;
    if (status === "failed") throw new Error(reason);
  },
  async export(params) {
    const command = [setup.program, "sessions", "export-trajectory", "--json", "--session-key", await keyOf(params)];
    const { stdout } = await promisify(execFile)(process.execPath, command, { cwd: setup.workspace });
    const { outputDir } = JSON.parse(stdout);
    const data = readFileSync(join(outputDir, "session-branch.json"), "utf8");
    rmSync(outputDir, { recursive: true });
    return { data };
  },
  files: ({ id }) => ({
    paths: globSync(join(setup.store, "agents/main/sessions/*.jsonl")).filter((path) => path.endsWith(`${id}.jsonl`)),
  }),
};

await serve(methods, {
  notFound: ({ message }) => message.startsWith("No session found"),
  refused: ({ code }) => code === "INVALID_REQUEST",
});
await gateway.stop();
