// The page's state, its current route, and redrawing.

/** @typedef {import('./api.js').Fault} Fault */
/** @typedef {{client?: string, model?: string, agent?: string, task?: string}} Actor */
/**
 * @typedef {object} Request
 * @property {string} id
 * @property {string} title
 * @property {string} status
 * @property {string} created
 * @property {Actor} actor
 * @property {boolean} [question]
 * @property {string} [intent]
 * @property {string} [tool]
 * @property {string} [detail]
 * @property {string[]} [reasons]
 * @property {string[]} [options]
 * @property {string} [class]
 * @property {{name: string}} [propose]
 * @property {string[]} [widen]
 * @property {string} [response]
 */
/** @typedef {{name: string, passed: boolean, summary?: string, detail?: string, failures?: {file?: string, line?: number, message: string}[]}} Check */
/**
 * @typedef {object} Intent
 * @property {string} id
 * @property {string} name
 * @property {string} status
 * @property {string[]} owned_scope
 * @property {string[]} [forbidden]
 * @property {string[]} [constraints]
 * @property {{text: string, run?: string}[]} [acceptance_criteria]
 * @property {string} [closed] why it allows no work
 * @property {{name: string, workflow: string, phases: string[], may_write: string}} [phase]
 * @property {{state: string, cause?: string, checks?: Check[], history?: string[]}} health
 */
/**
 * @typedef {object} Task
 * @property {string} taskId
 * @property {string} status
 * @property {string} goal
 * @property {string} intent_id
 * @property {string} agent
 * @property {string} created
 * @property {string} [chosen_agent]
 * @property {string} [finished]
 * @property {string} [branch]
 * @property {string[]} [advice] that the agent has yet to get
 * @property {string[]} [told]
 * @property {{message: string, percent?: number, at: string, silent?: boolean}} progress
 * @property {{reason: string, text: string, options?: string[], asked: string, answer?: string}} [question]
 * @property {{usage?: {usd?: number}}[]} [attempts]
 * @property {Check[]} [checks]
 * @property {{summary: string, filesCreated: string[], filesModified: string[], filesDeleted: string[]}} [result]
 * @property {Fault} [error]
 */
/** @typedef {{id: string, title: string, intent?: string, started: string, actor: Actor, background?: boolean, output?: string, warnings?: string[]}} Job */
/** @typedef {{path: string, command: string, time: string, intent_id?: string, halts?: boolean, restorable?: boolean}} Breach */
/**
 * @typedef {object} Workspace
 * @property {string} name
 * @property {boolean} governed
 * @property {string} [mode]
 * @property {number} ledger
 * @property {Request[]} requests
 * @property {Breach[]} breaches
 * @property {Intent[]} intents
 * @property {Task[]} tasks
 * @property {Job[]} jobs
 * @property {Fault[]} problems
 */

export const state = {
  /** @type {Workspace[]} */
  workspaces: [],
  /** @type {'connecting' | 'live' | 'lost' | 'out'} */
  link: 'connecting',
};

/** The view that the address names, and its parameters. */
export function route() {
  const [, view, query] = /^(?:#\/(\w*))?\??(.*)$/s.exec(location.hash) ?? [];
  return { view: view || 'inbox', params: new URLSearchParams(query) };
}

/** @param {string} name */
export const param = (name) => route().params.get(name) ?? '';

/** The address of a view, which keeps the chosen workspace. @param {string} view @param {Record<string, string>} [params] */
export function href(view, params) {
  const query = new URLSearchParams(Object.entries({ workspace: param('workspace'), ...params }).filter(([, value]) => value));
  return `#/${view}${query.size ? `?${query}` : ''}`;
}

/** Changes parameters of this view, without adding a history entry. @param {Record<string, string>} params */
export function setParams(params) {
  history.replaceState(null, '', href(route().view, { ...Object.fromEntries(route().params), ...params }));
  redraw();
}

/** The workspaces in view: the chosen one, or all. */
export function chosen() {
  const one = state.workspaces.filter((w) => w.name === param('workspace'));
  return one.length ? one : state.workspaces;
}

let due = false;

/** Schedules a redraw. Calls made in the same tick share one. */
export function redraw() {
  if (due) return;
  due = true;
  queueMicrotask(() => {
    due = false;
    dispatchEvent(new Event('redraw'));
  });
}

/** @template T @typedef {{value?: T, error?: Error}} Loaded */
/** @type {Map<string, Loaded<any> & {version?: string, busy?: boolean}>} */
const cache = new Map();

/**
 * Gives what has been loaded under a key, and loads it if the version is new.
 * Meanwhile the old value stays, so that nothing flickers.
 * @template T
 * @param {string} key
 * @param {string} version
 * @param {() => Promise<T>} load
 * @returns {Loaded<T>}
 */
export function loaded(key, version, load) {
  const entry = cache.get(key) ?? {};
  cache.set(key, entry);
  if (entry.version !== version && !entry.busy) {
    Object.assign(entry, { version, busy: true });
    load()
      .then((value) => Object.assign(entry, { value, error: undefined }), (error) => Object.assign(entry, { error }))
      .then(redraw)
      // A working agent changes the version constantly, so pause between loads.
      .then(() => new Promise((rested) => setTimeout(rested, 1000)))
      .then(() => { entry.busy = false; })
      .then(redraw);
  }
  return entry;
}

/** Clears the cache, so that a view shows current data when it opens. */
export const forgetLoaded = () => cache.clear();
