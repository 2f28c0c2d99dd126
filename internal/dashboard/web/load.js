// What a view needs beyond the overview. While it is on the screen it is kept up to date, and the page knows how old it is.

import { get, mayPass } from './api.js';
import { redraw, state } from './state.js';

/** @import {Workspace} from './types.js' */
/** @template T @typedef {{value?: T, error?: Error}} Loaded */
/**
 * @typedef {object} Source
 * @property {string} route
 * @property {Record<string, string>} query which, with the route, identifies what is loaded
 * @property {Record<string, string>} [typed] more of the query. The old value stays on the screen while this changes.
 * @property {string | number} [version] it is loaded again when this changes
 * @property {boolean} [followsFiles] and also when a file of the repository does
 * @property {boolean} [polls] and also each second
 */

const [lookEvery, retryAfter, trueWithin] = [400, 1000, 1700];

class Resource {
  /** @type {any} */
  value;
  /** @type {Error | undefined} */
  error;
  /** @type {string | undefined} the version that the value or the error belongs to */
  version;
  stamp = '';
  /** When the value was last known to be true. */
  trueAt = Date.now();
  restsUntil = 0;
  busy = false;
  onScreen = true;

  /** @param {string} workspace @param {Source} source */
  constructor(workspace, source) {
    this.workspace = workspace;
    this.source = source;
  }

  async refresh() {
    const { route, query, typed, version, followsFiles, polls } = this.source;
    const started = Date.now();
    const wanted = JSON.stringify([version, typed, polls && Math.floor(started / 1000)]);
    if (this.version === wanted && !followsFiles) this.trueAt = started;
    else if (!this.busy && started >= this.restsUntil) {
      this.busy = true;
      let stamp = '';
      try {
        // The stamp is taken first, so that an edit during the load causes another.
        stamp = followsFiles ? await get('stamp', { workspace: this.workspace, path: query.path ?? '' }) : '';
        if (this.version !== wanted || this.stamp !== stamp) {
          this.value = await get(route, { workspace: this.workspace, ...query, ...typed });
          Object.assign(this, { error: undefined, version: wanted, stamp });
          redraw();
        }
        // Resting as long as the work took keeps a large repository from using a whole core.
        this.restsUntil = Date.now() + Math.min(3000, Math.max(followsFiles ? lookEvery : 0, Date.now() - started));
      } catch (error) {
        Object.assign(this, { error, value: undefined, version: mayPass(error) ? undefined : wanted, stamp, restsUntil: Date.now() + retryAfter });
        redraw();
      }
      Object.assign(this, { busy: false, trueAt: started });
    }
  }
}

/** @type {Map<string, Resource>} */
const resources = new Map();

/**
 * Gives what has been loaded from a source, and keeps it up to date for as long as each draw asks for it.
 * @param {Workspace} w
 * @param {Source} source
 * @returns {Loaded<any>}
 */
export function loaded(w, source) {
  const key = JSON.stringify([w.name, source.route, source.query]);
  const resource = resources.get(key) ?? new Resource(w.name, source);
  resources.set(key, Object.assign(resource, { source, onScreen: true }));
  resource.refresh();
  return resource;
}

/** Forgets what the last draw did not ask for. */
export function forgetUnused() {
  for (const [key, resource] of resources) {
    if (!resource.onScreen) resources.delete(key);
    resource.onScreen = false;
  }
}

export const refreshLoaded = () => resources.forEach((resource) => resource.refresh());

/** Whether something on the screen has not been confirmed within the last two seconds. */
export const behind = () => [state.heard, ...[...resources.values()].filter((r) => r.value !== undefined).map((r) => r.trueAt)]
  .some((time) => Date.now() - time > trueWithin);
