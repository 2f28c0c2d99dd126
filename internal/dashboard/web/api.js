// The page's side of the session, and its calls.

/** @typedef {{code: string, message: string, next?: string}} Fault */

export class Refusal extends Error {
  /** @param {Fault} fault */
  constructor(fault) {
    super(fault.message);
    this.code = fault.code;
    this.next = fault.next;
  }
}

/** @param {string} path @param {RequestInit} init */
async function send(path, init) {
  const response = await fetch(`api/${path}`, { ...init, headers: { 'X-Remit-Session': localStorage.getItem('session') ?? '' } });
  if (!response.ok) throw new Refusal((await response.json()).error);
  return response;
}

/** @param {string} path @param {Record<string, string | number>} query @returns {Promise<any>} */
export async function get(path, query) {
  const pairs = Object.entries(query).map(([name, value]) => [name, String(value)]);
  return (await send(`${path}?${new URLSearchParams(pairs)}`, {})).json();
}

/** @param {string} path @param {object} body @returns {Promise<any>} */
export async function post(path, body = {}) {
  return (await send(path, { method: 'POST', body: JSON.stringify(body) })).json();
}

/** @param {string} ticket */
export async function signIn(ticket) {
  localStorage.setItem('session', (await post('session', { ticket })).token);
}

/**
 * Calls take with each overview, until the stream ends.
 * @param {AbortSignal} signal
 * @param {(workspaces: import('./state.js').Workspace[]) => void} take
 */
export async function follow(signal, take) {
  const body = /** @type {ReadableStream<Uint8Array>} */ ((await send('live', { signal })).body);
  const reader = body.pipeThrough(new TextDecoderStream()).getReader();
  for (let rest = '', part; !(part = await reader.read()).done;) {
    const lines = (rest + part.value).split('\n');
    rest = lines.pop() ?? '';
    // Go writes an empty list as null.
    if (lines.length) take(JSON.parse(lines[lines.length - 1], (_, value) => value ?? []));
  }
}
