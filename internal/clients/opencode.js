// @ts-check
// Puts OpenCode's own tools through remit's gate.
// `remit install opencode` writes this file, and replaces it whole.
import { spawn } from "node:child_process";

/**
 * @typedef {Record<string, unknown>} Members
 * @typedef {{ refuse?: string, agent?: string, person?: string, args?: Members }} Reply
 */

const missing =
  "This project is governed by remit, which is not on your PATH. To install it, run make install in a clone of remit, then remit doctor here.";

/**
 * Runs remit's hook. It resolves to undefined if remit is not installed.
 * @param {string} event
 * @param {string} cwd
 * @param {Members} payload
 * @returns {Promise<Reply | undefined>}
 */
function runHook(event, cwd, payload) {
  return new Promise((resolve, reject) => {
    const timeout = event === "session.idle" ? 600_000 : 60_000;
    const child = spawn("remit", ["hook", "opencode", event], { cwd, timeout });
    let output = "";
    let errors = "";
    child.stdout.setEncoding("utf8").on("data", (text) => {
      output += text;
    });
    child.stderr.setEncoding("utf8").on("data", (text) => {
      errors += text;
    });
    child.on("error", (/** @type {NodeJS.ErrnoException} */ error) => {
      if (error.code === "ENOENT") resolve(undefined);
      else reject(error);
    });
    child.on("close", (status) => {
      try {
        if (status !== 0) throw new Error(`remit's hook failed: ${errors}`);
        resolve(JSON.parse(output || "{}"));
      } catch (error) {
        reject(error);
      }
    });
    child.stdin.on("error", () => {}); // "close" reports why it ended early
    child.stdin.end(JSON.stringify({ ...payload, cwd }));
  });
}

/** @type {import("@opencode-ai/plugin").Plugin} */
export const Remit = async ({ client, directory }) => {
  /** @type {Map<string, string>} A sub-agent works under its parent's intent. */
  const parents = new Map();
  /** @type {Map<string, Promise<Reply>>} What each conversation is told. */
  const briefings = new Map();
  /** @type {Map<string, Members>} The calls that are running. */
  const running = new Map();
  /** @type {Set<string>} Conversations that a person or an error has stopped. */
  const interrupted = new Set();

  /** @type {(id: string) => string} */
  const conversation = (id) => {
    const parent = parents.get(id);
    return parent ? conversation(parent) : id;
  };

  /** @type {(event: string, id: string, members?: Members) => Promise<Reply>} */
  const send = async (event, id, members) => {
    const payload = { ...members, session_id: conversation(id) };
    const reply =
      (await runHook(event, directory, payload)) ??
      (event === "session.created" ? { person: missing } : {});
    if (reply.person) {
      client.tui
        .showToast({ body: { message: reply.person, variant: "warning" } })
        .catch(() => {}); // there may be no screen
    }
    return reply;
  };

  /** @type {(id: string, callID: string, response?: Members) => Promise<Reply>} */
  const finish = async (id, callID, response) => {
    const call = running.get(callID);
    running.delete(callID);
    const members = { ...call, tool_response: response };
    return call ? send("tool.execute.after", id, members) : {};
  };

  return {
    "experimental.chat.system.transform": async ({ sessionID }, { system }) => {
      if (!sessionID) return;
      const id = conversation(sessionID);
      const briefing =
        briefings.get(id) ??
        send("session.created", id).catch((error) => ({ agent: `${error}` }));
      briefings.set(id, briefing);
      const { agent } = await briefing;
      if (agent) system.push(agent);
    },

    "tool.execute.before": async ({ tool, sessionID, callID }, { args }) => {
      const call = { tool_name: tool, tool_input: args, tool_use_id: callID };
      const reply = await send("tool.execute.before", sessionID, call);
      if (reply.refuse) throw new Error(reply.refuse);
      Object.assign(args, reply.args);
      running.set(callID, call);
    },

    "tool.execute.after": async ({ sessionID, callID }, result) => {
      const { isError, content } = /** @type {Members} */ (result ?? {});
      const { agent } = await finish(sessionID, callID, { isError });
      if (!agent || !result) return;
      // An MCP tool's result has parts, and OpenCode's own has one text.
      if (Array.isArray(content)) content.push({ type: "text", text: agent });
      else result.output += `\n\n${agent}`;
    },

    event: async ({ event }) => {
      if (event.type === "session.created") {
        const { id, parentID } = event.properties.info;
        if (parentID) parents.set(id, parentID);
      } else if (event.type === "session.error") {
        interrupted.add(event.properties.sessionID ?? "");
      } else if (event.type === "message.part.updated") {
        // No hook follows a tool that fails, though it may have changed files.
        const { part } = event.properties;
        if (part.type === "tool" && part.state.status === "error") {
          await finish(part.sessionID, part.callID, { isError: true });
        }
      } else if (event.type === "session.idle") {
        const id = event.properties.sessionID;
        if (parents.has(id) || interrupted.delete(id)) return;
        const { refuse } = await send("session.idle", id);
        if (!refuse) return;
        await client.session.promptAsync({
          path: { id },
          body: { parts: [{ type: "text", text: refuse }] },
        });
      }
    },
  };
};
