// The page's side of the session, and its calls.

/** @import {Fault, Workspace} from './types.js' */

export class Refusal extends Error {
  /** @param {Fault} fault */
  constructor(fault) {
    super(fault.message);
    this.code = fault.code;
    this.next = fault.next;
  }
}

/** Whether a call that failed may succeed if it is simply made again. @param {unknown} error */
export const mayPass = (error) => !(error instanceof Refusal) || error.code === 'INTERNAL_ERROR';

/** @param {string} path @param {RequestInit} init */
async function send(path, init) {
  const response = await fetch(`api/${path}`, { ...init, headers: { 'X-Remit-Session': localStorage.getItem('session') ?? '' } });
  if (!response.ok) throw new Refusal((await response.json()).error);
  return response;
}

/** Go writes an empty list as null. @param {string} text */
const parse = (text) => JSON.parse(text, (_, value) => value ?? []);

/** @param {string} path @param {Record<string, string | number | string[]>} query @returns {Promise<any>} */
export async function get(path, query) {
  const pairs = Object.entries(query).flatMap(([name, values]) => [values].flat().map((value) => [name, String(value)]));
  return parse(await (await send(`${path}?${new URLSearchParams(pairs)}`, {})).text());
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
 * Calls take with each overview, or with nothing when the last one still holds, until the stream ends.
 * @param {AbortSignal} signal
 * @param {(workspaces?: Workspace[]) => void} take
 */
export async function follow(signal, take) {
  const body = /** @type {ReadableStream<BufferSource>} */ ((await send('live', { signal })).body);
  const reader = body.pipeThrough(new TextDecoderStream()).getReader();
  for (let rest = '', part; !(part = await reader.read()).done;) {
    const lines = (rest + part.value).split('\n');
    rest = lines.pop() ?? '';
    const newest = lines.findLast(Boolean);
    if (lines.length) take(newest && parse(newest));
  }
}
